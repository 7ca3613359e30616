"""Numba's cache of machine code, made safe against damaged files and a full disk."""

import logging
import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_log = logging.getLogger(__name__)


class _CheckedFiles:
    """Machine code that is damaged, or is another entry's, raises no exception, but crashes or gives wrong numbers.

    So an entry carries a checksum and its own key. An index can point to another's file if a write failed halfway.
    """

    def __init__(self, files: Any) -> None:
        self._files = files

    def save(self, key: Any, entry: Any) -> None:
        data = dumps((key, entry))
        self._files.save(key, (zlib.crc32(data), data))

    def load(self, key: Any) -> Any:
        if (saved := self._files.load(key)) is None:
            return None
        checksum, data = saved
        if zlib.crc32(data) != checksum:
            raise ValueError("the checksum differs")
        own_key, entry = pickle.loads(data)
        return entry if own_key == key else None

    def flush(self) -> None:
        self._files.flush()


class KernelCache(FunctionCache):  # type: ignore[misc]
    """An entry that cannot be read or written costs a compilation, and never the run."""

    _cache_file: Any

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = _CheckedFiles(self._cache_file)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """A kernel's name stands for its code. Numba's own key would differ in each process for a closure of pieces."""
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._read(signature, context)
        except Exception as error:  # A damaged pickle can raise anything.
            _log.info("compiling again, as the cache in %s is damaged: %r", self.cache_path, error)
            # Saving reads the index first, so a damaged one has to be emptied.
            with suppress(OSError):
                self.flush()
            return None

    def _read(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:
            _log.info("cannot write to the cache in %s: %r", self.cache_path, error)


class BareKernelCache(KernelCache):
    """Code that cannot allocate needs nothing of Numba's to run, so the compiler is not set up for it.

    That would import SciPy and much else, which takes half a second and 40 MB.
    """

    def _read(self, signature: Any, context: Any) -> Any:
        return self._load_overload(signature, context)
