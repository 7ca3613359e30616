"""How a word is used in each group or period, judged by the words around its uses."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from sparsewords._core.display import Results
from sparsewords._core.errors import InputError, warn
from sparsewords._core.matrices import Csr, Doubles, Floats, Ints, best, indptr_of, unit
from sparsewords.text.metadata import NO_GROUP, Label
from sparsewords.text.tokenizer import Tokenizer
from sparsewords.text.vocabulary import Scored
from sparsewords.themes.effects import Answers
from sparsewords.themes.question import FEW_UNITS, Question, Units, fit_of_groups, too_few
from sparsewords.themes.reading import Passage, passage_with
from sparsewords.themes.regression import Test, q_values, sums_by

WINDOW = 10  # The context of a use is so many words on each side, within its passage.
MOST_USES = 5000  # Of a commoner word, evenly spaced uses are taken, and all those of a small group.
PERIODS = 8  # With no step given, there are at most about so many periods.
THEMES = 3
EXAMPLES = 2
SCREENED_WORDS = 1500
LEAST_USES = 25


@dataclass(frozen=True)
class Usage:
    group: Label
    uses: int
    documents: int
    neighbors: list[Scored]  # These stand near the word more often than elsewhere in the group.
    themes: list[Scored]  # These are the names of the largest themes of the words around it, with their shares.
    passages: list[Passage]  # These hold its most typical uses.
    p: float  # This is the same in every group: the chance of contexts that differ so much, if all groups were alike.
    unit: str  # This is the column whose values are the independent units, or "document".


@dataclass(frozen=True)
class Change:
    word: str
    change: float  # This is the variance of its contexts between groups, beyond chance.
    p: float
    q: float  # This is p, corrected for the number of words that were tried.
    uses: int
    neighbors: dict[Label, list[str]]
    unit: str


class Uses(NamedTuple):
    rows: list[int]  # These are the word itself and the phrases that hold it.
    passages: Ints
    groups: Ints
    contexts: Any  # This SciPy matrix has a row for each use, and a one for each word near it.
    vectors: Floats  # These stand for the contexts.
    counts: Ints  # Each group has so many uses, including those that were not taken.


class Outline(NamedTuple):
    """A word's uses in one group. Groups, themes and passages go by their numbers."""

    group: int
    uses: int
    documents: int
    neighbors: list[Scored]
    themes: list[tuple[int, float]]
    examples: list[tuple[int, float]]  # Each passage comes with how typical its use is.


class Account(NamedTuple):
    """All that is known of a word's uses."""

    rows: list[int]
    test: Test
    is_comparable: bool  # It has enough uses in two groups to be ranked among other words.
    caution: str
    groups: list[Outline]


def _is_comparable(uses: Uses, units: Units) -> bool:
    return bool(len(uses.passages) >= LEAST_USES and np.count_nonzero(units.sizes >= FEW_UNITS) >= 2)


class Concordance:
    """Every use of every word in the chosen documents, with the groups and clusters of those."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.themes = themes = question.themes
        self.metadata = question.metadata
        self._vocabulary = themes.passages.vocabulary
        self._tokens = themes.passages.tokens
        self.grouping = self.question.grouping
        self._groups = self.grouping.numbers[themes.passages.documents]
        self._weighted_contexts = themes.found.contexts * themes.found.model.word_weights[:, None]

    @cached_property
    def _places(self) -> Csr:
        """For each word, where it stands among all the tokens."""
        sizes = np.bincount(self._tokens.indices, minlength=len(self._vocabulary))
        return Csr(indptr_of(sizes), np.argsort(self._tokens.indices, kind="stable"))

    @cached_property
    def _parts(self) -> Any:
        """A matrix from each phrase to its words, if all of them are known; and from anything else to itself."""
        from scipy.sparse import csr_array

        rows = self._vocabulary.rows
        parts = [[rows.get(self._vocabulary.shown_form(part), -1) for part in word.split("_")] for word in rows]
        parts = [[row] if -1 in own else own for row, own in enumerate(parts)]
        indices = np.concatenate(parts)
        return csr_array((np.ones(len(indices)), indices, indptr_of(list(map(len, parts)))), (len(rows), len(rows)))

    @cached_property
    def _rates(self) -> Any:
        """Each word's share of the text of each group."""
        from scipy.sparse import csr_array

        tokens = self._tokens
        shape = (tokens.row_count, len(self._vocabulary))
        by_passage = csr_array((np.ones(len(tokens.indices), np.float32), tokens.indices, tokens.indptr), shape)
        counts = sums_by(self._groups + 1, by_passage, len(self.grouping.labels) + 1)[1:] @ self._parts
        return counts.multiply(1 / counts.sum(axis=1).clip(1)[:, None]).tocsc()

    def _places_of(self, word: str) -> tuple[list[int], Ints]:
        """The rows of a word and of the phrases that hold it, and where they stand among all the tokens."""
        rows = self._vocabulary.rows_holding(word) or [self._vocabulary.index(word)]
        return rows, np.sort(self._places.take(np.array(rows)).indices)

    def _passages_at(self, places: Ints) -> Ints:
        return np.searchsorted(self._tokens.indptr, places, "right") - 1

    def _find(self, word: str) -> tuple[list[int], Ints]:
        """Words that are no known phrase may lie partly in other phrases, so they are looked for in the texts."""
        tokens = self._vocabulary.tokens(word) or [word]
        if len(tokens) == 1:
            return self._places_of(tokens[0])
        parts = list(map(self._vocabulary.shown_form, "_".join(tokens).split("_")))
        found = [self._places_of(part) for part in parts]
        rarest = min((places for _, places in found), key=len)
        passages = self._passages_at(rarest)
        cutter = (self._vocabulary.tokenizer or Tokenizer()).with_phrases(())
        cutter.finds_phrases = True  # It then shows where punctuation stood.
        chosen = []
        for passage in reduce(np.intersect1d, (self._passages_at(places) for _, places in found)):
            words = [cutter.forms.get(word, word) for word in cutter.unjoined(self.themes.passages.texts.get(passage))]
            uses = sum(words[at : at + len(parts)] == parts for at in range(len(words)))
            chosen += rarest[passages == passage][:uses].tolist()
        return sorted({row for rows, _ in found for row in rows}), np.array(chosen, np.int64)

    def uses_of(self, word: str) -> Uses:
        from scipy.sparse import csr_array

        rows, places = self._find(word)
        passages = self._passages_at(places)
        chosen = np.flatnonzero(self._groups[passages] != NO_GROUP)
        counts = np.bincount(self._groups[passages[chosen]], minlength=len(self.grouping.labels))
        is_small = counts[self._groups[passages[chosen]]] < MOST_USES // len(counts)
        chosen = np.union1d(chosen[:: 1 + len(chosen) // MOST_USES], chosen[is_small])
        passages = passages[chosen]
        around = places[chosen, None] + np.arange(-WINDOW, WINDOW + 1)
        near = self._tokens.indices.take(around, mode="clip")
        counts_in = (around >= self._tokens.indptr[passages, None]) & (around < self._tokens.indptr[passages + 1, None])
        counts_in &= near != self._vocabulary.find("_".join(self._vocabulary.tokens(word)))
        arrays = (np.ones(counts_in.sum(), np.float32), near[counts_in], indptr_of(counts_in.sum(axis=1)))
        contexts = csr_array(arrays, (len(passages), len(self._vocabulary)))
        return Uses(rows, passages, self._groups[passages], contexts, unit(contexts @ self._weighted_contexts), counts)

    def _units(self, uses: Uses) -> tuple[Units, Ints]:
        """The units of the documents that have those uses and count, and their places among the question's."""
        every = self.question.units
        places = np.flatnonzero(np.isin(every.documents, self.themes.passages.documents[uses.passages]))
        own = {name: getattr(every, name)[places] for name in ("documents", "groups", "numbers")}
        return every._replace(**own), places

    def _test(self, uses: Uses, units: Units, places: Ints) -> Test:
        """A document's uses are averaged first, as they are not independent."""
        documents, numbers, sizes = np.unique(self.themes.passages.documents[uses.passages], False, True, True)
        means = sums_by(numbers, uses.vectors, len(documents)) / sizes[:, None]
        values = means[np.searchsorted(documents, units.documents)]
        return fit_of_groups(values, units, self.question.controls[places]).joint_test()

    def _neighbors(self, uses: Uses, topn: int) -> dict[int, list[Scored]]:
        """Each group's words by their log-likelihood ratio, per use. Within a document, repeats count by their root."""
        documents, firsts, numbers = np.unique(self.themes.passages.documents[uses.passages], True, True)
        by_document = sums_by(numbers, uses.contexts, len(documents)) @ self._parts
        by_document.data **= 0.5
        by_group = sums_by(uses.groups[firsts], by_document, len(uses.counts))
        by_group.sort_indices()  # Of equal scores, the commoner word then comes first.
        near = Csr(by_group.indptr, by_group.indices, by_group.data)
        groups = near.entry_rows()
        seen = near.data
        sizes = np.bincount(uses.groups)
        expected = np.bincount(groups, seen)[groups] * self._rates[groups, near.indices] + 0.1
        ratios = seen * np.log(seen / expected) - (seen - expected)
        scores = ratios / sizes[groups] * np.sqrt(self.themes.found.model.word_weights[near.indices])
        parts = (set(self._parts.indices[slice(*self._parts.indptr[row : row + 2])]) for row in uses.rows)
        queried = [*uses.rows, *reduce(set.intersection, parts)]
        is_neighbor = (seen > expected) & (scores > 0) & (seen > (sizes[groups] > 20)) & ~np.isin(near.indices, queried)
        scored = near._replace(data=scores).keep(is_neighbor)

        def of_group(rows: Ints, scores: Doubles) -> list[Scored]:
            return Results(Scored(self._vocabulary.words[rows[at]], float(scores[at])) for at in best(scores, topn))

        return {group: of_group(*scored.row(group)) for group in np.flatnonzero(sizes).tolist()}

    def _examples(self, passages: Ints, vectors: Floats) -> list[tuple[int, float]]:
        """The uses whose contexts are nearest to their mean, each from another document."""
        cosines = vectors @ unit(vectors.mean(axis=0))
        order = np.argsort(-cosines, kind="stable")
        firsts = np.sort(np.unique(self.themes.passages.documents[passages[order]], return_index=True)[1])
        return [(int(passages[use]), float(cosines[use])) for use in order[firsts[:EXAMPLES]]]

    def _outlines(self, uses: Uses, topn: int) -> list[Outline]:
        themes = self.themes
        around = uses.contexts.copy()
        around.sum_duplicates()
        shares_around = themes.as_edited(themes.found.model.shares(around)).take(slice(None))
        outlines = []
        for group, neighbors in self._neighbors(uses, topn).items():
            is_own = uses.groups == group
            shares = shares_around[is_own].mean(axis=0)
            largest = [(theme, float(shares[theme])) for theme in best(shares, THEMES).tolist() if shares[theme]]
            documents = len(np.unique(themes.passages.documents[uses.passages[is_own]]))
            examples = self._examples(uses.passages[is_own], uses.vectors[is_own])
            outlines.append(Outline(group, int(uses.counts[group]), documents, neighbors, largest, examples))
        return outlines

    def account(self, word: str, topn: int) -> Account:
        uses = self.uses_of(word)
        units, places = self._units(uses)
        if not len(places):
            raise InputError(f"{word!r} is used in none of these documents")
        test = self._test(uses, units, places)
        caution = too_few(self.grouping, units)
        return Account(uses.rows, test, _is_comparable(uses, units), caution, self._outlines(uses, topn))

    def usage(self, word: str, topn: int) -> list[Usage]:
        account = self.account(word, topn)
        if account.caution:
            warn(account.caution)

        def example(passage: int, cosine: float) -> Passage:
            present = np.intersect1d(account.rows, self._tokens.row(passage)[0]).tolist()
            return passage_with(self.themes, self.metadata, passage, cosine, present)

        results = (
            Usage(
                self.grouping.labels[outline.group],
                outline.uses,
                outline.documents,
                outline.neighbors,
                [Scored(self.themes.name_of(theme), share) for theme, share in outline.themes],
                [example(*each) for each in outline.examples],
                account.test.p,
                self.question.units.name,
            )
            for outline in account.groups
        )
        return Answers(results, self.question.units.name, self.question.method)

    def _screen(self, word: str) -> Test | None:
        uses = self.uses_of(word)
        units, places = self._units(uses)
        return self._test(uses, units, places) if len(places) and _is_comparable(uses, units) else None

    def changes(self, topn: int) -> list[Change]:
        """The words whose contexts differ most between the groups, among the commonest words of the themes."""
        themes = self.themes
        is_candidate = themes.found.contexts.any(axis=1) & (themes.found.vectors.row_sizes > 0)
        words = [themes.passages.vocabulary.words[row] for row in np.flatnonzero(is_candidate)[:SCREENED_WORDS]]
        screened = {word: result for word in words if (result := self._screen(word))}
        if not screened:
            raise InputError(f"no word is used in {FEW_UNITS} or more documents, or clusters, of each of two groups")
        p_values = {word: test.p for word, test in screened.items()}
        changes = {word: test.explained for word, test in screened.items() if test.explained > 0}
        uses = {word: self.uses_of(word) for word in sorted(changes, key=lambda word: -changes[word])[:topn]}
        corrected = dict(zip(p_values, q_values(np.array(list(p_values.values()))).tolist(), strict=True))
        found = (
            Change(
                word,
                changes[word],
                p_values[word],
                corrected[word],
                int(uses[word].counts.sum()),
                self._sketch(uses[word]),
                self.question.units.name,
            )
            for word in uses
        )
        return Answers(found, self.question.units.name, self.question.method)

    def _sketch(self, uses: Uses) -> dict[Label, list[str]]:
        sizes = np.bincount(uses.groups)
        return {
            self.grouping.labels[group]: [word for word, _ in neighbors]
            for group, neighbors in self._neighbors(uses, 4).items()
            if sizes[group] >= FEW_UNITS
        }
