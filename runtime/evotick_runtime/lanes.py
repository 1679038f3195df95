"""Eight doubles that kernels treat as one number, compiled to the processor's vector instructions.

numba vectorises only simple loops, and silently gives up on indirect indexing. With `Lanes` the
kernel reads like scalar code and is always vectorised. Each lane's arithmetic is its own, so a
result never depends on which lane computed it. These functions exist only inside kernels.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from evotick_runtime.arrays import Floats

WIDTH = 8
Lanes = Any
"""In annotations: eight doubles, or eight flags."""

_DOUBLES = ir.VectorType(ir.DoubleType(), WIDTH)
_FUSABLE = ("contract",)


def lane_rows(*shape: int) -> Floats:
    """Zeros of shape `(*shape, WIDTH)`, with each row in one cache line."""
    size = int(np.prod(shape)) * WIDTH
    spare = np.zeros(size + WIDTH)
    start = -spare.ctypes.data // spare.itemsize % WIDTH
    return spare[start : start + size].reshape(*shape, WIDTH)


def blocks_for(count: int) -> int:
    return -(-count // WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Lanes{bits}")


_NUMBERS, _FLAGS = _LanesType(64), _LanesType(1)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: _LanesType) -> None:
        vector = _DOUBLES if lanes_type.bits == 64 else ir.VectorType(ir.IntType(1), WIDTH)
        super().__init__(manager, lanes_type, vector)


def _as_vector(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if isinstance(value_type, _LanesType):
        return value
    scalar = context.cast(builder, value, value_type, types.float64)
    first = builder.insert_element(_DOUBLES(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _define(function: Any, arity: int, result: Any, emit: Callable[..., Any]) -> None:
    """Teach numba `function` on lanes. Plain numbers among its arguments fill every lane."""

    def typed(*arguments: Any) -> Any:
        wanted = function is spread or any(isinstance(each, _LanesType) for each in arguments)
        return result if wanted else None

    typers = [lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c)]
    type_callable(function)(lambda _context: typers[arity - 1])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    for kinds in np.ndindex((2,) * arity):
        if any(kinds) or function is spread:
            lower_builtin(function, *(_LanesType if kind else types.Number for kind in kinds))(lower)


def _llvm(name: str) -> Callable[[Any, Any], Any]:
    def call(builder: Any, value: Any) -> Any:
        signature = ir.FunctionType(_DOUBLES, [_DOUBLES])
        function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, [value])

    return call


def spread(value: float) -> Lanes:
    """The same number in every lane."""


def sqrt(value: Lanes) -> Lanes: ...


def magnitude(value: Lanes) -> Lanes: ...


def rounded(value: Lanes) -> Lanes:
    """The nearest whole number; halves go to the even one."""


def larger(a: Lanes, b: Lanes) -> Lanes:
    """`a` where it is the larger, otherwise `b`; so `b` wherever `a` is NaN."""


def smaller(a: Lanes, b: Lanes) -> Lanes:
    """`a` where it is the smaller, otherwise `b`; so `b` wherever `a` is NaN."""


def where(flags: Lanes, yes: Lanes, no: Lanes) -> Lanes: ...


def any_lane(flags: Lanes) -> Any: ...


def first_lane(value: Lanes) -> Any: ...


def lane_sum(value: Lanes) -> Any: ...


def load(rows: Any, row: Any) -> Lanes:
    """The `row`th `WIDTH` values of a contiguous 2-D array of doubles or bytes. The row is not checked."""


def store(rows: Floats, row: Any, value: Lanes) -> None: ...


def _define_operators() -> None:
    for plain, in_place, name in [
        (operator.add, operator.iadd, "fadd"),
        (operator.sub, operator.isub, "fsub"),
        (operator.mul, operator.imul, "fmul"),
        (operator.truediv, operator.itruediv, "fdiv"),
    ]:
        for each in (plain, in_place):
            _define(each, 2, _NUMBERS, lambda b, x, y, name=name: getattr(b, name)(x, y, flags=_FUSABLE))
    for compare, sign in [(operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")]:
        _define(compare, 2, _FLAGS, lambda b, x, y, sign=sign: b.fcmp_ordered(sign, x, y))
    _define(operator.and_, 2, _FLAGS, lambda b, x, y: b.and_(x, y))
    _define(operator.or_, 2, _FLAGS, lambda b, x, y: b.or_(x, y))
    _define(operator.invert, 1, _FLAGS, lambda b, x: b.xor(x, x.type([1] * WIDTH)))
    _define(operator.neg, 1, _NUMBERS, lambda b, x: b.fneg(x))


def _sum_by_halves(builder: Any, value: Any) -> Any:
    for half in (4, 2, 1):
        swapped = ir.VectorType(ir.IntType(32), WIDTH)([lane ^ half for lane in range(WIDTH)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, swapped))
    return builder.extract_element(value, ir.IntType(32)(0))


def _define_functions() -> None:
    packed = ir.IntType(WIDTH)
    _define(spread, 1, _NUMBERS, lambda _b, x: x)
    _define(sqrt, 1, _NUMBERS, _llvm("sqrt"))
    _define(rounded, 1, _NUMBERS, _llvm("rint"))
    _define(magnitude, 1, _NUMBERS, _llvm("fabs"))
    _define(larger, 2, _NUMBERS, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
    _define(smaller, 2, _NUMBERS, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
    _define(where, 3, _NUMBERS, lambda b, flags, x, y: b.select(flags, x, y))
    _define(any_lane, 1, types.boolean, lambda b, x: b.icmp_unsigned("!=", b.bitcast(x, packed), packed(0)))
    _define(lane_sum, 1, types.float64, _sum_by_halves)
    _define(first_lane, 1, types.float64, lambda b, x: b.extract_element(x, ir.IntType(32)(0)))


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    row_type = ir.VectorType(context.get_data_type(signature.args[0].dtype), WIDTH)
    offset = builder.mul(row, row.type(WIDTH))
    return builder.bitcast(builder.gep(data, [offset], inbounds=True), row_type.as_pointer())


def _define_memory_access() -> None:
    rows_type = types.float64[:, ::1]
    loadable = (rows_type, types.uint8[:, ::1])
    type_callable(load)(lambda _context: lambda rows, row: _NUMBERS if rows in loadable else None)
    type_callable(store)(lambda _context: lambda rows, row, value: types.none if rows == rows_type else None)

    def lower_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.load(_row_pointer(context, builder, signature, values), align=1)
        return row if signature.args[0] == rows_type else builder.uitofp(row, _DOUBLES)

    def lower_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_vector(context, builder, values[2], signature.args[2])
        builder.store(value, _row_pointer(context, builder, signature, values), align=8)
        return context.get_dummy_value()

    lower_builtin(load, types.Array, types.Integer)(lower_load)
    lower_builtin(store, types.Array, types.Integer, types.Any)(lower_store)


_define_operators()
_define_functions()
_define_memory_access()
