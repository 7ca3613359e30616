"""Refusing an output before the work starts, if it cannot be written or would destroy something."""

import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

from sparsewords._core.errors import InputError, SparsewordsWarning
from sparsewords.io import container
from sparsewords.io.atomic import check_writable, is_special
from sparsewords.io.streams import PathLike, visible_files


def check_output(output: PathLike, inputs: Iterable[PathLike | None], *, may_be_pipe: bool = False) -> None:
    """Everything that can be known beforehand. A native file is not written in order, so it cannot go to a pipe."""
    if may_be_pipe and is_special(output):
        return
    check_not_input(output, inputs)
    if container.kind_at(output) == "checkpoint":
        raise InputError(f"{output}: this is a run's checkpoint, and would be overwritten; choose another output")
    check_writable(output)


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
