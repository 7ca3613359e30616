"""Grouping short texts, which have too few words for those to show what goes with what.

Each row is joined to its nearest neighbours and moved towards them. Ward's rule then merges the rows into a tree, and a
cut through the tree gives the groups. Nothing here is random, and the order of the rows does not matter.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sparsewords._core.matrices import Array, Doubles, Floats, Ints, block_ranges, indptr_of, unit
from sparsewords.io.tables import UNSPACED_RUN
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes.regression import sums_by
from sparsewords.themes.shares import NO_THEME, weighted

# --- Which rows are grouped. All others are coded by the words that these teach.

MOST_ROWS = 20_000
MOST_WORDS = 600_000


def chosen_rows(counts: Any, words: Sequence[str]) -> Ints:
    """A sample, in an order that only the rows' words decide. Of n rows with the same words, √n are taken."""
    keys = counts.sign().astype(np.int64) @ np.array([zlib.crc32(word.encode("utf-8", "replace")) for word in words])
    keys = np.where(keys > 0, keys * 2_654_435_761 % (2**32 - 5), -1)
    order = np.argsort(keys, kind="stable")[np.count_nonzero(keys < 0) :]
    _, firsts, kinds, copies = np.unique(keys[order], return_index=True, return_inverse=True, return_counts=True)
    order = order[np.square(np.arange(len(order)) - firsts[kinds]) < copies[kinds]]
    fitting = np.searchsorted(np.cumsum(counts.sum(axis=1)[order], dtype=np.float64), MOST_WORDS)
    return np.asarray(order[: min(MOST_ROWS, fitting + 1)])


# --- Describing a row by its words and their letters, and by its meaning if an encoder gives that.

FUNCTION_WEIGHT = 0.3  # A function word counts so much. Without them, "who are you" would be no text at all.
RARITY_POWER = 0.5  # With the usual 1, a row's rarest word would outweigh the keyword that names its subject.
LETTER_SHARE = 0.15  # Runs of letters join misspellings and compounds.
RUN = 4
BESIDE_MEANING = 0.3  # Likeness in words counts so much beside likeness in meaning.
DIM = 200
POWER_STEPS = 4


def _incidence(lists: Iterable[Iterable[str]]) -> tuple[Any, list[str]]:
    """A SciPy matrix that says which items each list holds, and the items."""
    from scipy.sparse import csr_array

    columns: dict[str, int] = {}
    rows = [[columns.setdefault(item, len(columns)) for item in dict.fromkeys(own)] for own in lists]
    indices = np.array([column for row in rows for column in row], np.int32)
    arrays = (np.ones(len(indices), np.float32), indices, indptr_of(list(map(len, rows))))
    return csr_array(arrays, (len(rows), len(columns))), list(columns)


def _runs(word: str) -> Iterable[str]:
    if word > "\u3000" and UNSPACED_RUN.match(word):  # Each of these characters has a meaning.
        return word
    return (f" {word} "[at : at + RUN] for at in range(max(1, len(word) + 3 - RUN)))


def _tf_idf(counts: Any, factors: Array | float = 1) -> Any:
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = (1 + np.log((counts.shape[0] + 1) / (frequencies + 1))) ** RARITY_POWER
    return weighted(counts, (rarity * factors * (frequencies > 1)).astype(np.float32))


@dataclass(frozen=True)
class Describer:
    """Each matrix has a row for each word of the vocabulary."""

    single_words: Any  # A phrase is described by its words.
    single_weights: Floats
    letters: Any

    @classmethod
    def of(cls, vocabulary: Vocabulary, is_allowed: Array, function_words: frozenset[str]) -> Self:
        forms = vocabulary.tokenizer.forms if vocabulary.tokenizer else {}
        kept = (word.split("_") if allowed else [] for word, allowed in zip(vocabulary.words, is_allowed, strict=True))
        matrix, singles = _incidence([forms.get(part, part) for part in parts if part] for parts in kept)
        letters, _ = _incidence(() if word in function_words else _runs(word) for word in singles)
        weights = np.array([FUNCTION_WEIGHT if word in function_words else 1 for word in singles], np.float32)
        return cls(matrix, weights, matrix @ letters)

    def features(self, counts: Any) -> Any:
        """A sparse unit vector for each row, over the features that some rows share."""
        from scipy.sparse import hstack

        words = _tf_idf(counts @ self.single_words, self.single_weights)
        parts = words * (1 - LETTER_SHARE) ** 0.5, _tf_idf(counts @ self.letters) * LETTER_SHARE**0.5
        features = hstack(parts, format="csr", dtype=np.float32)
        return features[:, np.unique(features.indices)]


def _reduced(features: Any) -> Floats:
    """The rows' leading singular vectors, each times its value, by subspace iteration from sums of the columns."""
    from scipy import linalg

    width = min(DIM, *features.shape)
    if not width:
        return np.zeros((features.shape[0], 1), np.float32)
    basis = sums_by(np.arange(features.shape[1]) % width, features.T.tocsr(), width).T.toarray().astype(np.float32)
    for _ in range(POWER_STEPS):
        basis = features @ (features.T @ linalg.lu(basis, permute_l=True, check_finite=False)[0])
    basis = linalg.qr(basis, mode="economic", check_finite=False)[0]
    values, directions = np.linalg.eigh(basis.T @ (features @ (features.T @ basis)))
    return np.asarray(basis @ (directions * np.sqrt(values.clip(0)))[:, ::-1], np.float32)


# --- The graph of nearest neighbours, and the tree.

NEIGHBOURS = 10
ROWS_PER_NEIGHBOUR = 450  # In a larger sample, a row has more neighbours, so that they reach as far.
SMOOTHING_STEPS = 4
LEAVES = 4000  # Ward's rule needs all pairs, so it merges only so many rows. The others join the nearest group.
SETTLING_STEPS = 10


def ward(vectors: Floats) -> Doubles:
    """SciPy's table of merges."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    squares = np.square(vectors).sum(axis=1)
    distances = squareform(squares[:, None] + squares - 2 * (vectors @ vectors.T), checks=False)
    return np.asarray(linkage(np.sqrt(distances.clip(0)), "ward"))


def cut(merges: Doubles, groups: int) -> Ints:
    """Each leaf's group. The last merges are undone, so there are just so many groups even among equal leaves."""
    from scipy.cluster.hierarchy import fcluster

    ranked = merges.copy()
    ranked[:, 2] = np.arange(len(merges))
    return np.asarray(fcluster(ranked, len(merges) - groups + 0.5, "distance"), np.int64) - 1


def centres_of(vectors: Floats, labels: Ints, groups: int) -> Floats:
    return unit(sums_by(labels + 1, vectors, groups + 1)[1:].astype(np.float32))


class Neighbourhood:
    """Some rows, each with a place among the others."""

    def __init__(self, features: Any, meanings: Floats | None) -> None:
        self.features = features
        self._meanings = None if meanings is None else unit(meanings - meanings.mean(axis=0))
        self.size: int = features.shape[0]
        self.places = unit(_reduced(features) * (features.sum(axis=1) > 0)[:, None])
        if self._meanings is not None:
            self.places = unit(np.hstack([self._meanings, np.float32(BESIDE_MEANING**0.5) * self.places]))

    @cached_property
    def graph(self) -> Any:
        """A symmetric SciPy matrix. Two rows are joined if either is among the other's nearest, and they are alike."""
        from scipy.sparse import csr_array

        count = min(max(NEIGHBOURS, self.size // ROWS_PER_NEIGHBOUR), max(1, self.size // NEIGHBOURS))
        nearest = np.empty((self.size, count), np.int32)
        are_alike = np.empty((self.size, count), np.float32)
        for part in block_ranges(self.size, max(self.features.shape)):
            likeness = np.ascontiguousarray((self.features @ self.features[part].T.toarray(order="C")).T)
            if self._meanings is not None:
                likeness = BESIDE_MEANING * likeness + self._meanings[part] @ self._meanings.T
            np.fill_diagonal(likeness[:, part], 0)
            nearest[part] = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
            are_alike[part] = np.take_along_axis(likeness, nearest[part], axis=1) > 0
        graph = csr_array((are_alike.ravel(), nearest.ravel(), count * np.arange(self.size + 1)), (self.size,) * 2)
        return graph.maximum(graph.T).tocsr()

    @cached_property
    def smoothed(self) -> Floats:
        vectors = self.places
        for _ in range(SMOOTHING_STEPS):
            vectors = unit(vectors + self.graph @ vectors)
        return vectors

    @cached_property
    def leaves(self) -> Ints:
        """The rows that the tree is made of."""
        placed = np.flatnonzero(self.places.any(axis=1))
        placed = placed if len(placed) > 1 else np.arange(self.size)
        return np.asarray(placed[np.linspace(0, len(placed) - 1, min(len(placed), LEAVES)).astype(int)])

    @cached_property
    def merges(self) -> Doubles:
        return ward(self.smoothed[self.leaves])

    def settled(self, labels: Ints, steps: int = SETTLING_STEPS) -> Ints:
        """A few steps of k-means, which mend the tree's early mistakes. They stop before a group would vanish."""
        groups = labels.max() + 1
        for _ in range(steps):
            moved = (self.smoothed @ centres_of(self.smoothed, labels, groups).T).argmax(axis=1)
            if len(np.unique(moved)) < groups or (moved == labels).all():
                return np.where(labels < 0, moved, labels)
            labels = moved
        return labels

    def groups(self, count: int, steps: int = SETTLING_STEPS) -> Ints:
        """Each row's group, from a cut through the tree."""
        labels = np.full(self.size, NO_THEME)
        labels[self.leaves] = cut(self.merges, count)
        return self.settled(labels, steps)


# --- How many groups there are, and which rows fit none.

CLOSED = 0.79  # Groups are still distinct if this share of the graph's links stay within them.
NEARLY_BEST = 0.99  # This is a share of the highest modularity.
SAME = 0.75  # Groups whose words overlap so far (by Bhattacharyya) are one.
ROWS_PER_GROUP = 25
MOST_GROUPS = 200
MISFIT = 0.15  # A row fits no group if it has under this share of the usual likeness to the centre of its own.


def _natural_number(rows: Neighbourhood) -> int:
    """The most groups that are still distinct; but no fewer than it takes to come near the best modularity."""
    most = int(np.clip(len(rows.leaves) // ROWS_PER_GROUP, 2, MOST_GROUPS))
    numbers = np.unique(np.append(np.geomspace(2, most, 20).round().astype(int), np.arange(2, min(most, 12))))
    links = rows.graph.tocoo()
    inside = []
    by_chance = []
    for number in numbers:
        labels = rows.groups(number, steps=2)
        inside.append(np.sum(labels[links.row] == labels[links.col]) / max(1, links.nnz))
        by_chance.append(np.square(np.bincount(labels[links.row]) / max(1, links.nnz)).sum())
    modularity = np.subtract(inside, by_chance)
    fewest = numbers[np.argmax(modularity >= NEARLY_BEST * modularity.max())]
    return int(numbers[np.array(inside) >= CLOSED].max(initial=fewest))


def natural_groups(rows: Neighbourhood, more: int) -> Ints:
    """As many groups as the rows show, and so many `more`. Groups that differ only in their phrasing are joined."""
    from scipy.cluster.hierarchy import fcluster, linkage

    labels = rows.groups(min(len(rows.leaves), _natural_number(rows) + more))
    profiles = unit(np.sqrt(sums_by(labels, rows.features, labels.max() + 1).toarray()))
    joined = fcluster(linkage(profiles, "average"), np.sqrt(2 - 2 * SAME), "distance").astype(np.int64) - 1
    return np.asarray(joined[labels]) if joined.max() > more else labels


def without_misfits(rows: Neighbourhood, labels: Ints) -> Ints:
    centres = centres_of(rows.places, labels, labels.max() + 1)
    likeness = np.einsum("ij,ij->i", rows.places, centres[labels])
    return np.where(likeness > MISFIT * np.median(likeness), labels, NO_THEME)


def with_planted(rows: Neighbourhood, labels: Ints, seeded: Sequence[Array]) -> Ints:
    """The rows that have a theme's seed words make a group, in place of the one most like it. These groups are first.

    `seeded` has a mask of the rows for each planted theme.
    """
    centres = centres_of(rows.smoothed, labels, labels.max() + 1)
    planted = unit(np.array([rows.places[mask].sum(axis=0) for mask in seeded]))
    for centre in planted:
        centres = np.delete(centres, (centres @ centre).argmax(), axis=0)
    nearest = (rows.smoothed @ np.vstack([planted, centres]).T).argmax(axis=1)
    labels = without_misfits(rows, nearest)
    for number in np.argsort([-mask.sum() for mask in seeded]):  # The rarer seeds have the last word.
        labels[seeded[number]] = number
    return labels


# --- What is new: branches of a tree of old and new rows that have hardly any old ones.

LEAST_NEW = 8
NEW_RATIO = 0.15  # A branch is new if its share of the old rows is at most this much of its share of the new ones.
APART = 0.4  # Two new branches stay two themes if their centres have a lower cosine.
NEW_CHANCE = 2e-5  # The tree has thousands of branches, so one must be this unlikely if the rows were alike.


def new_groups(rows: Neighbourhood, old_themes: Ints) -> Ints:
    """For each new row, its new group or −1. The old rows come first in `rows`, and have these main themes."""
    from scipy.stats import binom

    old_count = len(old_themes)
    new_count = rows.size - old_count
    leaves = rows.smoothed[rows.leaves]
    nearest = [(rows.smoothed[part] @ leaves.T).argmax(axis=1) for part in block_ranges(rows.size, len(leaves))]
    leaf_of = np.concatenate(nearest)
    is_placed = np.asarray(rows.places.any(axis=1))
    theme_sizes = np.bincount(old_themes + 1)

    def is_new(members: Ints) -> bool:
        old = members[members < old_count]
        new = len(members) - len(old)
        if new < LEAST_NEW or len(old) > min(new, NEW_RATIO * new * old_count / new_count):
            return False
        has_only_grown = (
            len(old) > 2 and (2 * np.bincount(old_themes[old] + 1, minlength=len(theme_sizes)) > theme_sizes).any()
        )
        return not has_only_grown and binom.sf(new - 1, len(members), new_count / rows.size) < NEW_CHANCE

    def are_apart(one: Ints, other: Ints) -> bool:
        centres = unit(np.array([rows.places[members].sum(axis=0) for members in (one, other)]))
        return bool(centres[0] @ centres[1] < APART)

    branches = [np.flatnonzero((leaf_of == leaf) & is_placed) for leaf in range(len(leaves))]
    candidates = list(filter(is_new, branches))
    # New themes should be no broader than the old ones, so the top of the tree is left out.
    for left, right in rows.merges[: max(0, len(leaves) - np.count_nonzero(theme_sizes)), :2].astype(int):
        halves = branches[left], branches[right]
        branches.append(np.append(*halves))
        if is_new(branches[-1]) and not (all(map(is_new, halves)) and are_apart(*halves)):
            candidates.append(branches[-1])
    labels = np.full(rows.size, NO_THEME)
    for members in sorted(candidates, key=len, reverse=True):
        if labels[members].max() == NO_THEME:
            labels[members] = labels.max() + 1
    return labels[old_count:]


def followers(rows: Neighbourhood, old_themes: Ints) -> Ints:
    """For each new row, the theme whose old rows it is nearest to, or −1."""
    old_count = len(old_themes)
    centres = centres_of(rows.smoothed[:old_count], old_themes, max(1, old_themes.max() + 1))
    return without_misfits(rows, (rows.smoothed @ centres.T).argmax(axis=1))[old_count:]
