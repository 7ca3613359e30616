"""Taking addresses, links and long numbers out of a model, before anything is chosen from it for a page."""

import copy
import re
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from sparsewords._core.matrices import Array, SparseRows
from sparsewords.io.tables import distinct
from sparsewords.text.tokenizer import mask_details
from sparsewords.themes.collection import Strings
from sparsewords.themes.study import Study
from sparsewords.vectors.wordvectors import WordVectors, from_parts, given_names, saved_names

# An automatic name cuts its words short, and so may keep only the start of an address.
_START_OF_ADDRESS = re.compile(r"[^\s/,]{24,}")


def masked_name(name: str) -> str:
    """A word, a label or a file's name, masked."""
    return _START_OF_ADDRESS.sub(lambda word: "•" * len(word[0]) if "@" in word[0] else word[0], mask_details(name))


def masked_names(names: list[str]) -> list[str]:
    """Names that were different stay different."""
    return distinct(map(masked_name, names))


def masked_vectors(vectors: WordVectors) -> WordVectors:
    names = saved_names({number: masked_name(name) for number, name in given_names(vectors).items()})
    return from_parts(masked_names(vectors.words), vectors.rows, vectors.counts, vectors.metadata | {"names": names})


def _personal_words(study: Study, changed: dict[int, str]) -> Array:
    """For each word, whether it is an address or a long number, or is mostly a piece of one, as "doe" may be."""
    vocabulary = study.theme_set.passages.vocabulary
    tokens = study.theme_set.passages.tokens

    def uses(rows: Array | list[int]) -> Array:
        return np.bincount(np.asarray(rows, np.int64), minlength=len(vocabulary))

    before = uses(tokens.take(np.array(list(changed), np.int64)).indices)
    after = uses([row for text in changed.values() for row in vocabulary.rows_in(text)])
    is_whole = np.array([masked_name(word) != word for word in vocabulary.words])
    return np.asarray(is_whole | (2 * (before - after) > uses(tokens.indices)))


def masked_study(study: Study) -> Study:
    """Its passages and sources are masked, and its personal words are in no list. The themes' shares stay."""
    texts = study.theme_set.passages.texts.all()
    changed = {number: new for number, text in enumerate(texts) if (new := mask_details(text)) != text}
    is_personal = _personal_words(study, changed)
    tokens = study.theme_set.passages.tokens
    # An applied study also has words of the earlier collection, of which these texts cannot tell what they were.
    is_kept = ~is_personal & (np.bincount(tokens.indices, minlength=len(is_personal)) > 0)
    passages = replace(
        study.theme_set.passages,
        texts=Strings.of([changed.get(number, text) for number, text in enumerate(texts)]),
        tokens=tokens.keep(is_kept[tokens.indices]),
    )
    model = replace(study.theme_set.found.model, word_weights=study.theme_set.found.model.word_weights * is_kept)
    ranked = study.theme_set.found.vectors
    personal = {part for word in compress(passages.vocabulary.words, is_personal) for part in word.split("_")}
    phrases = [masked_name(name) * personal.isdisjoint(re.split("[ /_]", name)) for name in study.theme_set.found.names]
    found = study.theme_set.found._replace(
        names=phrases, model=model, vectors=SparseRows(ranked.csr.keep(is_kept[ranked.csr.entry_rows()]), ranked.dim)
    )
    names = {number: masked_name(name) for number, name in study.theme_set.names.items()}
    metadata = copy.copy(study.metadata)
    metadata.sources = list(map(masked_name, metadata.sources))
    return Study(replace(study.theme_set, passages=passages, found=found, names=names), metadata, study.record)


def shown_settings(record: dict[str, Any]) -> dict[str, Any]:
    """What a page shows of a record of training. Its other lists may hold words or labels."""
    simple = {key: value for key, value in record.items() if key == "history" or isinstance(value, str | int | float)}
    return {key: mask_details(value) if isinstance(value, str) else value for key, value in simple.items()}
