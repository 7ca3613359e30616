"""Taking addresses, links and long numbers out of a model, before anything is chosen from it for a page."""

import copy
import re
from dataclasses import replace
from typing import Any

import numpy as np

from sparsewords._core.arrays import Array
from sparsewords._core.rows import SparseRows
from sparsewords.io.cells import distinct
from sparsewords.text.personal import masked
from sparsewords.text.vocabulary import Vocabulary
from sparsewords.themes.data import Strings, StudyData
from sparsewords.vectors.data import VectorData

# An automatic name cuts its words short, and so may keep only the start of an address.
_START_OF_ADDRESS = re.compile(r"[^\s/,]{24,}")


def masked_name(name: str) -> str:
    """A word, a label or a file's name, masked."""
    return _START_OF_ADDRESS.sub(lambda word: "•" * len(word[0]) if "@" in word[0] else word[0], masked(name))


def masked_names(names: list[str]) -> list[str]:
    """Names that were different stay different."""
    return distinct(map(masked_name, names))


def masked_vectors(data: VectorData) -> VectorData:
    vocabulary = Vocabulary(masked_names(data.words), data.vocabulary.counts, data.vocabulary.tokenizer)
    return replace(
        data, vocabulary=vocabulary, names={number: masked_name(name) for number, name in data.names.items()}
    )


def _personal_words(data: StudyData, changed: dict[int, str]) -> Array:
    """For each word, whether it is an address or a long number, or is mostly a piece of one, as "doe" may be."""
    vocabulary = data.vocabulary
    tokens = data.passages.tokens

    def uses(rows: Array | list[int]) -> Array:
        return np.bincount(np.asarray(rows, np.int64), minlength=len(vocabulary))

    before = uses(tokens.take(np.array(list(changed), np.int64)).indices)
    after = uses([row for text in changed.values() for row in vocabulary.rows_in(text)])
    is_whole = np.array([masked_name(word) != word for word in vocabulary.words])
    return np.asarray(is_whole | (2 * (before - after) > uses(tokens.indices)))


def masked_study(data: StudyData) -> StudyData:
    """Its passages and sources are masked, and its personal words are in no list. The themes' shares stay."""
    texts = data.passages.texts.all()
    changed = {number: new for number, text in enumerate(texts) if (new := masked(text)) != text}
    is_kept = ~_personal_words(data, changed)
    tokens = data.passages.tokens
    passages = data.passages._replace(
        texts=Strings.of([changed.get(number, text) for number, text in enumerate(texts)]),
        tokens=tokens.keep(is_kept[tokens.indices]),
    )
    model = replace(data.found.model, word_weights=data.found.model.word_weights * is_kept)
    ranked = data.found.vectors
    found = data.found._replace(
        model=model, vectors=SparseRows(ranked.csr.keep(is_kept[ranked.csr.entry_rows()]), ranked.dim)
    )
    metadata = copy.copy(data.metadata)
    metadata.sources = list(map(masked_name, metadata.sources))
    return replace(data, passages=passages, found=found, metadata=metadata)


def shown_settings(record: dict[str, Any]) -> dict[str, Any]:
    """What a page shows of a record of training. Its other lists may hold words or labels."""
    simple = {key: value for key, value in record.items() if key == "history" or isinstance(value, str | int | float)}
    return {key: masked(value) if isinstance(value, str) else value for key, value in simple.items()}
