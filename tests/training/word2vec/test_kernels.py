"""The compiled kernels against plain NumPy, and against finite differences."""

import numpy as np
import pytest

from sparsewords._jit.simd import aligned_zeros, converts_halves, for_kernels, padded
from sparsewords.training.word2vec.kernels.drawing import STRIDE
from sparsewords.training.word2vec.kernels.spans import train_spans
from sparsewords.training.word2vec.kernels.state import Rule, Tables, Weights
from sparsewords.training.word2vec.model import fill_alias_table, new_plan, new_scratch
from sparsewords.training.word2vec.run import scale

WORDS = 60
RULE = Rule(
    skipgram=False,
    nonnegative=False,
    divide=True,
    shrink=True,
    spread=False,
    draws=False,
    window=3,
    negatives=4,
    group=1,
    block=1,
    offset=-0.7,
    least_error=0.0,
    threshold=0.05,
    context_rate=0.1,
    target_rate=0.07,
)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def make(dim, rule, *, counted=False, positions=False, length=200, keep=1.0, seed=0):
    random, width = np.random.default_rng(seed), padded(dim)
    weights = Weights(
        aligned_zeros(WORDS, width),
        aligned_zeros(WORDS, width),
        np.zeros((WORDS * counted, 8), np.int64),
        aligned_zeros(5 * positions, width),
    )
    for matrix in (weights.contexts, weights.sums):
        matrix[:, :dim] = random.normal(0, 0.3, (WORDS, dim))
    weights.positions[:] = random.uniform(0.5, 1.5, weights.positions.shape)
    traits = random.uniform(0.5, 1.5, (WORDS, 4)).astype(np.float32)
    factors = random.uniform(0.5, 1.5, (1, width)).astype(np.float32)
    tables = Tables(np.full(WORDS, keep, np.float32), traits, factors, np.ones(WORDS), np.arange(WORDS, dtype=np.int32))
    ids = np.where(random.random(length) < 0.12, -1, random.integers(WORDS, size=length)).astype(np.int32)
    return ids, weights, tables


def run(ids, weights, tables, rule, start=0, span=None):
    """Train on one span. The plan that comes back holds the kernel's random choices."""
    ids.flags.writeable = False
    span = span or len(ids)
    weights = Weights(*map(for_kernels, weights))
    plan, scratch = new_plan(span, rule), new_scratch(weights, rule)
    train_spans(ids, np.array([start]), span, np.uint64(7), plan, weights, tables, rule, scratch)
    return plan, scratch


def window(plan, place):
    return [other for other in range(plan.first[place], plan.last[place] + 1) if other != place]


def position(offset):
    """The row of weights for that offset. The far ones share the middle row."""
    return 2 + offset if abs(offset) <= 2 else 2


def algorithm_1(plan, positions, c, counts, lam, eta, alpha):
    """Sun et al.'s Algorithm 1 as printed, with negative sampling. Returns w; changes c."""
    w, average, t = np.zeros_like(c), np.zeros_like(c), np.zeros(len(c))
    draws = iter(plan.negatives)
    for i in range(positions):
        if not (context := plan.words[window(plan, i)].tolist()):
            continue
        h, target = c[context].mean(axis=0), plan.words[i]
        examples = [(target, 1)] + [(word, 0) for word in next(draws) if word != target]
        errors = [label - sigmoid(w[word] @ h) for word, label in examples]
        step = sum(error * w[word] for error, (word, _) in zip(errors, examples, strict=True))
        for error, (word, _) in zip(errors, examples, strict=True):
            t[word] += 1
            average[word] = (t[word] - 1) / t[word] * average[word] + error * h / t[word]
            limit = lam / counts[word]
            shrunk = eta * t[word] * (average[word] - limit * np.sign(average[word]))
            w[word] = np.where(np.abs(average[word]) <= limit, 0, shrunk)
        for word in context:
            c[word] += alpha / len(context) * step
    return w


@pytest.mark.parametrize("dim", [1, 7, 16, 50])
def test_kernel_is_algorithm_1(dim):
    lam, eta, alpha = 0.1, 0.5, 0.2
    rule = RULE._replace(offset=0.0, threshold=eta * lam, target_rate=eta, context_rate=alpha)
    ids, weights, tables = make(dim, rule, counted=True, length=600)
    counts = np.bincount(ids[ids >= 0], minlength=WORDS) + 1
    weights.sums[:], tables.dimension_penalty[:] = 0, 1
    tables.traits[:] = np.c_[1 / counts, np.ones((WORDS, 2)), np.zeros(WORDS)]
    c = weights.contexts[:, :dim].astype(np.float64)
    plan, _ = run(ids, weights, tables, rule)
    expected = algorithm_1(plan, (ids >= 0).sum(), c, counts, lam, eta, alpha)
    limit = eta * lam * weights.updates[:, :1] / counts[:, None]
    w = (weights.sums - np.clip(weights.sums, -limit, limit))[:, :dim]
    assert 0 < (expected == 0).mean() < 1
    np.testing.assert_allclose(w, expected, atol=2e-4)
    np.testing.assert_allclose(weights.contexts[:, :dim], c, atol=2e-4)
    assert not weights.sums[:, dim:].any()
    assert not weights.contexts[:, dim:].any()


def twin(plan, begin, end, weights, tables, rule):
    """Any rule in NumPy: a block reads its contexts together, and a group reads its negatives together."""
    c, sums, p = (matrix.astype(np.float64) for matrix in (weights.contexts, weights.sums, weights.positions))
    penalty, context_rate, target_rate = tables.traits.T[:3]
    p = p if len(p) else np.ones((5, 1))

    def w(word):
        limit = rule.threshold * penalty[word] * tables.dimension_penalty[0]
        return sums[word] - np.clip(sums[word], -np.inf if rule.nonnegative else -limit, limit)

    def group_steps(inputs, targets, negatives):
        read, steps = [w(word) for word in negatives], np.zeros_like(inputs)
        for word, vector in zip(negatives, read, strict=True):
            errors = -sigmoid(inputs @ vector + rule.offset) * (np.array(targets) != word)
            errors[errors > -rule.least_error] = 0
            sums[word] += rule.target_rate * target_rate[word] * errors @ inputs
            steps += np.outer(errors, vector)
        for h, step, word in zip(inputs, steps, targets, strict=True):
            error = 1 - sigmoid(h @ w(word) + rule.offset)
            step += error * w(word)
            sums[word] += rule.target_rate * target_rate[word] * error * h
        return steps

    draws = iter(plan.negatives)
    for start in range(begin, end, rule.block):
        block, changes = range(start, min(start + rule.block, end)), []
        if rule.skipgram:
            words, negatives = plan.words[window(plan, start)], next(draws)
            changes = zip(words, group_steps(c[words], [plan.words[start]] * len(words), negatives), strict=True)
        else:
            stride = -(-len(block) // rule.group)
            dealt = [place for first in range(stride) for place in block[first::stride] if window(plan, place)]
            h = {i: np.mean([p[position(j - i)] * c[plan.words[j]] for j in window(plan, i)], 0) for i in dealt}
            for at in range(0, len(dealt), rule.group):
                group = dealt[at : at + rule.group]
                steps = group_steps(np.array([h[i] for i in group]), plan.words[group], next(draws))
                for i, step in zip(group, steps, strict=True):
                    share = 1 / len(window(plan, i)) if rule.divide else 1
                    changes += [(plan.words[j], share * p[position(j - i)] * step) for j in window(plan, i)]
        for word, change in changes:
            c[word] += rule.context_rate * context_rate[word] * change
    return c, sums


@pytest.mark.parametrize("seed", range(40))
def test_kernel_matches_its_twin(seed):
    random = np.random.default_rng(seed)
    skipgram, group = seed % 4 == 0, int(random.choice([1, 3, 10, 20]))
    rule = RULE._replace(
        skipgram=skipgram,
        group=1 if skipgram else group,
        block=1 if skipgram else group * int(random.integers(1, 5)),
        window=int(random.integers(1, 12)),
        negatives=int(random.integers(1, 19)),
        context_rate=0.02,
        least_error=0.2 * (seed % 5 == 0),
        **{flag: bool(random.integers(2)) for flag in ("nonnegative", "divide", "shrink", "spread")},
    )
    ids, weights, tables = make(int(random.integers(1, 70)), rule, positions=seed % 4 == 1, length=300, seed=seed)
    before = Weights(*(array.copy() for array in weights))
    start, span = int(random.integers(100)), 150
    plan, _ = run(ids, weights, tables, rule, start, span)
    line = ids[:start][::-1]
    begin = min(rule.window, int(np.argmax(np.append(line, -1) < 0)))
    contexts, sums = twin(plan, begin, begin + (ids[start : start + span] >= 0).sum(), before, tables, rule)
    np.testing.assert_allclose(weights.contexts, contexts, atol=2e-4)
    np.testing.assert_allclose(weights.sums, sums, atol=2e-4)


def drawing_twin(plan, begin, end, weights, tables, rule):
    """A group's scores are all taken first. Then each input updates its target and two drawn negatives."""
    c, sums = (matrix.astype(np.float64) for matrix in (weights.contexts, weights.sums))
    _, context_rate, target_rate = tables.traits.T[:3]
    p = weights.positions if len(weights.positions) else np.ones((5, 1))
    groups = zip(plan.negatives, plan.luck, strict=True)

    def w(words):
        limit = rule.threshold * tables.dimension_penalty[0]
        return sums[words] - np.clip(sums[words], -np.inf if rule.nonnegative else -limit, limit)

    def group_steps(read_input, targets):
        negatives, luck = next(groups)
        read = w(negatives)
        inputs = np.array([read_input(i) for i in range(len(targets))]).reshape(-1, c.shape[1])
        ends = sigmoid(inputs @ read.T + rule.offset).cumsum(axis=1)
        errors = 1 - sigmoid((inputs * w(targets)).sum(axis=1) + rule.offset)
        for i, word in enumerate(targets):
            h, half = read_input(i), ends[i, -1] / 2
            drawn = np.searchsorted(ends[i], half * ((luck + STRIDE * i) % 1 + np.arange(2)))
            step = errors[i] * w(word) - half * read[drawn].sum(axis=0)
            for row, error in ((word, errors[i]), *((negatives[k], -half) for k in drawn)):
                sums[row] += rule.target_rate * target_rate[row] * error * h
            yield step

    for start in range(begin, end, rule.block):
        block = range(start, min(start + rule.block, end))
        if rule.skipgram:
            offsets = range(-rule.window, rule.window + 1)
            pairs = [(i + offset, i) for offset in offsets for i in block if i + offset in window(plan, i)]
            for at in range(0, len(pairs), rule.group):
                words, targets = plan.words[np.transpose(pairs[at : at + rule.group])]
                for word, step in zip(words, group_steps(lambda i, words=words: c[words[i]], targets), strict=True):
                    c[word] += rule.context_rate * context_rate[word] * step
            continue
        stride = -(-len(block) // rule.group)
        dealt = [place for first in range(stride) for place in block[first::stride] if window(plan, place)]
        h = np.array([np.mean([p[position(j - i)] * c[plan.words[j]] for j in window(plan, i)], 0) for i in dealt])
        for at in range(0, len(dealt), rule.group):
            group = dealt[at : at + rule.group]
            for i, step in zip(group, group_steps(h[at:].__getitem__, plan.words[group]), strict=True):
                for j in window(plan, i):
                    rate = rule.context_rate * context_rate[plan.words[j]]
                    c[plan.words[j]] += rate * p[position(j - i)] * step / len(window(plan, i))
    return c, sums


def drawing_case(seed):
    random = np.random.default_rng(seed)
    skipgram, group = seed % 2 == 0, int(random.choice([1, 3, 20]))
    rule = RULE._replace(
        skipgram=skipgram,
        draws=True,
        nonnegative=seed % 3 > 0,
        group=group,
        block=group * int(random.integers(1, 5)),
        window=int(random.integers(1, 12)),
        negatives=int(random.integers(1, 19)),
        context_rate=0.02,
    )
    ids, weights, tables = make(int(random.integers(1, 70)), rule, positions=seed % 4 == 1, length=100, seed=seed)
    tables.traits[:, 0] = 1
    return ids, weights, tables, rule


@pytest.mark.parametrize("seed", range(20))
def test_drawing_matches_its_twin(seed):
    ids, weights, tables, rule = drawing_case(seed)
    before = Weights(*(array.copy() for array in weights))
    plan, _ = run(ids, weights, tables, rule)
    contexts, sums = drawing_twin(plan, 0, (ids >= 0).sum(), before, tables, rule)
    np.testing.assert_allclose(weights.contexts, contexts, atol=2e-4)
    np.testing.assert_allclose(weights.sums, sums, atol=2e-4)


@pytest.mark.skipif(not converts_halves(), reason="this CPU keeps to float32")
@pytest.mark.parametrize("seed", range(6))
def test_float16_differs_only_by_rounding(seed):
    ids, weights, tables, rule = drawing_case(seed)
    rule = rule._replace(negatives=1)  # With more, rounding could change which are drawn.
    halves = weights._replace(contexts=weights.contexts.astype(np.float16), sums=weights.sums.astype(np.float16))
    before = Weights(*(array.copy() for array in halves))
    plan, _ = run(ids, halves, tables, rule)
    for found, expected, start in zip(halves, drawing_twin(plan, 0, (ids >= 0).sum(), before, tables, rule), before):  # noqa: B905
        assert np.linalg.norm(found - expected) < 0.1 * np.linalg.norm(expected - start)


@pytest.mark.skipif(not converts_halves(), reason="this CPU keeps to float32")
@pytest.mark.parametrize("skipgram", [False, True])
def test_steps_too_small_for_float16_add_up(skipgram):
    """Rounding to the nearest would lose most of them, and a common word takes hardly any others."""
    rates = {"context_rate": 2e-5, "target_rate": 2e-5}
    rule = RULE._replace(skipgram=skipgram, nonnegative=True, draws=True, group=6, block=12, **rates)
    _, made, tables = make(5, rule)
    start = np.array([made.contexts, made.sums], np.float16)
    ids = np.arange(24, dtype=np.int32)
    ids.flags.writeable = False
    moves = []
    for dtype in (np.float16, np.float32):
        matrices = start.astype(dtype)
        weights = made._replace(contexts=for_kernels(matrices[0]), sums=for_kernels(matrices[1]))
        state = new_plan(24, rule), weights, tables, rule, new_scratch(weights, rule)
        for key in range(2000):
            train_spans(ids, np.array([0]), 24, np.uint64(key), *state)
        moves.append(matrices.astype(np.float32) - start)
    for rounded, exact in zip(*moves, strict=True):
        assert np.linalg.norm(rounded - exact) < 0.5 * np.linalg.norm(exact)


def test_drawn_steps_are_the_gradient_on_average():
    rule = RULE._replace(nonnegative=True, group=12, block=12, context_rate=1e-3, target_rate=1e-3)
    _, start, tables = make(5, rule)
    tables.traits[:] = 1
    tables.alias_share[:] = 0
    tables.alias[:] = 20 + tables.alias % 7  # No negative sample is ever a target.
    ids = np.arange(12, dtype=np.int32)
    ids.flags.writeable = False
    steps = {False: 0, True: 0}
    for key, draws in np.ndindex(300, 2):
        weights, own = Weights(*(array.copy() for array in start)), rule._replace(draws=bool(draws))
        state = new_plan(12, own), weights, tables, own, new_scratch(weights, own)
        train_spans(ids, np.array([0]), 12, np.uint64(key), *state)
        steps[draws] += np.array([weights.contexts - start.contexts, weights.sums - start.sums])
    for drawn, exact in zip(steps[True], steps[False], strict=True):
        assert 0 < np.linalg.norm(drawn - exact) < 0.03 * np.linalg.norm(exact)


@pytest.mark.parametrize("dtype", [np.float32, np.float16] if converts_halves() else [np.float32])
def test_decay_is_a_product(dtype):
    matrix = np.random.default_rng(0).normal(size=(3, 32)).astype(dtype)
    expected = (matrix.astype(np.float32) * np.float32(0.9)).astype(dtype)
    scale(for_kernels(matrix), 0.9)
    np.testing.assert_array_equal(matrix, expected)


@pytest.mark.parametrize(("skipgram", "positions"), [(False, False), (False, True), (True, False)])
def test_steps_are_the_gradient_of_the_loss(skipgram, positions):
    rate, size = 1e-3, 1 if skipgram else 12
    rule = RULE._replace(skipgram=skipgram, group=size, block=size, threshold=0.0, context_rate=rate, target_rate=rate)
    _, weights, tables = make(5, rule, positions=positions)
    tables.traits[:] = 1
    start = {name: getattr(weights, name).astype(np.float64) for name in ("contexts", "sums", "positions")}
    plan, scratch = run(np.arange(12, dtype=np.int32), weights, tables, rule)

    def log_likelihood(contexts, sums, positions):
        total, scale = 0.0, positions if len(positions) else np.ones(5)
        for i in range(12):
            inputs = [scale[position(j - i)] * contexts[j] for j in window(plan, i)]
            for h in inputs if skipgram else [np.mean(inputs, axis=0)]:
                scores = sums @ h + rule.offset
                negatives = [word for word in plan.negatives[i if skipgram else 0] if word != i]
                total += np.log(sigmoid(scores[i])) + np.log(sigmoid(-scores[negatives])).sum()
        return total

    steps = {name: (getattr(weights, name) - start[name]) / rate for name in ("contexts", "sums")}
    for name, step in (steps | {"positions": scratch.position_steps}).items():
        numeric = np.zeros((len(step), 5))
        for index in np.ndindex(numeric.shape):
            moved = start[name].copy()
            moved[index] += 1e-6
            numeric[index] = (log_likelihood(**start | {name: moved}) - log_likelihood(**start)) / 1e-6
        np.testing.assert_allclose(step[:, :5], numeric, atol=0.03 if skipgram else 2e-3)


def test_windows_stop_at_line_ends_and_cross_span_edges():
    rule = RULE._replace(shrink=False, window=2)
    _, weights, tables = make(4, rule)
    ids = np.array([0, 1, 2, 3, 4, -1, 5, -1, 6, 7, 8, 9, 10, 11], np.int32)
    plan, _ = run(ids, weights, tables, rule, start=3, span=7)
    contexts = {plan.words[i]: plan.words[window(plan, i)].tolist() for i in range(2, 7)}
    assert contexts == {3: [1, 2, 4], 4: [2, 3], 5: [], 6: [7, 8], 7: [6, 8, 9]}


def test_subsampling_keeps_the_stated_share():
    _, weights, tables = make(4, RULE, keep=0.3)
    plan, _ = run(np.ones(20_000, np.int32), weights, tables, RULE)
    assert plan.last.max() / 20_000 == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("spread", [False, True])
def test_negatives_follow_their_distribution(spread):
    rule = RULE._replace(spread=spread)
    _, weights, tables = make(4, rule)
    wanted = 1 / np.arange(1, WORDS + 1)
    wanted /= wanted.sum()
    tables.alias_share[:] = wanted * WORDS
    fill_alias_table(tables.alias_share, tables.alias, tables.alias.copy())
    plan, _ = run(np.ones(30_000, np.int32), weights, tables, rule)
    drawn = np.bincount(plan.negatives[:30_000].ravel(), minlength=WORDS) / (30_000 * rule.negatives)
    np.testing.assert_allclose(drawn, wanted, atol=2e-4 if spread else 4e-3)
