"""Encoding more vectors with the dictionary that `sparsify` learned, and decoding codes."""

import operator

from sparsewords._core.errors import InputError
from sparsewords.vectors.data import VectorData, saved_names
from sparsewords.vectors.dictionary import Dictionary

COMPARED_CONTEXTS = 100


def dictionary_of(codes: VectorData) -> Dictionary:
    if codes.dictionary is None:
        raise InputError("these vectors have no dictionary; only sparsify makes one, and only a native file keeps it")
    return codes.dictionary


def first_contexts(data: VectorData) -> list[str]:
    """For PPMI, the words that its first dimensions stand for, by which one corpus's is told from another's."""
    return data.words[: min(data.dim, COMPARED_CONTEXTS)] if data.has_context_dimensions else []


def check_contexts(codes: VectorData, dense: VectorData) -> None:
    if any(map(operator.ne, codes.coded_contexts, first_contexts(dense))):
        raise InputError("its dimensions stand for other context words than the dictionary was learned on")


def encoded(codes: VectorData, dense: VectorData, threads: int) -> VectorData:
    """The words of `dense`, encoded as `codes` were."""
    dictionary = dictionary_of(codes)
    check_contexts(codes, dense)
    rows = dictionary.encode(dense.rows, threads)
    return VectorData.new(dense.vocabulary, rows, dictionary, names=saved_names(codes.names))


def decoded(dictionary: Dictionary, codes: VectorData) -> VectorData:
    return VectorData.new(codes.vocabulary, dictionary.decode(codes.rows))
