"""Writing files so that nothing is lost: no input is overwritten, and an earlier output survives any failure."""

import codecs
import csv
import errno
import hashlib
import importlib
import io
import math
import os
import re
import secrets
import shutil
import stat
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from numbers import Integral, Real
from pathlib import Path
from typing import IO, Any

from sparsewords._core.errors import InputError, OptionError, SparsewordsWarning, import_extra
from sparsewords._core.work import ScratchError
from sparsewords.io.streams import PathLike, kind_at, one_stream, visible_files
from sparsewords.io.tables import is_number

# --- Locks between processes, and working folders that a later run clears if their owner was killed.
#
# The system frees a lock however its process ends, so whatever is not locked has no living owner.

_PREFIX = ".sparsewords-"
_DIGITS = 16


@contextmanager
def _holding(lock: Path, wait_seconds: float) -> Iterator[None]:
    from filelock import FileLock  # Commands that write nothing should not wait for this import.

    with FileLock(lock, timeout=wait_seconds):
        try:
            yield
        finally:
            # A waiter notices that the file has gone, and makes a new one.
            # Windows cannot delete an open file, and there filelock deletes it on release.
            with suppress(OSError):
                lock.unlink()


@contextmanager
def _holding_if_possible(lock: Path, wait_seconds: float) -> Iterator[None]:
    """Some network file systems have no locks, and files must still be written there."""
    with ExitStack() as stack:
        try:
            stack.enter_context(_holding(lock, wait_seconds))
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP):
                raise
            stack.callback(lock.unlink, missing_ok=True)
        yield


def locked(path: str | os.PathLike[str], wait_seconds: float = -1) -> AbstractContextManager[None]:
    """Be the only holder of a file, which need not exist. Waits for ever, or raises TimeoutError after that long."""
    target = Path(os.path.realpath(path))
    digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()
    return _holding_if_possible(target.with_name(f"{_PREFIX}{digest[:_DIGITS]}.lock"), wait_seconds)


def _clear_abandoned(parent: Path) -> None:
    for entry in list(parent.glob(_PREFIX + "[0-9a-f]" * _DIGITS + "*")):
        # What is in use raises TimeoutError, and what belongs to another user PermissionError.
        with suppress(OSError), _holding(entry.with_suffix(".lock"), 0):
            shutil.rmtree(entry.with_suffix(".partial"))


@contextmanager
def working_folder(parent: Path, mode: int = 0o777) -> Iterator[Path]:
    """A new hidden folder in `parent`, which is deleted afterwards."""
    _clear_abandoned(parent)
    folder = parent / f"{_PREFIX}{secrets.token_hex(_DIGITS // 2)}.partial"
    with _holding_if_possible(folder.with_suffix(".lock"), -1):
        try:
            folder.mkdir(mode)
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


# --- Writing a file so that it is either whole or not there.
#
# A file is compressed if its name ends in .gz, .bz2 or .xz.

_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def _compressor(path: PathLike) -> Callable[[IO[bytes]], AbstractContextManager[IO[bytes]]]:
    """What to wrap the open file in. The module is imported late, since Python can be built without it."""
    name = _COMPRESSION_MODULES.get(Path(path).suffix.lower())
    if name is None:
        return nullcontext
    try:
        module = importlib.import_module(name)
    except ImportError as error:
        raise OSError(errno.ENOTSUP, f"this Python was built without {name}; end the name in .gz instead") from error
    if name == "gzip":  # Without a name or a time in it, the same content gives the same bytes.
        return lambda file: module.GzipFile("", "wb", 6, file, mtime=0)
    return lambda file: module.open(file, "wb")


def is_special(path: PathLike) -> bool:
    """A device or a pipe, which must be written to and never replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


@contextmanager
def _partial_file(path: PathLike) -> Iterator[Path]:
    """An empty file near `path`, in a folder of its own because safetensors puts temporary files beside it."""
    target = Path(os.path.realpath(path))
    try:
        if is_special(path):
            raise OSError(errno.EINVAL, "it is a pipe or a device, and this output needs a regular file")
        if target.is_dir():
            raise IsADirectoryError(errno.EISDIR, "it is a folder")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        if not target.parent.is_dir():
            raise FileNotFoundError(errno.ENOENT, "its folder does not exist")
        with working_folder(target.parent) as folder:
            partial = folder / "partial"
            partial.touch()
            yield partial
    except ScratchError:
        raise
    except OSError as error:
        raise OSError(error.errno, f"cannot write: {error.strerror or error}", os.fspath(path)) from error


def check_writable(path: PathLike) -> None:
    """Raise now the OSError that writing a regular file at `path` would raise after hours of work."""
    with _partial_file(path):
        _compressor(path)


@contextmanager
def _replacing(path: PathLike) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    with _partial_file(path) as partial:
        mode = stat.S_IMODE((target if target.exists() else partial).stat().st_mode)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.chmod(mode)
        partial.replace(target)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path to write to, whose content replaces `path` if the block ends well."""
    with _replacing(path) as partial:
        compress = _compressor(path)
        yield partial
        if compress is not nullcontext:
            plain = partial.rename(partial.with_name("plain"))
            with plain.open("rb") as source, partial.open("wb") as file, compress(file) as packed:
                shutil.copyfileobj(source, packed)


@contextmanager
def atomic_file(path: PathLike) -> Iterator[IO[bytes]]:
    """Like `open(path, "wb")`, but atomic unless it is a pipe or a device."""
    if is_special(path):
        with open(path, "wb") as device:
            yield device
        return
    with _replacing(path) as partial, partial.open("wb") as file, _compressor(path)(file) as packed:
        yield packed


# --- Refusing an output before the work starts, if it cannot be written or would destroy something.

# How each output that is no native file starts.
_STARTS = {
    "report": rb"<!doctype html>\n(?:.*\n){3,9}<title>.* \xc2\xb7 sparsewords</title>",
    "shares": rb"(?=.*\bdocument(?:_\d)?[,\t]source).*[,\t]\"?theme_\d+_",
    "comparison": rb"(?:\xef\xbb\xbf)?theme[,\t]name[,\t].*[,\t]q\b",
    "predictions": rb'\{"row": \{.*"prediction": |.*\bprediction(?:_\d)?[,\t]probability.*[,\t]flag',
    "suspects": rb"(?:\xef\xbb\xbf)?place[,\t]label[,\t]suggested[,\t]score[,\t]text\n",
    # Once a row has been labelled by hand, it is no longer the package's to replace.
    "suggestions": rb"(?:\xef\xbb\xbf)?place[,\t]guess[,\t]doubt[,\t]text[,\t]label\n(?:.*[,\t]\n)*\Z",
    "exported vectors": rb"\d+ \d+\n\S+ (?:-?\d|.{0,40}[\x00-\x08\x80-\xff])|"
    rb"(?:\S++(?:[ \t]-?\d[-+\d.e]*+){2,}+ ?\n){2}",
}
_WORKBOOK_MARK = b"sparsewords"


def _kind_at(path: PathLike) -> str:
    """Which of this package's outputs a file is, or "" if it is none."""
    if (kind := kind_at(path)) is not None:
        return kind
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if {"words.npy", "indptr.npy"} <= set(archive.namelist()):
            return "exported vectors"
        if "xl/workbook.xml" in archive.namelist():  # Once another program has saved it, it may hold corrections.
            return "shares" if archive.comment == _WORKBOOK_MARK else ""
    with suppress(InputError), one_stream(os.path.abspath(path)) as stream:
        return next((kind for kind, start in _STARTS.items() if re.match(start, stream.head)), "")
    return ""


def check_kind(output: PathLike, kind: str | None, force: bool) -> None:
    """An output may replace an empty file, or an earlier one of its own `kind`."""
    if force or not os.path.isfile(output) or not os.path.getsize(output):
        return
    if (found := _kind_at(output)) != kind:
        content = f"a {found} file" if found and found not in _STARTS else "a file of another kind"
        content = "a workbook that may hold work by hand" if is_workbook(output) and not found else content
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
    if kind_at(file) is not None:  # The readers skip a model that they find in a folder.
        return False
    with warnings.catch_warnings(action="ignore", category=SparsewordsWarning):  # The reader will give them.
        return any(os.path.samefile(found, file) for found in visible_files(Path(path)))


# --- Writing rows that are safe to open in a spreadsheet.


def safe_cell(cell: str) -> str:
    """An apostrophe in front keeps a spreadsheet from running text as a formula."""
    risky = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠"))
    return "'" + cell if risky and not is_number(cell.removesuffix("%")) and cell.strip("-") else cell


def encode_row(cells: Sequence[str], separator: str) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="\r\n").writerow(map(safe_cell, cells))
    return line.getvalue()[:-2].encode("utf-8", "replace") + b"\n"


def separator_for(path: PathLike) -> str:
    """A tab if the name ends in .tsv, .tab or .txt, and else a comma. Other tools' formats are refused."""
    suffixes = {suffix.lower() for suffix in Path(path).suffixes}
    if other := suffixes & {".xlsx", ".xls", ".ods", ".parquet", ".json", ".jsonl", ".rds", ".dta", ".sav"}:
        raise OptionError(f"{path}: tables are written as .csv or .tsv, and not as {other.pop()}")
    return "\t" if suffixes & {".tsv", ".tab", ".txt"} else ","


def _as_cell(value: object) -> str:
    if isinstance(value, str | Integral):
        return str(value)
    return f"{value:.6g}" if isinstance(value, Real) and not math.isnan(value) else ""


def write_table(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Cells are texts, numbers or None. Fractions keep six digits."""
    separator = separator_for(path)
    with atomic_file(path) as file:
        if Path(path).suffix.lower() == ".csv":
            file.write(codecs.BOM_UTF8)  # Without this mark, Excel assumes a legacy encoding.
        file.write(encode_row(header, separator))
        file.writelines(encode_row(list(map(_as_cell, row)), separator) for row in rows)


SHEET_ROWS = 1_048_575
CELL_CHARACTERS = 32_767
WIDEST_COLUMN = 70


def is_workbook(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".xlsx"


def _plain_number(cell: str) -> str | float:
    """A number, if a spreadsheet would show it just as it was typed. So 007 and 1.10 stay text."""
    return float(cell) if re.fullmatch(r"0|-?[1-9][0-9]{0,9}|-?(0|[1-9][0-9]{0,4})\.[0-9]{0,4}[1-9]", cell) else cell


def write_workbook(path: PathLike, sheets: Mapping[str, Mapping[str, Sequence[Any]]]) -> None:
    """Each sheet is a dictionary of columns. No text becomes a formula or a link."""
    writer = import_extra("xlsxwriter", "tables", "writing a workbook")
    for name, cells in (column for columns in sheets.values() for column in columns.items()):
        if len(cells) > SHEET_ROWS:
            raise InputError(f"{path}: a sheet holds only {SHEET_ROWS:,} rows; write a .csv")
        if long := [row for row, cell in enumerate(cells, 1) if isinstance(cell, str) and len(cell) > CELL_CHARACTERS]:
            raise InputError(
                f"{path}: a cell holds only {CELL_CHARACTERS:,} characters, and {name!r} has more in row {long[0]:,}; "
                "write a .csv, or a row `per` passage"
            )
    packed = io.BytesIO()
    with writer.Workbook(packed, {"constant_memory": True, "use_zip64": True}) as book:
        bold = book.add_format({"bold": True})
        for title, columns in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(next(iter(columns.values()))), len(columns) - 1)
            for column, (name, cells) in enumerate(columns.items()):
                widths = [len(name), *(len(cell) for cell in cells[:200] if isinstance(cell, str))]
                sheet.set_column(column, column, min(WIDEST_COLUMN, max(widths) + 3))
                sheet.write_string(0, column, name, bold)
            for row, values in enumerate(zip(*columns.values(), strict=True), 1):
                for column, value in enumerate(values):
                    cell = _plain_number(value) if isinstance(value, str) else value
                    if isinstance(cell, str) and cell:
                        sheet.write_string(row, column, cell)
                    elif isinstance(cell, Real) and not math.isnan(cell):
                        sheet.write_number(
                            row, column, float(cell) if isinstance(value, str) else round(float(cell), 6)
                        )
    with zipfile.ZipFile(packed, "a") as archive:
        archive.comment = _WORKBOOK_MARK
    with atomic_file(path) as file:
        file.write(packed.getbuffer())
