"""Refusing an output before the work starts, if it cannot be written or would destroy something."""

import os
import re
import sys
import warnings
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords.io import container
from sparsewords.io.atomic import check_writable, is_special
from sparsewords.io.streams import PathLike, one_stream, visible_files

# How each output that is no native file starts.
_STARTS = {
    "report": rb"<!doctype html>\n(?:.*\n){3,9}<title>.* \xc2\xb7 sparsewords</title>",
    "shares": rb"(?=.*\bdocument(?:_\d)?[,\t]source).*[,\t]\"?theme_\d+_",
    "comparison": rb"(?:\xef\xbb\xbf)?theme[,\t]name[,\t].*[,\t]q\b",
    "predictions": rb'\{"row": \{.*"prediction": |.*\bprediction(?:_\d)?[,\t]probability.*[,\t]flag',
    "suspects": rb"(?:\xef\xbb\xbf)?place[,\t]label[,\t]suggested[,\t]score[,\t]text\n",
    "exported vectors": rb"\d+ \d+\n\S+ (?:-?\d|.{0,40}[\x00-\x08\x80-\xff])|"
    rb"(?:\S++(?:[ \t]-?\d[-+\d.e]*+){2,}+ ?\n){2}",
}


def _kind_at(path: PathLike) -> str:
    """Which of this package's outputs a file is, or "" if it is none."""
    if (kind := container.kind_at(path)) is not None:
        return kind
    with suppress(InputError), one_stream(os.path.abspath(path)) as stream:
        return next((kind for kind, start in _STARTS.items() if re.match(start, stream.head)), "")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "exported vectors" if {"words.npy", "indptr.npy"} <= set(archive.namelist()) else ""
    return ""


def check_kind(output: PathLike, kind: str | None, force: bool) -> None:
    """An output may replace an empty file, or an earlier one of its own `kind`."""
    if force or not os.path.isfile(output) or not os.path.getsize(output):
        return
    if (found := _kind_at(output)) != kind:
        content = f"a {found} file" if found in container.VERSIONS else "a file of another kind"
        raise InputError(
            f"{output}: this is {content}, and would be overwritten; choose another output, or give `force`"
        )


def check_output(output: PathLike, kind: str, inputs: Iterable[PathLike | None], force: bool = False) -> None:
    """Everything that can be known beforehand. A native file is not written in order, so it cannot go to a pipe."""
    if kind in _STARTS and is_special(output):
        return
    check_not_input(output, inputs)
    check_writable(output)
    check_kind(output, kind, force)


def check_not_input(output: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """An input is a file, a folder or `-`. Files are compared by identity, so no link hides one."""
    if os.path.isfile(output) and any(_reads(path, output) for path in inputs if path is not None):
        raise InputError(f"{output}: this is an input too, and would be overwritten; choose another output")


def _reads(path: PathLike, file: PathLike) -> bool:
    """Whether reading `path` takes in that file."""
    if os.fspath(path) == "-":
        try:
            return os.path.samestat(os.fstat(sys.stdin.fileno()), os.stat(file))
        except OSError:  # A notebook's standard input has no descriptor.
            return False
    if not os.path.isdir(path):
        return os.path.isfile(path) and os.path.samefile(path, file)
    if container.kind_at(file) is not None:  # The readers skip a model that they find in a folder.
        return False
    with warnings.catch_warnings(action="ignore", category=SparsewordsWarning):  # The reader will give them.
        return any(os.path.samefile(found, file) for found in visible_files(Path(path)))
