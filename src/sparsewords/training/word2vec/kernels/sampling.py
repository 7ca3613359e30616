"""Subsampling, windows and negatives: everything random about training on a span."""

import numpy as np

from sparsewords._core.matrices import Ids
from sparsewords._jit.compiler import piece, whole
from sparsewords._jit.simd import GOLDEN, pointer_to, random_bits, unit_interval
from sparsewords.training.word2vec.kernels.state import Plan, Rule, Tables


@piece
def survives(keep: float, at: int, key: np.uint64) -> bool:
    """Subsampling depends on the place alone, so neighbouring spans agree about their margins."""
    return bool(unit_interval(random_bits(key, at)) < keep)


@piece
def choose_windows(
    ids: Ids, start: int, stop: int, tables: Tables, rule: Rule, key: np.uint64, plan: Plan
) -> tuple[int, int]:
    """Fill in the words and windows for `ids[start:stop]`, and return where in the plan that span lies.

    A negative id ends a line. A margin of kept words on each side lets windows cross the span's edges.
    """
    words = pointer_to(plan.words)
    first = pointer_to(plan.first)
    last = pointer_to(plan.last)
    keep = pointer_to(tables.keep)
    tokens = pointer_to(ids)
    at = start
    begin = 0
    while at > 0 and tokens[at - 1] >= 0 and begin < rule.window:
        at -= 1
        begin += survives(keep[tokens[at]], at, key)
    count = 0
    end = 0
    line = 0
    while at < stop or (at < len(ids) and tokens[at] >= 0 and count < end + rule.window):
        word = tokens[at]
        if word < 0:
            line = count
        else:
            words[count] = word
            first[count] = line
            count += survives(keep[word], at, key)
        at += 1
        if at <= stop:
            end = count
    line_end = count - 1
    reach = rule.window
    block_start = count
    for place in range(count - 1, -1, -1):
        if rule.shrink and place < block_start:
            block = (place - begin) // rule.block
            block_start = begin + block * rule.block
            reach = 1 + whole(unit_interval(random_bits(~key, start + block)) * rule.window)
        line = first[place]
        first[place] = max(line, place - reach)
        last[place] = min(line_end, place + reach)
        if line == place:
            line_end = place - 1
    return begin, end


@piece
def choose_negatives(begin: int, end: int, start: int, tables: Tables, rule: Rule, key: np.uint64, plan: Plan) -> None:
    """Draw for as many groups as the plan's positions `begin` to `end` can make."""
    inputs = end - begin
    if rule.skipgram and rule.draws:  # Each pair of words is an input, and each block may end in a small group.
        inputs = (inputs // rule.block + 1) * rule.group
        for place in range(begin, end):
            inputs += plan.last[place] - plan.first[place]
    key = random_bits(key ^ GOLDEN, start)
    for group in range((inputs + rule.group - 1) // rule.group):
        plan.luck[group] = unit_interval(random_bits(~key, group))
        for k in range(rule.negatives):
            draw = group * rule.negatives + k
            bits = key + np.uint64(draw) * GOLDEN if rule.spread else random_bits(key, draw)
            point = unit_interval(bits) * len(tables.alias)
            word = whole(point)
            is_own = point - word < tables.alias_share[word]
            # This has no branch, so the CPU can wait for the tables' entries of many draws at once.
            plan.negatives[group, k] = is_own * word + (not is_own) * tables.alias[word]
