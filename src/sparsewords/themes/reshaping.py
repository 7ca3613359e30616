"""Changing a study's themes by their rows: splitting them, going coarser or finer, and coding another collection."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.errors import InputError, OptionError, plural
from sparsewords._core.matrices import Array, Doubles, Floats, Ints, stack, unit
from sparsewords._core.work import Callback, Progress
from sparsewords.encoders.encoder import Encoder
from sparsewords.text.vocabulary import NO_LANGUAGE, Vocabulary, join_forms
from sparsewords.themes import teaching, tree, word_lists
from sparsewords.themes.collection import Documents, Passages
from sparsewords.themes.editing import edited
from sparsewords.themes.grouping import allowed_words
from sparsewords.themes.quality import STABLE, correlations, marks_of
from sparsewords.themes.regression import q_values, sums_by
from sparsewords.themes.shares import (
    NO_THEME,
    Meanings,
    TaughtModel,
    ThemeSet,
    as_rows,
    loyalties,
    ranked_themes,
    rows_with_word,
    share_weights,
    word_counts,
)
from sparsewords.vectors.comparison import Comparison, Match, Unmatched


def meanings_of(encoder: Encoder, passages: Passages, chosen: Ints, report: Callback) -> Meanings:
    texts = list(map(passages.texts.get, chosen))
    if 2 * sum(map(encoder.can_read, texts[:200])) < len(texts[:200]):
        raise InputError("`encoder` cannot read most of these texts; choose one that was trained on their language")
    return Meanings.of(chosen, encoder.encode(texts, lambda done: report(Progress("encoding", fraction=done))))


# --- Teaching further themes.


class ThemeTree(NamedTuple):
    centres: Floats  # There is a row for each theme that is left.
    joins: list[tuple[int, int, float]]  # The closest come first: the theme that stays, the other, and their distance.


class Reshaper:
    """A study's themes, with what it takes to group its rows again. `record` holds the options that found them."""

    def __init__(self, themes: ThemeSet, record: Mapping[str, Any]) -> None:
        vocabulary = themes.passages.vocabulary
        self.themes = themes
        self.counts = word_counts(themes.passages.tokens, len(vocabulary))
        self._function_words = word_lists.function_words(vocabulary, record.get("function_words", NO_LANGUAGE))
        self._is_function = word_lists.are_function_words(vocabulary, self._function_words)
        is_allowed = allowed_words(vocabulary, record.get("stop_words", ()))
        self._evidence = teaching.evidence_of(is_allowed, self._is_function)
        self.describer = tree.Describer.of(vocabulary, is_allowed, self._function_words)

    def sample(self, is_wanted: Array) -> tuple[Ints, Floats | None]:
        """Some of those passages, and their meanings."""
        if meanings := self.themes.meanings:
            is_kept = is_wanted[meanings.passages]
            return meanings.passages[is_kept], meanings.vectors[is_kept]
        wanted = np.flatnonzero(is_wanted)
        return wanted[tree.chosen_rows(self.counts[wanted], self.themes.passages.vocabulary.words)], None

    def _neighbourhood(self, is_wanted: Array) -> tuple[Ints, tree.Neighbourhood]:
        chosen, meanings = self.sample(is_wanted)
        if len(chosen) < 2:
            raise InputError("there are too few different texts to group again")
        return chosen, tree.Neighbourhood(self.describer.features(self.counts[chosen]), meanings)

    def _stability(self, counts: Any, labels: Ints, groups: int) -> Doubles:
        """How well the words that each half of the rows teaches give the groups of the other half."""
        found = []
        for own, other in ((slice(0, None, 2), slice(1, None, 2)), (slice(1, None, 2), slice(0, None, 2))):
            learned = loyalties(counts[own], labels[own], groups) * self._evidence[:, None]
            members = labels[other, None] == np.arange(groups)
            found.append(correlations(counts[other] @ np.square(learned), members).diagonal())
        return np.asarray(np.min(found, axis=0))

    def teach(self, counts: Any, labels: Ints, parent: int | None) -> None:
        """Make a theme of each group of these rows. The groups are the pieces of a `parent`, or else new.

        Rows of no group must keep their themes, which lose only what a word cannot give to both. The first piece takes
        the parent's number.
        """
        themes = self.themes
        found = themes.found
        groups = int(labels.max()) + 1
        parts = found.model.parts.take(slice(None))
        vectors = found.vectors.take(slice(None))
        evidence = found.model.evidence
        stability = self._stability(counts, labels, groups)
        numbers = list(range(len(themes.owners), len(themes.owners) + groups))
        if parent is None:
            start = loyalties(counts, labels, groups) * (self._evidence > 0)[:, None]
            evidence = np.where(start.any(axis=1) & (evidence == 0), self._evidence, evidence)
        else:
            is_parents = themes.owners == parent
            sizes = np.bincount(labels + 1)[1:]
            uses = rows_with_word(counts, labels, groups) + sizes / sizes.sum() / 10
            start = parts[:, is_parents].sum(axis=1, keepdims=True) / (evidence[:, None] + 1e-12)
            start = (start * uses / uses.sum(axis=1, keepdims=True)).astype(np.float32)
            stability = stability.clip(max=found.stability[is_parents].max())
            parts[:, is_parents] = 0
            vectors[:, is_parents] = 0
            numbers = [parent, *numbers[:-1]]

        floor = found.model.floor
        taught = start * evidence[:, None]
        if floor:  # Long texts have many themes each, so no share should be raised to make it the largest.
            rows = share_weights(counts, counts.sum(axis=1), evidence)
            floors = themes.claims(rows @ parts).max(axis=1).clip(floor)
            taught = teaching.taught_parts(rows, labels, start, evidence, floors)
        room = (evidence - taught.sum(axis=1)).clip(0)
        parts *= (room / (parts.sum(axis=1) + 1e-12)).clip(max=1)[:, None]

        def with_columns(old: Array, new: Array) -> Array:
            joined = np.pad(old, [(0, 0)] * (old.ndim - 1) + [(0, numbers[-1] + 1 - old.shape[-1])])
            joined[..., numbers] = new
            return joined

        model = TaughtModel(
            found.model.word_weights, as_rows(with_columns(parts, taught)), found.model.uses, evidence, floor=floor
        )
        blank = [""] * (numbers[-1] + 1 - len(themes.owners))
        found = found._replace(
            model=model,
            vectors=as_rows(with_columns(vectors, teaching.telling_words(counts, labels, taught, evidence))),
            shares=model.shares(self.counts, themes.passages.lengths),
            stability=with_columns(found.stability, stability),
            names=found.names + blank,
            new=[*found.new, *numbers] if parent is None or parent in found.new else found.new,
        )
        themes = replace(themes, found=found, owners=with_columns(themes.owners, np.array(numbers)))
        judged = marks_of(themes, self._is_function, None, numbers)
        marks = [judged.get(number, mark) for number, mark in enumerate(found.marks + blank)]
        self.themes = replace(themes, found=found._replace(marks=marks))
        self.rename(numbers)

    def teach_again(self, counts: Any, labels: Ints) -> None:
        """Learn the words of every theme anew, from these rows."""
        found = self.themes.found
        parts = teaching.parts_of_groups(counts, labels, len(self.themes.owners), self._evidence)
        model = TaughtModel(
            found.model.word_weights, as_rows(parts), found.model.uses, self._evidence, floor=teaching.FLOOR
        )
        shares = model.shares(self.counts, self.themes.passages.lengths)
        self.themes = replace(self.themes, found=found._replace(model=model, shares=shares))

    def rename(self, numbers: Sequence[int]) -> None:
        found = self.themes.found
        names = ["" if number in numbers else name for number, name in enumerate(found.names)]
        self.themes = replace(self.themes, found=found._replace(names=names))
        if found.model.floor:  # Themes of long texts go by their top words.
            self.themes = teaching.with_phrase_names(self.themes, numbers, self._function_words)

    # --- Finer and coarser.

    def split(self, theme: int, pieces: int = 2) -> None:
        chosen, rows = self._neighbourhood(self.themes.main_of_passages == theme)
        if len(np.unique(rows.places[rows.leaves].round(3), axis=0)) < pieces:
            raise InputError(f"theme {theme} ({self.themes.name_of(theme)}) has too few different texts to split")
        labels = rows.groups(pieces)
        labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
        others = self.sample(self.themes.main_of_passages != theme)[0]
        self.teach(self.counts[np.append(chosen, others)], np.append(labels, np.full(len(others), NO_THEME)), theme)

    def _themed_rows(self) -> tuple[Floats, Ints]:
        """Where some rows lie, and the place of each one's theme among those that are left."""
        chosen, rows = self._neighbourhood(self.themes.main_of_passages != NO_THEME)
        return rows.smoothed, np.searchsorted(self.themes.numbers, self.themes.main_of_passages[chosen])

    def resize(self, number: int) -> None:
        """Go up or down the tree, until so many themes are left."""
        if number < len(self.themes.numbers):
            self._coarsen(number)
        elif number > len(self.themes.numbers):
            self._refine(number)

    def _refine(self, number: int) -> None:
        numbers = self.themes.numbers
        vectors, labels = self._themed_rows()
        members = (vectors[labels == place][: tree.LEAVES] for place in range(len(numbers)))
        heights = [tree.ward(own)[:, 2] if len(own) > 1 else np.zeros(0) for own in members]
        owners = np.repeat(numbers, list(map(len, heights)))
        gains = np.concatenate(heights)
        if np.count_nonzero(gains > 0.01) < number - len(numbers):
            raise OptionError(f"the texts have no room for {plural(number, 'theme')}; give fewer `themes`")
        for theme, splits in sorted(Counter(owners[np.argsort(-gains)[: number - len(numbers)]].tolist()).items()):
            self.split(theme, splits + 1)

    def theme_tree(self) -> ThemeTree:
        """Ward's rule merges the themes' centres, each of which stands there as often as its size demands.

        A theme with no rows stands where the one does whose words are most like its own.
        """
        numbers = np.array(self.themes.numbers)
        vectors, labels = self._themed_rows()
        sizes = np.bincount(labels, minlength=len(numbers))
        centres = sums_by(labels, vectors, len(numbers)) / sizes.clip(1)[:, None]
        words = unit(self.themes.word_rows.take(slice(None))[:, numbers].T)
        centres[sizes == 0] = centres[sizes > 0][(words[sizes == 0] @ words[sizes > 0].T).argmax(axis=1)]
        copies = 1 + sizes * min(len(labels), tree.LEAVES // 2) // len(labels)
        owners = np.repeat(numbers, copies).tolist()  # Each branch now belongs to this theme.
        # A merged theme goes by the largest of its parts that the user has named.
        ranks = {n: (n not in self.themes.names, -size, n) for n, size in zip(numbers.tolist(), sizes, strict=True)}
        joins = []
        for left, right, distance, _ in tree.ward(np.repeat(centres, copies, axis=0)).tolist():
            kept, joined = sorted((owners[int(left)], owners[int(right)]), key=ranks.__getitem__)
            if kept != joined:
                joins.append((kept, joined, distance))
                owners = [kept if owner == joined else owner for owner in owners]
            owners.append(kept)
        return ThemeTree(centres, joins)

    def _coarsen(self, number: int) -> None:
        merged = [join[:2] for join in self.theme_tree().joins[: len(self.themes.numbers) - number]]
        self.themes = edited(self.themes, {}, merged, [])
        self.rename(sorted({kept for kept, _ in merged} & set(self.themes.numbers)))


# --- Coding another collection.


def _with_new_words(themes: ThemeSet, texts: Sequence[str]) -> Vocabulary:
    """The study's words in their own order, and then those that recur only in these texts."""
    old = themes.passages.vocabulary
    assert old.tokenizer
    counts = Counter(token for text in texts for token in old.tokenizer(text) if token not in old.rows)
    unknown = {token: count for token, count in counts.most_common() if not old.rows_in([token])}
    language = old.tokenizer.language or NO_LANGUAGE
    new = join_forms(Vocabulary(unknown, np.array(list(unknown.values())), old.tokenizer), language, 2)
    assert new.tokenizer
    new.tokenizer.forms = new.tokenizer.forms | old.tokenizer.forms
    uses = np.append(np.asarray(old.counts), np.asarray(new.counts)).astype(np.int64)
    return Vocabulary([*old.words, *new.words], uses, new.tokenizer)


def _coded(themes: ThemeSet, passages: Passages) -> ThemeSet:
    """The same themes over other passages, whose new words count for nothing yet."""
    found = themes.found
    extra = len(passages.vocabulary) - len(themes.passages.vocabulary)

    def longer(rows: Any) -> Any:
        return replace(rows, csr=rows.csr._replace(indptr=np.pad(rows.csr.indptr, (0, extra), "edge")))

    model = TaughtModel(
        np.pad(found.model.word_weights, (0, extra), "median"),
        longer(found.model.parts),
        np.asarray(passages.vocabulary.counts),
        np.pad(found.model.evidence, (0, extra)),
        floor=found.model.floor,
    )
    shares = model.shares(word_counts(passages.tokens, len(passages.vocabulary)), passages.lengths)
    contexts = np.pad(found.contexts, ((0, extra), (0, 0)))
    found = found._replace(model=model, vectors=longer(found.vectors), shares=shares, contexts=contexts, new=[])
    return replace(themes, passages=passages, found=found, meanings=None)


def applied(
    themes: ThemeSet, record: Mapping[str, Any], documents: Documents, encoder: Encoder | None, report: Callback
) -> ThemeSet:
    """The themes over these documents, and after them those of any rows that are unlike all of the study's own."""
    passages = Passages.of(documents, _with_new_words(themes, documents.passages))
    coded = Reshaper(_coded(themes, passages), record)
    chosen, _ = coded.sample(np.ones(len(passages.lengths), bool))
    earlier, meanings = Reshaper(themes, record).sample(np.ones(len(themes.passages.lengths), bool))
    if encoder and meanings is not None and len(chosen):
        own = meanings_of(encoder, passages, chosen, report)
        if own.codes.shape[1] != meanings.shape[1]:
            raise InputError("`encoder` is not the one that the study was made with")
        coded.themes = replace(coded.themes, meanings=own)
        meanings = np.vstack([meanings, own.vectors])
    if len(chosen) < tree.LEAST_NEW:
        return coded.themes

    report(Progress("looking for new themes"))
    vocabulary = passages.vocabulary
    tokens = stack([vocabulary.sequences(map(themes.passages.texts.get, earlier)), passages.tokens.take(chosen)])
    counts = word_counts(tokens, len(vocabulary))
    rows = tree.Neighbourhood(coded.describer.features(counts), meanings if encoder else None)
    old_themes = ranked_themes(themes.found.shares.take(earlier))[0]
    labels = tree.new_groups(rows, old_themes)
    if encoder:  # The encoder knows the new rows' words, which the study's own rows may never have taught.
        followed = np.where(labels < 0, tree.followers(rows, old_themes), NO_THEME)
        coded.teach_again(counts, np.append(old_themes, followed))
    if labels.max() >= 0:
        coded.teach(counts, np.append(np.full(len(earlier), NO_THEME), labels), None)
    return coded.themes


LEAST_SHIFT = 1.25  # A theme has grown or shrunk only if its share has changed by this factor.


class Shift(NamedTuple):
    """A theme's share of the documents that have one of the old themes, in the study and in the new collection."""

    theme: int
    name: str
    before: float
    after: float
    q: float  # This is the p-value of the difference, corrected for the number of themes.
    verdict: str  # This is "grew", "shrank" or "".


def sizes_to_compare(earlier: ThemeSet, later: ThemeSet) -> dict[str, list[int]]:
    """Each old theme's documents in both collections, by one model of shares. Later edits must not change them."""
    sizes = _coded(earlier, earlier.passages).sizes
    return {"earlier_sizes": sizes.tolist(), "later_sizes": later.sizes[: len(sizes)].tolist()}


def shifts(themes: ThemeSet, record: Mapping[str, Any]) -> list[Shift]:
    """Each theme's rows are tested by Fisher's exact test. The clearest change comes first."""
    from scipy.stats import hypergeom

    sizes = [record.get(key, []) for key in ("earlier_sizes", "later_sizes")]
    owners = themes.owners[: len(sizes[0])]
    numbers = sorted(set(owners.tolist()) & set(themes.numbers))
    before, after = (
        np.bincount(owners + 1, own, len(themes.owners) + 1)[1:][numbers].astype(np.int64) for own in sizes
    )
    if not before.sum() or not after.sum():
        return []
    draws = hypergeom(before.sum() + after.sum(), before + after, after.sum())
    chances = q_values((2 * np.minimum(draws.cdf(after), draws.sf(after - 1))).clip(max=1))
    found = []
    for number, old, new, q in zip(numbers, before / before.sum(), after / after.sum(), chances, strict=True):
        is_clear = q < 0.05 and max(old, new) >= LEAST_SHIFT * min(old, new)
        verdict = ("grew" if new > old else "shrank") * bool(is_clear)
        found.append(Shift(number, themes.name_of(number), float(old), float(new), float(q), verdict))
    return sorted(found, key=lambda shift: (shift.q, -abs(shift.after - shift.before)))


# --- Which themes two studies have in common.

COMPARED_PASSAGES = 10_000  # So many of each study's are read by both.


def _alike(first: ThemeSet, second: ThemeSet) -> Doubles:
    """The correlation of each theme that is left in one with each in the other, over the passages of both."""
    texts = [
        each.passages.texts.get(row)
        for each in (first, second)
        for row in range(0, len(each.passages.lengths), 1 + len(each.passages.lengths) // COMPARED_PASSAGES)
    ]
    return correlations(*(each.shares_of(texts).take(slice(None))[:, each.numbers] for each in (first, second)))


def compared(first: ThemeSet, second: ThemeSet, threshold: float) -> Comparison:
    """Where one study has two themes for the other's one, both of them recur."""
    alike = _alike(first, second)
    pairs = {*enumerate(alike.argmax(axis=1)), *zip(alike.argmax(axis=0), range(alike.shape[1]), strict=True)}
    recurring = [
        Match(
            first.numbers[a], first.name_of(first.numbers[a]), second.numbers[b], second.name_of(second.numbers[b]), r
        )
        for a, b in sorted(pairs)
        if (r := float(alike[a, b])) >= threshold
    ]

    def unmatched(themes: ThemeSet, nearest: Doubles) -> list[Unmatched]:
        lone = sorted((r, number) for r, number in zip(nearest.tolist(), themes.numbers, strict=True) if r < threshold)
        return [Unmatched(number, themes.name_of(number), r) for r, number in lone]

    return Comparison(
        len(first.passages.vocabulary.rows.keys() & second.passages.vocabulary.rows.keys()),
        threshold,
        sorted(recurring, key=lambda match: -match.correlation),
        unmatched(first, alike.max(axis=1)),
        unmatched(second, alike.max(axis=0)),
    )


def with_names_of(themes: ThemeSet, earlier: ThemeSet) -> ThemeSet:
    """Each name of the earlier study goes to the theme that is most like its own, if that recurs."""
    given = dict(themes.names)
    kept = dict(given)
    for match in compared(themes, earlier, STABLE).recurring:
        if match.first not in kept and match.second_name not in kept.values():
            kept[match.first] = match.second_name
            given |= {match.first: match.second_name} if match.second in earlier.names else {}
    automatic = list(themes.found.names)
    for number in set(themes.numbers) - set(given):
        is_taken = themes.name_of(number) in kept.values()
        automatic[number] = kept.get(number) or (
            f"{themes.name_of(number)} ({number})" if is_taken else automatic[number]
        )
    return replace(themes, names=given, found=themes.found._replace(names=automatic))
