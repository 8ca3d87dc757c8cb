"""A row of float32 values that a kernel treats as one number.

The compiler vectorises long loops by itself, but keeps nothing in registers from one loop to the next, and
leaves a row of a small window alone. LLVM maps these values to whatever vector registers the processor has.
They add, subtract, multiply and divide, with each other or with a plain number.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
WIDE = 64  # several registers, so that a chain of sums need not wait for itself

_INDEX = ir.IntType(32)
_FLAGS = ("reassoc", "contract", "nsz")


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"terrazzo.lanes{width}")

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.width)


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


register_model(_Lanes)(_LanesModel)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: _Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), lanes.vector.as_pointer())


def _as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each plain number put in every lane."""
    lanes, vectors = signature.return_type, []
    for kind, value in zip(signature.args, arguments, strict=True):
        if kind != lanes:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(lanes.vector(ir.Undefined), number, _INDEX(0))
            value = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, lanes.width)(None))
        vectors.append(value)
    return vectors


def _makers(width: int) -> tuple[Any, Any]:
    lanes = _Lanes(width)

    def load(typing: Any, array: Any, index: Any) -> Any:
        """The lanes that start at a flat index of a C-ordered float32 array. Nothing checks the bounds."""

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, lanes), align=4)

        return lanes(array, types.intp), emit

    def splat(typing: Any, value: Any) -> Any:
        """One number in every lane."""
        return lanes(types.float32), lambda *call: _as_vectors(*call)[0]

    return intrinsic(load), intrinsic(splat)


def _store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, value), align=4)

    return types.void(array, types.intp, value), emit


def _if_at_most(typing: Any, values: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then if value <= limit else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = _as_vectors(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered("<=", *vectors[:2]), *vectors[2:])

    return values(values, limit, then, otherwise), emit


def _total(typing: Any, values: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), values.vector])
        name = f"llvm.vector.reduce.fadd.v{values.width}f32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(reduce, [ir.FloatType()(0), arguments[0]], fastmath=_FLAGS)

    return types.float32(values), emit


def _define(symbol: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(
            *_as_vectors(context, builder, signature, arguments), flags=_FLAGS
        )

    def result_type(left: Any, right: Any) -> Any:
        return next((kind for kind in (left, right) if isinstance(kind, _Lanes)), None)

    type_callable(symbol)(lambda context: result_type)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(symbol, *kinds)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
(load, splat), (load_wide, splat_wide) = _makers(LANES), _makers(WIDE)
store, if_at_most, total = map(intrinsic, (_store, _if_at_most, _total))
