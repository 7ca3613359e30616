"""The one kind of file that the package saves models in: safetensors, with a versioned JSON description.

The description is a single metadata key holding sorted JSON, since safetensors writes several keys in random order.
"""

import copy
import errno
import io
import json
import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, Self, TypeVar

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from sparsewords._core.errors import InputError
from sparsewords._core.matrices import Array, Csr, DenseRows, Rows, SparseRows
from sparsewords._core.work import blaming_tmpdir, require_memory
from sparsewords.io.outputs import atomic_path, working_folder
from sparsewords.io.streams import KEY, PathLike, Stream, is_container, kind_of, one_stream, refusal

Value = TypeVar("Value")

VERSIONS = {"vectors": 2, "checkpoint": 1, "classifier": 2, "corpus": 1, "study": 2}
IN_MEMORY = "the pickled model"
MAX_DIM = 1 << 24

_SEPARATOR = b"\xff"  # This byte can separate strings because it never occurs in UTF-8.

# The header's checksum is optional, as some files of version 1 have none. Its key and its value are each enough to
# show that there is one, so damage to either cannot make a file pass for one of those.
_SEAL_KEY = "_checksum"  # It sorts first, and so comes before any text of the user's.
_BLANK_SEAL = "header-crc32:00000000"
_SEAL = re.compile(rb"header-crc32:([0-9a-f]{8})")


def _checksum(array: Array) -> int:
    return zlib.crc32(array.reshape(-1).view(np.uint8).data)


def _raw_header(file: IO[bytes]) -> bytes:
    """All that comes before the tensors: the header's length in eight bytes, and its JSON."""
    length = file.read(8)
    return length + file.read(int.from_bytes(length, "little"))


def _seal_digits(seal: re.Match[bytes]) -> bytes:
    """The checksum of every byte of the header except these digits themselves."""
    return b"%08x" % zlib.crc32(seal.string[: seal.start(1)] + seal.string[seal.end(1) :])


def _seal(file: IO[bytes]) -> None:
    """Fill in the checksum afterwards, so that it also covers the types and shapes that safetensors wrote."""
    seal = _SEAL.search(_raw_header(file))
    assert seal
    file.seek(seal.start(1))
    file.write(_seal_digits(seal))


class Contents(NamedTuple):
    """What is to be saved. The `version` is by default the latest of its kind."""

    kind: str
    description: Mapping[str, Any]
    tensors: Mapping[str, Array]
    version: int | None = None


def _prepared(name: PathLike, contents: Contents) -> tuple[dict[str, Array], dict[str, str]]:
    """The tensors and the metadata, as safetensors takes them. It may save a view wrongly, so none is left."""
    tensors = {key: np.ascontiguousarray(array) for key, array in contents.tensors.items()}
    header = {
        **contents.description,
        "kind": contents.kind,
        "format_version": contents.version or VERSIONS[contents.kind],
        "crc32": {key: _checksum(array) for key, array in tensors.items()},
        _SEAL_KEY: _BLANK_SEAL,
    }
    try:
        return tensors, {KEY: json.dumps(header, sort_keys=True, allow_nan=False)}
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name}: cannot save metadata that JSON cannot hold ({error})") from error


def write(path: PathLike, contents: Contents) -> None:
    tensors, metadata = _prepared(path, contents)
    with atomic_path(path) as partial:
        try:
            safetensors.numpy.save_file(tensors, partial, metadata)
        except SafetensorError as error:
            raise OSError(errno.EIO, str(error)) from error
        with partial.open("rb+") as file:
            _seal(file)


def to_bytes(contents: Contents) -> bytes:
    """What `write` would put in a file."""
    file = io.BytesIO(safetensors.numpy.save(*_prepared(IN_MEMORY, contents)))
    _seal(file)
    return file.getvalue()


def pack_strings(strings: Sequence[str]) -> Array:
    return np.frombuffer(b"".join(text.encode("utf-8", "surrogatepass") + _SEPARATOR for text in strings), np.uint8)


def pack_rows(name: str, rows: Rows) -> dict[str, Array]:
    if isinstance(rows, DenseRows):
        return {name: rows.values}
    shape = np.array(rows.shape, np.int64)
    return {
        f"{name}.data": rows.values,
        f"{name}.indices": rows.csr.indices,
        f"{name}.indptr": rows.csr.indptr,
        f"{name}.shape": shape,
    }


@dataclass(frozen=True)
class Container:
    """A file's contents. Everything is handed out through a check, so no later code meets a malformed array."""

    name: str
    description: dict[str, Any]
    tensors: dict[str, Array]

    @property
    def kind(self) -> str:
        return str(self.description["kind"])

    def damaged(self, cause: str) -> InputError:
        return InputError(f"{self.name}: the file is damaged ({cause})")

    def field(self, key: str, expected: type[Value]) -> Value:
        if not isinstance(value := self.description.get(key), expected):
            raise self.damaged(f"its {key!r} is missing or malformed")
        return value

    def array(self, name: str, dtype: Any, *shape: int | None) -> Array:
        """A finite tensor of that type and shape; None stands for any length."""
        array = self.tensors.get(name)
        if array is None or array.dtype != dtype or array.ndim != len(shape):
            raise self.damaged(f"the tensor {name!r} is missing or of the wrong type")
        if any(wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)):
            raise self.damaged(f"the tensor {name!r} has the wrong shape")
        if array.dtype.kind == "f" and array.size and not np.isfinite([array.min(), array.max()]).all():
            raise self.damaged(f"the tensor {name!r} holds a value that is not finite")
        return array

    def strings(self, name: str) -> list[str]:
        """One or more distinct strings."""
        try:
            parts = self.array(name, np.uint8, None).tobytes().split(_SEPARATOR)[:-1]
            strings = [part.decode("utf-8", "surrogatepass") for part in parts]
        except UnicodeDecodeError as error:
            raise self.damaged(f"its {name} are not UTF-8") from error
        if not strings or len(set(strings)) < len(strings):
            raise self.damaged(f"its {name} are missing or repeated")
        return strings

    def rows(self, name: str, count: int) -> Rows:
        if name in self.tensors:
            dense = DenseRows(self.array(name, np.float32, count, None))
            if dense.shape[1] == 0:
                raise self.damaged(f"{name!r} has no dimensions")
            return dense
        dim = int(self.array(f"{name}.shape", np.int64, 2)[1])
        values = self.array(f"{name}.data", np.float32, None)
        indices = self.array(f"{name}.indices", SparseRows.index_type(dim), len(values))
        indptr = self.array(f"{name}.indptr", np.int64, count + 1)
        if not 0 < dim <= MAX_DIM or indptr[0] != 0 or indptr[-1] != len(values) or (indptr[1:] < indptr[:-1]).any():
            raise self.damaged(f"the rows of {name!r} are out of order")
        starts_row = np.zeros(len(values) + 1, bool)
        starts_row[indptr] = True
        if (indices >= dim).any() or ((indices[1:] <= indices[:-1]) & ~starts_row[1:-1]).any() or not values.all():
            raise self.damaged(f"the entries of {name!r} are out of order or out of range")
        return SparseRows(Csr(indptr, indices, values), dim)


@contextmanager
def _on_disk(stream: Stream) -> Iterator[Path]:
    if not stream.layers and os.path.isfile(stream.name):
        yield Path(stream.name)
        return
    with ExitStack() as stack:
        with blaming_tmpdir():
            path = stack.enter_context(working_folder(Path(tempfile.gettempdir()), 0o700)) / "model"
            with path.open("wb") as file:
                shutil.copyfileobj(stream, file)
        yield path


def _description(name: str, raw_header: bytes, kinds: Sequence[str]) -> dict[str, Any]:
    """What the header says of a file, which must be of one of `kinds`."""
    description = json.loads((json.loads(raw_header[8:]).get("__metadata__") or {}).get(KEY, "null"))
    seal = _SEAL.search(raw_header)
    lacks_seal = not seal and isinstance(description, dict) and _SEAL_KEY in description
    if lacks_seal or (seal and seal[1] != _seal_digits(seal)):
        raise InputError(f"{name}: the file is damaged (its header's checksum does not match)")
    if not isinstance(description, dict):
        raise InputError(f"{name}: a safetensors file that sparsewords did not write")
    kind = description.get("kind")
    version = description.get("format_version")
    if not isinstance(kind, str) or not isinstance(version, int) or version < 1:
        raise InputError(f"{name}: the file is damaged (it has no kind or format version)")
    if version > VERSIONS.get(kind, 0):
        raise InputError(
            f"{name}: {kind!r} format version {version} comes from a newer sparsewords; upgrade to open it"
        )
    if kind not in kinds:
        raise InputError(f"{name}: this is a {kind} file, not a {kinds[0]} file")
    return description


@contextmanager
def _naming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (SafetensorError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name}: the file is truncated or damaged ({error})") from error


def _verified(file: Container, unread: str | None = None) -> Container:
    checksums = {key: value for key, value in file.field("crc32", dict).items() if key != unread}
    if checksums != {key: _checksum(array) for key, array in file.tensors.items() if key != unread}:
        raise file.damaged("a checksum does not match")
    return file


def read(stream: Stream, *kinds: str, mapped: str | None = None) -> Container:
    """Open a file that must be of one of `kinds`. The int32 tensor named `mapped` is neither read nor checked."""
    name = stream.name
    wanted = f"a sparsewords {kinds[0]} file"
    if not is_container(stream.head):
        raise InputError(f"{name}: {refusal(kind_of(stream.head) or 'something else', wanted)}")
    with _on_disk(stream) as path, _naming_damage(name), safe_open(path, "np") as file, path.open("rb") as raw:
        header = _raw_header(raw)
        description = _description(name, header, kinds)
        if not mapped:
            require_memory(2 * path.stat().st_size, f"{name}: loading it", "use a larger machine")
        tensors = {key: file.get_tensor(key) for key in file.keys() if key != mapped}  # noqa: SIM118
        if mapped:  # safetensors copies what it reads, so the tensor's place is taken from the header.
            [length] = file.get_slice(mapped).get_shape()
            start = len(header) + json.loads(header[8:])[mapped]["data_offsets"][0]
            tensors[mapped] = np.asarray(np.memmap(path, np.int32, "r", start, length))
    return _verified(Container(name, description, tensors), mapped)


def from_bytes(data: bytes, kind: str) -> Container:
    with _naming_damage(IN_MEMORY):
        tensors = safetensors.numpy.load(data)
        description = _description(IN_MEMORY, _raw_header(io.BytesIO(data)), [kind])
    return _verified(Container(IN_MEMORY, description, tensors))


def load(path: PathLike, *kinds: str) -> Container:
    """`read` the file at a path."""
    with one_stream(path) as stream:
        return read(stream, *kinds)


class NativeModel:
    """A model that pickles as its native file, with its metadata beside that. A copy need not go through a file."""

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = memo[id(self)] = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin
