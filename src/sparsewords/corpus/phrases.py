"""Finding the phrases of a corpus: words that follow each other far more often than by chance.

No list of any language's words is used. Pairs such as "has been" and "according to" are told from "social security"
by their last word, which hardly ever stands before punctuation or at the end of a line.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparsewords._core.matrices import Array, Csr, Ids, Ints, indptr_of
from sparsewords._core.work import on_disk
from sparsewords.corpus.spool import LINE_END
from sparsewords.text.tokenizer import PHRASE_ROUNDS

# While phrases are sought, these two stand among the ids, as no phrase may reach across either.
PUNCTUATION = -2
RARE_WORD = -3

BLOCK_IDS = 1 << 20
SAMPLE_BLOCKS = 24  # In a longer corpus, pairs are counted in so many evenly spaced blocks.
LEAST_COUNT = 8
LEAST_ASSOCIATION = 0.45  # This is normalised PMI, which is 0 for chance and 1 for words that never part.
LEAST_ENDING = 0.6  # A phrase's last word ends a clause at least this often, as a share of the average word's rate.
COMMON = 0.002  # A word with a larger share of the corpus is common.
LEAST_SHARE = 0.3  # A common word that ends no clause, like "united", joins only a phrase with this share of its uses,
BOUND_SHARE = 0.7  # or one with this share of the uses of its last word, as "new" does in "new york".


class Phrased(NamedTuple):
    pairs: list[str]  # The tokenizer takes these as its phrases.
    words: list[str]
    counts: Ints
    ids: Ids


def _blocks(ids: Ids) -> list[Ids]:
    """Parts that end where a phrase must end, if there is such a place near."""
    ends = []
    for start in range(BLOCK_IDS, len(ids), BLOCK_IDS):
        ends.append(start + int(np.argmax(ids[start : start + BLOCK_IDS // 2] < 0)))
    return np.split(ids, ends)


def _keys(ids: Ids) -> Ints:
    """One number for each pair of neighbours. It is negative if either is no word."""
    wide = ids.astype(np.int64)
    return wide[:-1] << 32 | wide[1:]


def _has_only_letters(word: str) -> bool:
    return any(map(str.isalpha, word)) and not any(sign.isdigit() or sign.isspace() for sign in word)


def _associated(ids: Ids, words: list[str], least: int) -> list[tuple[int, int]]:
    """The pairs of ids that are phrases."""
    keys = _keys(ids)
    keys, together = np.unique(keys[keys >= 0], return_counts=True)
    first, second = np.divmod(keys[together >= least], 1 << 32)
    together = together[together >= least]
    counts = np.bincount(ids[ids >= 0], minlength=len(words)).astype(np.float64)
    total = counts.sum() + 1
    association = np.log(together * total / (counts[first] * counts[second])) / np.log(total / together)
    last_words = ids[:-1][np.isin(ids[1:], (LINE_END, PUNCTUATION))]
    endings = np.bincount(last_words[last_words >= 0], minlength=len(words))
    can_end = endings + 1 >= LEAST_ENDING * counts * endings.sum() / total
    is_bound = (together >= LEAST_SHARE * counts[first]) | (together >= BOUND_SHARE * counts[second])
    can_start = can_end[first] | (counts[first] < COMMON * total) | is_bound
    is_phrase = (association >= LEAST_ASSOCIATION) & can_start & can_end[second] & (first != second)
    pairs = zip(first[is_phrase].tolist(), second[is_phrase].tolist(), strict=True)
    return [pair for pair in pairs if all(_has_only_letters(words[word]) for word in pair)]


def _join_once(ids: Ids, phrases: dict[tuple[int, int], int]) -> Ids:
    """Replace pairs by their phrases' ids. Of two pairs that overlap, the first is joined."""
    if not phrases:
        return ids
    known, phrase_ids = np.array(sorted((first << 32 | second, new) for (first, second), new in phrases.items())).T
    starts_phrase = np.zeros(max(int(ids.max()), int(known[-1] >> 32)) + 1, bool)
    starts_phrase[known >> 32] = True
    places = np.flatnonzero(starts_phrase[ids[:-1].clip(0)])
    keys = _keys(ids)[places]
    found = np.searchsorted(known, keys).clip(max=len(known) - 1)
    is_pair = known[found] == keys
    places = places[is_pair]
    run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
    is_taken = (places - run_starts) % 2 == 0
    result = ids.copy()
    result[places[is_taken]] = phrase_ids[found[is_pair][is_taken]]
    return np.delete(result, places[is_taken] + 1)


def _find(sample: Ids, words: list[str], least: int) -> dict[tuple[int, int], int]:
    """Each pair of ids with the id of its phrase, which is added to `words`."""
    rows = {word: row for row, word in enumerate(words)}
    phrases: dict[tuple[int, int], int] = {}
    for round_number in range(PHRASE_ROUNDS):
        made = set(phrases.values())
        for first, second in _associated(_join_once(sample, phrases), words, least):
            if round_number == 0 or first in made or second in made:
                phrase = f"{words[first]}_{words[second]}"
                phrases[first, second] = rows.setdefault(phrase, len(words))
                if rows[phrase] == len(words):
                    words.append(phrase)
    return phrases


def _splitting(phrases: dict[tuple[int, int], int], is_rare: Array) -> Csr:
    """For each id, the ids that it is read as. A phrase that ended up too rare to keep is read as its words again.

    The last three rows are those of the negative ids, so that an id is an index as it stands.
    """
    words: dict[int, list[int]] = {}
    for pair, phrase in phrases.items():
        words[phrase] = [word for part in pair for word in words.get(part, [part])]
    rows = [words[own] if own in words and is_rare[own] else [own] for own in range(len(is_rare))]
    rows += [[RARE_WORD], [PUNCTUATION], [LINE_END]]
    return Csr(indptr_of(list(map(len, rows))), np.array([own for row in rows for own in row], np.int32))


def with_phrases(words: list[str], ids: Ids, min_count: int) -> Phrased:
    """Join the phrases of ids that have `PUNCTUATION` and `RARE_WORD` among them, and choose the words again."""
    words = list(words)
    blocks = _blocks(ids)
    sample = np.concatenate(blocks[:: -(-len(blocks) // SAMPLE_BLOCKS)])
    phrases = _find(sample, words, max(min_count, LEAST_COUNT))
    counts = np.zeros(len(words), np.int64)

    def joined_blocks() -> Iterator[Array]:
        for block in blocks:
            for _ in range(PHRASE_ROUNDS):
                block = _join_once(block, phrases)
            counts[:] += np.bincount(block[block >= 0], minlength=len(words))
            yield block[block >= LINE_END]

    joined = on_disk(joined_blocks(), np.int32)
    splitting = _splitting(phrases, counts < min_count)
    parts = splitting.block(slice(0, len(words)))
    counts[:] = np.bincount(parts.indices, np.repeat(counts, parts.sizes), len(words))
    kept = sorted(np.flatnonzero(counts >= min_count).tolist(), key=lambda row: (-counts[row], words[row]))
    new_ids = np.full(len(words) + 1, RARE_WORD, np.int32)
    new_ids[kept] = np.arange(len(kept))
    new_ids[LINE_END] = LINE_END
    renumbered = (new_ids[splitting.take(block).indices] for block in _blocks(joined))
    ids = on_disk((block[block != RARE_WORD] for block in renumbered), np.int32)
    pairs = [f"{words[first]} {words[second]}" for first, second in phrases]
    return Phrased(pairs, [words[row] for row in kept], counts[kept], ids)
