"""CBOW and skip-gram over spans of the encoded corpus.

A kernel is put together from the pieces that its rule needs, so that no run waits for the others to compile.
"""

import functools
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from sparsewords._core.matrices import Ids, Ints
from sparsewords._jit.compiler import bare_kernel, by_reference, piece, whole
from sparsewords._jit.simd import LANES, load, pointer_to, prefetch, row, store
from sparsewords.training.word2vec.kernels.contexts import read_contexts, write_contexts
from sparsewords.training.word2vec.kernels.drawing import predict_by_drawing
from sparsewords.training.word2vec.kernels.prediction import predict
from sparsewords.training.word2vec.kernels.products import add_scaled
from sparsewords.training.word2vec.kernels.sampling import choose_negatives, choose_windows
from sparsewords.training.word2vec.kernels.state import AHEAD, CONTEXT_RATE, Plan, Rule, Scratch, Tables, Weights

Compiled: TypeAlias = Callable[..., None]


@piece
def deal(start: int, stop: int, plan: Plan, rule: Rule, scratch: Scratch) -> int:
    """Deal the block's positions out to groups like cards, so that those which share negatives lie far apart."""
    stride = (stop - start + rule.group - 1) // rule.group
    words = pointer_to(plan.words)
    first = pointer_to(plan.first)
    last = pointer_to(plan.last)
    slots = pointer_to(scratch.slots)
    rows = pointer_to(scratch.rows)
    targets = pointer_to(scratch.targets)
    shares = pointer_to(scratch.shares)
    used = 0
    for offset in range(stride):
        for place in range(start + offset, stop, stride):
            context_words = last[place] - first[place]
            slot = place - start if rule.draws else used  # `predict` needs a group's rows end to end.
            slots[place - start] = slot if context_words else -1
            rows[used] = slot
            targets[used] = words[place]
            shares[used] = 1.0 / context_words if rule.divide else 1.0
            used += context_words > 0
    return used


def _cbow(learn: Compiled) -> Compiled:
    def cbow(begin: int, end: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch) -> None:
        group = whole(0)
        for start in range(begin, end, rule.block):
            stop = min(start + rule.block, end)
            used = deal(start, stop, plan, rule, scratch)
            read_contexts(start, stop, plan, weights, tables, scratch)
            for i in range(rule.group):  # The last group fetches the targets of the next block's first.
                scratch.targets[used + i] = plan.words[stop + i * (rule.block // rule.group)]
            for slot in range(0, used, rule.group):
                learn(scratch.inputs, slot, min(rule.group, used - slot), group, plan, weights, tables, rule, scratch)
                group += 1
            write_contexts((start - begin) // rule.block, start, stop, plan, weights, tables, rule, scratch)

    # The cache tells kernels apart by the names of their pieces.
    cbow.__name__ += f"_{learn.__name__}"
    return piece(cbow)


@piece
def skipgram(begin: int, end: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch) -> None:
    """Each word of a window predicts the word in its middle. The window is one group."""
    contexts = weights.contexts
    width = weights.contexts.shape[1]
    for place in range(begin, end):
        first = plan.first[place]
        size = whole(plan.last[place] - plan.first[place])
        if size == 0:
            continue
        for i in range(size + AHEAD):
            scratch.targets[i] = plan.words[place + (i >= size)]
        coming = row(contexts, plan.words[place + rule.window + 1])
        for i in range(size):
            c = row(contexts, plan.words[first + i + (first + i >= place)])
            h = row(scratch.inputs, i)
            for at in range(0, width, LANES):
                prefetch(coming, at)
                store(h, at, load(c, at))
        predict(scratch.inputs, whole(0), size, place - begin, plan, weights, tables, rule, scratch)
        for i in range(size):
            word = plan.words[first + i + (first + i >= place)]
            rate = rule.context_rate * row(tables.traits, word)[CONTEXT_RATE]
            add_scaled(row(contexts, word), rate, row(scratch.inputs, i), width)


@piece
def skipgram_by_drawing(
    begin: int, end: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    """A block's pairs of words are listed offset by offset, and cut into groups.

    So a group seldom has a word twice, which would overshoot, and the context vectors can be updated where they lie.
    """
    words = pointer_to(plan.words)
    first = pointer_to(plan.first)
    last = pointer_to(plan.last)
    group = whole(0)
    for start in range(begin, end, rule.block):
        pairs = 0
        for offset in range(-rule.window, rule.window + 1):
            for place in range(start, min(start + rule.block, end)):
                if offset != 0 and first[place] <= place + offset <= last[place]:
                    word = words[place + offset]
                    scratch.rows[pairs] = word
                    scratch.targets[pairs] = words[place]
                    scratch.shares[pairs] = rule.context_rate * row(tables.traits, word)[CONTEXT_RATE]
                    pairs += 1
        for slot in range(0, pairs, rule.group):
            size = min(rule.group, pairs - slot)
            predict_by_drawing(weights.contexts, slot, size, group, plan, weights, tables, rule, scratch)
            group += 1


@functools.cache
def _kernel(is_skipgram: bool, draws: bool) -> Compiled:
    if is_skipgram:
        train = skipgram_by_drawing if draws else skipgram
    else:
        train = _cbow(predict_by_drawing if draws else predict)

    @bare_kernel
    def train_spans(
        ids: Ids,
        starts: Ints,
        span: int,
        key: np.uint64,
        the_plan: Plan,
        the_weights: Weights,
        the_tables: Tables,
        the_rule: Rule,
        the_scratch: Scratch,
    ) -> None:
        plan = by_reference(the_plan)
        weights = by_reference(the_weights)
        tables = by_reference(the_tables)
        rule = by_reference(the_rule)
        scratch = by_reference(the_scratch)
        for start in starts:
            begin, end = choose_windows(ids, max(start, 0), min(start + span, len(ids)), tables, rule, key, plan)
            choose_negatives(begin, end, start, tables, rule, key, plan)
            train(begin, end, plan, weights, tables, rule, scratch)

    return train_spans


def train_spans(
    ids: Ids,
    starts: Ints,
    span: int,
    key: np.uint64,
    plan: Plan,
    weights: Weights,
    tables: Tables,
    rule: Rule,
    scratch: Scratch,
) -> None:
    """Train on what `ids` has from each start to start + span. `key` seeds the random choices."""
    compiled = _kernel(rule.skipgram, rule.draws)
    compiled(ids, starts, span, key, plan, weights, tables, rule, scratch)
