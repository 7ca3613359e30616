"""Compiling kernels: without the GIL, and cached on disk. Only this module leans on Numba's internals."""

import functools
import hashlib
import inspect
import logging
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.serialize import dumps
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

from sparsewords._core.errors import OptionError

# --- Numba's cache of machine code, made safe against damaged files and a full disk.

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


# --- The decorators.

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
    # Numba names a cache entry after the function and watches only that function's own file. A kernel's pieces lie in
    # that file, in this package, or beside it in a folder named `kernels`, so a digest of those goes into the name.
    source = Path(inspect.getfile(function))
    place = source.parent if source.parent.name == "kernels" else source
    pieces = [cell.cell_contents.__name__ for cell in function.__closure__ or ()]  # A closure may hold only pieces.
    function.__qualname__ = "_".join([function.__name__, *pieces, _digest(place) + _digest(Path(__file__).parent)])
    compiled = numba.njit(function, _nrt=counts_references, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        compiled._cache = cache(function)  # This is what enable_caching() does, with Numba's own class.  # noqa: SLF001
    except RuntimeError:
        logging.getLogger(__name__).info("no writable cache folder (set NUMBA_CACHE_DIR): compiling in each process")
    return cast(Function, compiled)


@functools.cache
def _digest(place: Path) -> str:
    """Of a source file, or of all those in a folder."""
    sources = sorted(place.glob("*.py")) if place.is_dir() else [place]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:6]


# --- Named tuples that pass from piece to piece as one pointer.
#
# Numba passes a tuple as all of its numbers, and an array alone is seven or more of those. With a few tuples of arrays,
# a call has hundreds of arguments, which are slow to compile and slow to pass.

Fields = TypeVar("Fields")


class _ReferenceType(types.Type):  # type: ignore[misc]
    def __init__(self, fields: Any) -> None:
        self.fields = fields
        super().__init__(name=f"Reference({fields.name})")


class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, reference: _ReferenceType) -> None:
        super().__init__(manager, reference, manager.lookup(reference.fields).get_value_type().as_pointer())


class _FieldTypes(AttributeTemplate):  # type: ignore[misc]
    key = _ReferenceType

    def generic_resolve(self, reference: _ReferenceType, name: str) -> Any:
        return dict(zip(reference.fields.fields, reference.fields, strict=True)).get(name)


def _load_field(context: Any, builder: Any, reference: _ReferenceType, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, reference.fields.fields.index(name)))


def _type_by_reference(typing_context: Any, fields: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once_value(builder, values[0])

    return _ReferenceType(fields)(fields), emit


register_model(_ReferenceType)(_ReferenceModel)
infer_getattr(_FieldTypes)
lower_getattr_generic(_ReferenceType)(_load_field)

by_reference: Callable[[Fields], Fields] = intrinsic(_type_by_reference)
"""`by_reference(named_tuple)` has the same fields, while the calling function runs. It counts no references."""
