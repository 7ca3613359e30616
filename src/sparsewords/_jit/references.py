"""Named tuples that pass from piece to piece as one pointer.

Numba passes a tuple as all of its numbers, and an array alone is seven or more of those. With a few tuples of arrays,
a call has hundreds of arguments, which are slow to compile and slow to pass.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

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
