"""Decorators that compile kernels: without the GIL, and cached on disk."""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from sparsewords._core.errors import OptionError
from sparsewords._jit.cache import KernelCache

# The kernels are written with LLVM's vector instructions, which have no form in Python.
if numba.config.DISABLE_JIT:
    raise OptionError("sparsewords cannot do this without Numba's compiler; unset NUMBA_DISABLE_JIT")

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast arithmetic, except for the flags that assume finite values: divergence has to stay visible.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}


def piece(function: Function) -> Function:
    """Compile a part of a kernel.

    A piece cannot allocate. In return it does no reference counting, which would make every
    shared array's count a cache line that all cores fight over.
    """
    return cast(Function, numba.njit(function, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code for the next process."""
    # Numba names a cache entry after the function and watches only that function's own file. With a digest
    # of its neighbours and of this package in the name, an edit to a piece in another file is seen too.
    folder = Path(inspect.getfile(function)).parent
    function.__qualname__ += "_" + _digest(folder) + _digest(Path(__file__).parent)
    compiled = numba.njit(function, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        compiled._cache = KernelCache(function)  # This is what enable_caching() does, with Numba's own class.  # noqa: SLF001
    except RuntimeError:
        logging.getLogger(__name__).info("no writable cache folder (set NUMBA_CACHE_DIR): compiling in each process")
    return cast(Function, compiled)


@functools.cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:6]
