"""Whatever a user calls a corpus, as a stream of documents."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias

from sparsewords._core.errors import InputError, excerpt, warn, without_credentials
from sparsewords.io.decoding import check_encoding
from sparsewords.io.shards import is_url
from sparsewords.io.streams import PathLike, check_readable, streams
from sparsewords.text.documents import Document, Origin, text_in, with_newlines
from sparsewords.text.files import FileReader, ReadOptions, report_on
from sparsewords.text.tokenizer import Tokenizer

CorpusLike: TypeAlias = PathLike | Iterable[os.PathLike[str] | str | Sequence[str]]


class Corpus:
    """A path, or an iterable of paths, texts and token lists. It is read once."""

    def __init__(self, source: CorpusLike, options: ReadOptions | None = None) -> None:
        self.options = options or ReadOptions()
        check_encoding(self.options.encoding)
        self._items = [_as_path(source)] if isinstance(source, str | os.PathLike) else source
        if isinstance(source, bytes) or not isinstance(self._items, Iterable):
            raise InputError(
                f"a corpus is a path, or an iterable of paths, texts or token lists; got {type(source).__name__}"
            )
        if hasattr(source, "columns"):
            raise InputError("a corpus cannot be a whole data frame; pass its column of texts")
        listed = self._items if isinstance(self._items, list | tuple) else []
        self.paths = [item for item in listed if isinstance(item, os.PathLike)]
        for path in self.paths:
            check_readable(path)
        self.name = name_of(self.paths)
        self.lone_path = self.paths[0] if self.paths and len(listed) == 1 else None
        self.origins: list[Origin] = []
        self.has_token_lists = False

    def documents(self, tokenizer: Tokenizer) -> Iterator[Document]:
        reader = FileReader(self.options, tokenizer)
        self.origins = reader.origins
        given = Origin("the corpus", kind="texts", unit="text")
        has_warned = False
        for number, item in enumerate(self._items, 1):
            if isinstance(item, os.PathLike):
                for stream in streams(item):
                    yield from reader.documents(stream)
                continue
            if not self.origins or self.origins[0] is not given:
                self.origins.insert(0, given)
            if isinstance(item, str):
                has_warned = has_warned or _warn_if_it_names_a_file(item, number)
                yield from reader.repaired(Document(given, number, with_newlines(text_in(item))))
            else:
                self.has_token_lists = True
                yield Document(given, number, "", tokens=_as_tokens(item, number))
        report_on(self.name, self.options, self.origins)


def name_of(paths: Sequence[PathLike]) -> str:
    return ", ".join(os.fspath(path) for path in paths[:3]) + (", …" if len(paths) > 3 else "") or "the corpus"


def as_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes) or hasattr(texts, "columns"):
        raise InputError(f"expected a list of texts, got a {type(texts).__name__}")
    checked = list(texts)
    for number, text in enumerate(checked, 1):
        if not isinstance(text, str):
            raise InputError(f"text {number} is {text!r:.40}, not a str")
    return checked


def as_texts_or_tokens(items: Iterable[str | Sequence[str]]) -> list[str | list[str]]:
    if isinstance(items, str | bytes) or hasattr(items, "columns"):
        raise InputError(f"expected a list of texts, got a {type(items).__name__}")
    return [item if isinstance(item, str) else _as_tokens(item, number) for number, item in enumerate(items, 1)]


def _as_tokens(item: object, number: int) -> list[str]:
    tokens = list(item) if isinstance(item, Iterable) and not isinstance(item, bytes) else None
    if tokens is None or not all(isinstance(token, str) for token in tokens):
        raise InputError(f"text {number} is {excerpt(repr(item))}, not a str, a list of str or (in a corpus) a Path")
    return tokens


def _as_path(source: PathLike) -> os.PathLike[str]:
    if isinstance(source, str) and (not source or "\n" in source or "\0" in source or len(source) > 4000):
        raise InputError(f"a lone str is taken as a path, and {excerpt(source)} is none; put a text in a list")
    return Path(source)


def _warn_if_it_names_a_file(text: str, number: int) -> bool:
    if number > 1000 or len(text) >= 1024:
        return False
    if os.path.isfile(text):
        warn(f"{text!r} names a file, but was taken as text; to read the file, pass Path({text!r})")
        return True
    if number == 1 and is_url(text) and " " not in text:
        warn(f"{without_credentials(text)!r} is a URL, but was taken as text; only train with `ray` reads URLs")
    return False
