"""CBOW and skip-gram over spans of the encoded corpus."""

import numpy as np

from sparsewords._core.arrays import Ids, Ints
from sparsewords._jit.compiler import kernel, piece
from sparsewords._jit.simd import row
from sparsewords.training.word2vec.kernels.contexts import (
    note_position_steps,
    read_means,
    read_weighted,
    write_means,
    write_weighted,
)
from sparsewords.training.word2vec.kernels.prediction import predict
from sparsewords.training.word2vec.kernels.products import add_scaled, copy_scaled
from sparsewords.training.word2vec.kernels.sampling import choose_negatives, choose_windows
from sparsewords.training.word2vec.kernels.state import CONTEXT_RATE, Plan, Rule, Scratch, Tables, Weights

POSITIONS_EVERY = 8  # Position weights learn from one block in this many, as they need far fewer examples than words.


@piece
def groups_in(positions: int, rule: Rule) -> int:
    return (positions + rule.group - 1) // rule.group


@piece
def train_cbow(
    begin: int, end: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    group = int(np.intp(0))
    for start in range(begin, end, rule.block):
        stop = min(start + rule.block, end)
        # Positions are dealt out like cards, so that those which share negatives lie far apart.
        stride = groups_in(stop - start, rule)
        used = 0
        for offset in range(stride):
            for place in range(start + offset, stop, stride):
                context_words = plan.last[place] - plan.first[place]
                scratch.slots[place - start] = used if context_words else -1
                if context_words:
                    scratch.targets[used] = plan.words[place]
                    scratch.shares[used] = 1.0 / context_words if rule.divide else 1.0
                    used += 1
        if len(weights.positions):
            read_weighted(start, stop, plan, weights, scratch)
        else:
            read_means(start, stop, plan, weights, scratch)
        for slot in range(0, used, rule.group):
            coming = plan.words[min(stop + rule.window + slot, len(plan.words) - 1) :]
            predict(slot, min(rule.group, used - slot), group, coming, plan, weights, tables, rule, scratch)
            group += 1
        if len(weights.positions):
            if (start - begin) // rule.block % POSITIONS_EVERY == 0:
                note_position_steps(start, stop, plan, weights, rule, scratch)
            write_weighted(start, stop, plan, weights, tables, rule, scratch)
        else:
            write_means(start, stop, plan, weights, tables, rule, scratch)


@piece
def train_skipgram(
    begin: int, end: int, plan: Plan, weights: Weights, tables: Tables, rule: Rule, scratch: Scratch
) -> None:
    """Each word of a window predicts the word in its middle. The window is one group."""
    contexts = weights.contexts
    width = weights.contexts.shape[1]
    top = int(np.intp(0))  # With a literal 0, Numba would compile `predict` a second time.
    for place in range(begin, end):
        first = plan.first[place]
        size = plan.last[place] - plan.first[place]
        if size == 0:
            continue
        scratch.targets[:size] = plan.words[place]
        for i in range(size):
            word = plan.words[first + i + (first + i >= place)]
            copy_scaled(row(scratch.inputs, i), 1.0, row(contexts, word), width)
        predict(top, size, place - begin, plan.words[place + rule.window :], plan, weights, tables, rule, scratch)
        for i in range(size):
            word = plan.words[first + i + (first + i >= place)]
            rate = rule.context_rate * tables.traits[word, CONTEXT_RATE]
            add_scaled(row(contexts, word), rate, row(scratch.inputs, i), width)


@kernel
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
    for start in starts:
        begin, end = choose_windows(ids, max(start, 0), min(start + span, len(ids)), tables, rule, key, plan)
        choose_negatives(end - begin if rule.skipgram else groups_in(end - begin, rule), start, tables, rule, key, plan)
        if rule.skipgram:
            train_skipgram(begin, end, plan, weights, tables, rule, scratch)
        else:
            train_cbow(begin, end, plan, weights, tables, rule, scratch)
