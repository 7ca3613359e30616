"""Decorators that compile kernels: without the GIL, and cached on disk."""

import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from sparsewords._core.errors import OptionError
from sparsewords._jit.cache import BareKernelCache, KernelCache

# The kernels are written with LLVM's vector instructions, which have no form in Python.
if numba.config.DISABLE_JIT:
    raise OptionError("sparsewords cannot do this without Numba's compiler; unset NUMBA_DISABLE_JIT")

whole = cast(Callable[[Any], int], np.intp)
"""`whole(x)` is `int(x)` with 64 bits. Numba compiles a piece anew for a literal, or for an integer of another size."""

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast arithmetic, except for the flags that assume finite values: divergence has to stay visible.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc", "nsz", "arcp"}}
# A piece is written out in its caller. Numba's rewrites, which are mainly for array expressions, would only cost time.
# Without them, a record's field must be written as `entry.count`, and not as `entry["count"]`.
_PIECE_OPTIONS = {
    "_nrt": False,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,
    "no_rewrites": True,
}


class _UnfinishedCode(JITCodeLibrary):  # type: ignore[misc]
    """A piece runs only inside a kernel, so it is optimised and turned into machine code there, and not also alone."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # This makes the copy that kernels take.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM makes no machine code for such a function.
        super()._finalize_final_module()


class _PieceCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _UnfinishedCode(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def piece(function: Function) -> Function:
    """Compile a part of a kernel.

    A piece cannot allocate. In return it does no reference counting, which would make every
    shared array's count a cache line that all cores fight over.
    """
    return cast(Function, numba.njit(function, pipeline_class=_PieceCompiler, **_PIECE_OPTIONS, **_OPTIONS))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the machine code for the next process."""
    return _cached(function, KernelCache, counts_references=True)


def bare_kernel(function: Function) -> Function:
    """Compile a kernel that, like a piece, cannot allocate. It is quicker to compile and to load."""
    return _cached(function, BareKernelCache, counts_references=False)


def _cached(function: Function, cache: type[KernelCache], counts_references: bool) -> Function:
    # Numba names a cache entry after the function and watches only that function's own file. With a digest
    # of its neighbours and of this package in the name, an edit to a piece in another file is seen too.
    folder = Path(inspect.getfile(function)).parent
    pieces = [cell.cell_contents.__name__ for cell in function.__closure__ or ()]  # A closure may hold only pieces.
    function.__qualname__ = "_".join([function.__name__, *pieces, _digest(folder) + _digest(Path(__file__).parent)])
    compiled = numba.njit(function, _nrt=counts_references, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        compiled._cache = cache(function)  # This is what enable_caching() does, with Numba's own class.  # noqa: SLF001
    except RuntimeError:
        logging.getLogger(__name__).info("no writable cache folder (set NUMBA_CACHE_DIR): compiling in each process")
    return cast(Function, compiled)


@functools.cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:6]
