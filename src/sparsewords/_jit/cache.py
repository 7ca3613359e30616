"""Numba's cache of machine code, made safe against damaged files and a full disk."""

import logging
import pickle
import zlib
from contextlib import suppress
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

_log = logging.getLogger(__name__)


class _Checksummed(CompileResultCacheImpl):  # type: ignore[misc]
    """Cached machine code needs a checksum: if damaged, it raises no exception, but crashes or gives wrong numbers."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, entry: tuple[int, bytes]) -> Any:
        checksum, data = entry
        if zlib.crc32(data) != checksum:
            raise ValueError("the checksum differs")
        return super().rebuild(context, pickle.loads(data))


class KernelCache(FunctionCache):  # type: ignore[misc]
    """An entry that cannot be read or written costs a compilation, and never the run."""

    _impl_class = _Checksummed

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
