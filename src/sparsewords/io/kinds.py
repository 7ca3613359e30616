"""Naming a file by its first bytes, so that a refusal can say what the file really is."""

import re

_KINDS = (
    # First, since it starts with a length, which may look like any other mark.
    (rb"(?s).{8}\{\s*\"(__metadata__|[^\"]*\":\s*\{\s*\"(dtype|shape))", "a safetensors file"),
    (rb"\x80[\x02-\x05]", "a Python pickle"),
    (rb"\xba\x16\x4f\x2f", "a fastText model"),
    (rb"%PDF-", "a PDF document"),
    (rb"\x93NUMPY", "a NumPy array"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image"),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf", "an office document"),
    (rb"PAR1[\x00-\x1f]", "a Parquet table"),
    (rb"(?s).{257}ustar(\x00|  \x00)", "a tar archive"),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard archive"),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive"),
    (rb"SQLite format 3", "an SQLite database"),
    (rb"(\xef\xbb\xbf)?FN (Clarivate|Thomson Reuters|ISI)", "a file of Web of Science's tagged records"),
    (rb"version https://git-lfs", "a Git LFS pointer"),
)
_ADVICE = {
    "a safetensors file": "an encoded corpus can only be given to train, and alone",
    "a Python pickle": "pickles can run code, so they are never loaded. From gensim, export with "
    "model.wv.save_word2vec_format(path, binary=True)",
    "a fastText model": "use the .vec file that fastText writes beside it",
    "a Git LFS pointer": "fetch the real file with git lfs pull",
    "a file of Web of Science's tagged records": "export it again as a tab-delimited file",
    "a tar archive": "unpack it first",
    "a Zstandard archive": "unpack it first",
    "a 7z or RAR archive": "unpack it first",
    "an office document": "save it as plain text, CSV, xlsx or docx",
}


def kind_of(head: bytes) -> str | None:
    """A phrase such as "a PDF document", or None for anything unrecognised."""
    return next((kind for magic, kind in _KINDS if re.match(magic, head)), None)


def refusal(kind: str, wanted: str) -> str:
    return f"this is {kind}, not {wanted}" + (f"; {_ADVICE[kind]}" if kind in _ADVICE else "")
