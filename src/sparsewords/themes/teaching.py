"""From groups of rows to themes of words: weights by which each row's words give its group, and a name for each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from sparsewords._core.matrices import Array, Floats, Ints, keep_largest, unit
from sparsewords.io.tables import spelled
from sparsewords.text.tokenizer import BREAK, Tokenizer, mask_details
from sparsewords.themes import tree
from sparsewords.themes.grouping import CONTEXT_DIM, Fit, Recipe
from sparsewords.themes.shares import (
    ANY_WORD,
    LEAST_PART,
    NO_THEME,
    TOP_WORDS,
    TaughtModel,
    ThemeSet,
    as_rows,
    loyalties,
    ranked_themes,
    rows_with_word,
    share_weights,
)

# --- The weights.

FUNCTION_EVIDENCE = 0.25  # A function word counts so much, beside any other.
FLOOR = 0.04  # A short text has no theme if none has this share of it.
SHARPNESS = 60  # Shares times this are logits.
STEPS = 60
RATE = 0.03
PULL = 0.3
BATCH_ROWS = 6000
BARE_EVERY = 3


def evidence_of(is_allowed: Array, is_function: Array) -> Floats:
    return np.asarray((1 - ANY_WORD) * is_allowed * np.where(is_function, FUNCTION_EVIDENCE, 1), np.float32)


def taught_parts(rows: Any, labels: Ints, start: Floats, evidence: Floats, floors: Array) -> Floats:
    """What each word gives to each group, so that a row's largest share is that of its group.

    This is logistic regression by Adam. The weights stay near `start`, are never negative, and add up to no more than
    the word's evidence. A word gives only to groups that use it.

    Args:
        rows: The rows' words as shares weigh them.
        labels: Each row's group, or −1.
        start: The fraction of each word's evidence that each group has at first.
        evidence: What each word counts.
        floors: For each row, the share that its own group must exceed and the others must not.
    """
    words, groups = np.nonzero(rows_with_word(rows, labels, start.shape[1]) + start)
    first = start[words, groups]
    fractions = first.copy()
    mean = np.zeros_like(first)
    square = np.zeros_like(first)
    parts = np.zeros_like(start)
    uses = rows.sign().sum(axis=0)[words] + 1
    count = -(-len(labels) // BATCH_ROWS)
    batches = [(rows[at::count], labels[at::count], floors[at::count]) for at in range(count)]
    for step, (batch, own, floor) in enumerate(islice(cycle(batches), STEPS * min(count, 2))):
        parts[words, groups] = fractions * evidence[words]
        logits = SHARPNESS * np.column_stack([batch @ parts, floor]).astype(np.float32)
        errors = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(-30))
        errors /= errors.sum(axis=1, keepdims=True)
        errors[np.arange(len(own)), own] -= 1
        gradient = count * SHARPNESS * (batch.T @ errors)[words, groups] * evidence[words] + PULL * (fractions - first)
        mean += 0.2 * (gradient - mean)
        square += max(0.05, 1 / (step + 1)) * (np.square(gradient) - square)
        rate = RATE * (1 - 0.8 * step / (STEPS * min(count, 2))) / np.log10(uses + 9)
        fractions = (fractions - rate * mean / (np.sqrt(square) + 0.05)).clip(0)
        fractions /= np.bincount(words, fractions)[words].clip(1)
    parts[words, groups] = fractions * evidence[words] * (fractions >= LEAST_PART)
    return parts


def parts_of_groups(counts: Any, labels: Ints, groups: int, evidence: Floats) -> Floats:
    """`taught_parts` for every theme of a model. Some rows come again with only their function words, and no group."""
    from scipy.sparse import vstack

    is_light = evidence < FUNCTION_EVIDENCE
    bare = counts[counts @ ~is_light > 0][::BARE_EVERY].multiply(is_light).tocsr()
    shown = vstack([counts, bare], format="csr", dtype=np.float32)
    rows = share_weights(shown, shown.sum(axis=1), evidence)
    wanted = np.append(labels, np.full(bare.shape[0], NO_THEME))
    return taught_parts(rows, wanted, loyalties(counts, labels, groups), evidence, np.full(len(wanted), FLOOR))


def telling_words(counts: Any, labels: Ints, parts: Floats, evidence: Floats) -> Floats:
    """Scores by which a theme's words are listed: those that many of its rows have, and few others."""
    groups = parts.shape[1]
    sizes = np.bincount(labels + 1, minlength=groups + 1)[1:]
    coverage = rows_with_word(counts, labels, groups) / (sizes + 1)
    scores = coverage * np.sqrt(loyalties(counts, labels, groups) + 0.001) * np.square(evidence)[:, None]
    return np.asarray(scores * (parts > 0), np.float32)


def fit(counts: Any, recipe: Recipe, meanings: Floats | None) -> Fit | None:
    """Group the rows of `counts`, and teach the groups to the words. None, if too few of the rows have any."""
    assert recipe.describer
    rows = tree.Neighbourhood(recipe.describer.features(counts), meanings)
    if len(rows.leaves) < max(2, recipe.themes):
        return None
    labels = rows.groups(recipe.themes) if recipe.themes else tree.natural_groups(rows, len(recipe.planted))
    themes = int(labels.max()) + 1
    if recipe.planted:
        labels = tree.with_planted(rows, labels, [counts[:, seeds].sum(axis=1) > 0 for seeds in recipe.planted])
    else:
        labels = tree.without_misfits(rows, labels)
    places = rows.places[:, 0 if meanings is None else meanings.shape[1] :][:, :CONTEXT_DIM]
    contexts = unit(counts.sign().T @ (places - places.mean(axis=0))) * recipe.is_allowed[:, None]
    return _taught(counts, labels, themes, evidence_of(recipe.is_allowed, recipe.is_function), contexts)


def _taught(counts: Any, labels: Ints, themes: int, evidence: Floats, contexts: Floats) -> Fit:
    parts = parts_of_groups(counts, labels, themes, evidence)
    rarity = np.log((len(labels) + 1) / (counts.sign().sum(axis=0) + 0.5))
    word_weights = (rarity * np.square(evidence)).astype(np.float32)
    model = TaughtModel(word_weights, as_rows(parts), counts.sum(axis=0), evidence, floor=FLOOR)
    return Fit(model, as_rows(telling_words(counts, labels, parts, evidence)), None, contexts)


LEAST_COVERAGE = 0.15  # This share of a theme's rows must have one of its top words.
LEAST_COVERAGE_IF_SHAKY = 0.45
SHAKY = 0.35  # This is a stability.


def without_leftovers(fitted: Fit, counts: Any, stability: Array, planted: int) -> tuple[Fit, Array]:
    """Rows that are like no others end up together. Few of them have their group's top words, and they get no theme.

    Also says which themes were kept.
    """
    labels = ranked_themes(fitted.model.shares(counts).take(slice(None)))[0]
    is_top = keep_largest(fitted.vectors.take(slice(None)).T, TOP_WORDS).T > 0
    is_covered = (counts @ is_top)[np.arange(len(labels)), labels] > 0
    sizes, covered = (np.bincount(own + 1, minlength=len(stability) + 1)[1:] for own in (labels, labels[is_covered]))
    is_kept = covered > sizes * np.where(stability > SHAKY, LEAST_COVERAGE, LEAST_COVERAGE_IF_SHAKY)
    is_kept[:planted] = True
    if is_kept.all() or not is_kept.any():
        return fitted, np.ones_like(is_kept)
    numbers = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, NO_THEME), NO_THEME)
    return _taught(counts, numbers[labels], is_kept.sum(), fitted.model.evidence, fitted.contexts), is_kept


# --- The names.

NAMING_ROWS = 100
LONGEST_PHRASE = 4
LEAST_USE = 0.08  # A phrase must be in this share of the theme's rows, and in three.
NAME_CHARACTERS = 36
PARTICLES = ("up", "in", "out", "off", "back", "down")
QUALIFIERS = ("no", "not", "too")
BOUND = 0.6  # One of those belongs to a phrase if it stands beside this share of its uses.


def _phrases(words: Sequence[str], function_words: frozenset[str]) -> Iterator[tuple[str, ...]]:
    """The runs of words that start with one that says something, and reach across no punctuation."""
    for start in range(len(words)):
        for end in range(start, min(start + LONGEST_PHRASE, len(words))):
            if words[end] == BREAK:
                break
            if words[start] not in function_words or (words[start] in QUALIFIERS and end > start):
                yield tuple(words[start : end + 1])


def _names(themes: ThemeSet, theme: int, function_words: frozenset[str]) -> Iterator[str]:
    """Ever longer names: the phrase that earns the theme most, and then others that have none of its words."""
    vocabulary = themes.passages.vocabulary
    cutter = (vocabulary.tokenizer or Tokenizer()).with_phrases(())
    cutter.finds_phrases = True  # It then shows where punctuation stood.
    members = np.flatnonzero(themes.main_of_passages == theme)
    texts = sorted({themes.passages.texts.get(row)[:500] for row in members.tolist()}, key=lambda text: text[::-1])
    texts = texts[:: 1 + len(texts) // NAMING_ROWS]
    uses: Counter[tuple[str, ...]] = Counter()
    for text in texts:
        uses.update(dict.fromkeys(_phrases(cutter.unjoined(mask_details(text).replace("•", ".")), function_words), 1))
    rows, scores = themes.word_rows.column_entries(theme)
    worth: dict[str, float] = {}
    for row, score in zip(rows.tolist(), scores.tolist(), strict=True):
        for word in vocabulary.words[row].split("_"):
            worth[cutter.forms.get(word, word)] = max(score, worth.get(cutter.forms.get(word, word), 0))

    least = max(min(3, len(texts)), LEAST_USE * len(texts))

    def earned(phrase: tuple[str, ...]) -> float:
        own = [worth.get(cutter.forms.get(word, word), 0) for word in phrase]
        if phrase[-1] in function_words:
            own[-1] = own[-2] / 100 * (uses[phrase] > BOUND * uses[phrase[:-1]] and phrase[-1] in PARTICLES)
        if phrase[0] in QUALIFIERS and phrase[1:]:
            own[0] = own[1] / 100 * (uses[phrase] > BOUND * uses[phrase[1:]])
        is_whole = own[0] and own[-1] and len(spelled(phrase)) <= NAME_CHARACTERS
        if not is_whole:
            return 0
        is_syllable = len(spelled(phrase)) == 1 and spelled(phrase).isalpha()  # This is seldom a word, even in Chinese.
        return float(sum(np.sqrt(own)) * uses[phrase] ** 0.25 / (1 + 2 * is_syllable))

    chosen: list[str] = []
    taken = set(function_words)
    common = sorted(phrase for phrase in uses if len(phrase) == 1 or uses[phrase] >= least)
    for phrase in sorted(filter(earned, common), key=earned)[::-1]:
        shown = {cutter.forms.get(word, word) for word in phrase} - function_words
        if taken.isdisjoint(shown) and not any(spelled(phrase) in name for name in chosen):
            taken |= shown
            chosen.append(spelled(phrase))
            yield " / ".join(chosen)


def with_phrase_names(themes: ThemeSet, numbers: Sequence[int], function_words: frozenset[str]) -> ThemeSet:
    """The themes of those numbers get new automatic names, which no other theme has."""
    names = list(themes.found.names)
    for number in numbers:
        taken = {*themes.names.values(), *(names[other] for other in themes.numbers)}
        offered = [name for name in islice(_names(themes, number, function_words), 3) if name not in taken]
        short = [name for name in offered if len(name) <= NAME_CHARACTERS]
        names[number] = short[-1] if short else next(iter(offered), "")
    return replace(themes, found=themes.found._replace(names=names))
