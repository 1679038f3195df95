"""A cache line of numbers that kernels treat as one, compiled to the processor's vector instructions.

numba vectorises only simple loops, and silently gives up on indirect indexing. With `Lanes` the
kernel reads like scalar code and is always vectorised. Each lane's arithmetic is its own, so a
result never depends on which lane computed it. Each function's NumPy body says what it means. That
body runs in place of the compiled one under `NUMBA_DISABLE_JIT=1`, with bounds checked, for debugging.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from evotick_runtime.arrays import Floats

WIDTH, PIXEL_WIDTH = 8, 16
Lanes = Any
"""In annotations: eight doubles, or sixteen singles for pixels, or as many flags."""

_FUSABLE = ("contract",)
_INDEX = ir.IntType(32)


def lane_rows(*shape: int) -> Floats:
    """Zeros of shape `(*shape, WIDTH)`, with each row in one cache line."""
    size = math.prod(shape) * WIDTH
    spare = np.zeros(size + WIDTH)
    start = -spare.__array_interface__["data"][0] // spare.itemsize % WIDTH
    return spare[start : start + size].reshape(*shape, WIDTH)


def pixel_rows(*shape: int) -> NDArray[np.float32]:
    """The same for singles. The last length is a multiple of `PIXEL_WIDTH`."""
    return lane_rows(math.prod(shape) // PIXEL_WIDTH).view(np.float32).reshape(shape)


def blocks_for(count: int) -> int:
    return -(-count // WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, count: int, of_flags: bool = False) -> None:
        self.count, self.of_flags = count, of_flags
        super().__init__(f"{'Flags' if of_flags else 'Lanes'}{count}")


def _vector(lanes: _LanesType) -> Any:
    number = ir.DoubleType() if lanes.count == WIDTH else ir.FloatType()
    return ir.VectorType(ir.IntType(1) if lanes.of_flags else number, lanes.count)


def _numbers(count: int) -> _LanesType:
    return _LanesType(count)


def _flags(count: int) -> _LanesType:
    return _LanesType(count, of_flags=True)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, _vector(lanes))


def _as_vector(context: Any, builder: Any, count: int, value: Any, value_type: Any) -> Any:
    if isinstance(value_type, _LanesType):
        return value
    scalar = context.cast(builder, value, value_type, types.float64 if count == WIDTH else types.float32)
    first = builder.insert_element(_vector(_numbers(count))(None), scalar, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, count)(None))


def _define(function: Any, arity: int, result: Callable[[int], Any], emit: Callable[..., Any]) -> None:
    """Teach numba `function` on lanes. Plain numbers among its arguments fill every lane."""

    def count_of(arguments: Any) -> int | None:
        counts = {each.count for each in arguments if isinstance(each, _LanesType)}
        return counts.pop() if len(counts) == 1 else _BROADCASTS.get(function)

    def typed(*arguments: Any) -> Any:
        return result(count) if (count := count_of(arguments)) else None

    typers = [lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c)]
    type_callable(function)(lambda _context: typers[arity - 1])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, count = zip(values, signature.args, strict=True), count_of(signature.args) or 0
        return emit(builder, *(_as_vector(context, builder, count, *pair) for pair in pairs))

    for kinds in np.ndindex((2,) * arity):
        if any(kinds) or function in _BROADCASTS:
            lower_builtin(function, *(_LanesType if kind else types.Number for kind in kinds))(lower)


def _llvm(name: str) -> Callable[[Any, Any], Any]:
    def call(builder: Any, value: Any) -> Any:
        full_name = f"llvm.{name}.v{value.type.count}f{512 // value.type.count}"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(value.type, [value.type]), full_name)
        return builder.call(function, [value])

    return call


class _Values(np.ndarray[Any, Any]):
    """Lanes outside compiled code. As with a number, `+=` makes a new one."""

    __iadd__: Any = np.ndarray.__add__
    __isub__: Any = np.ndarray.__sub__
    __imul__: Any = np.ndarray.__mul__
    __itruediv__: Any = np.ndarray.__truediv__


def _row(rows: Any, row: Any) -> Any:
    count = WIDTH if rows.dtype == np.float64 else PIXEL_WIDTH
    return rows.reshape(-1)[int(row) * count : (int(row) + 1) * count].reshape(count)


def broadcast(value: float) -> Lanes:
    """The same number in every lane."""
    return np.full(WIDTH, value, np.float64).view(_Values)


def broadcast_pixels(value: float) -> Lanes:
    return np.full(PIXEL_WIDTH, value, np.float32).view(_Values)


_BROADCASTS = {broadcast: WIDTH, broadcast_pixels: PIXEL_WIDTH}


def sqrt(value: Lanes) -> Lanes:
    return np.sqrt(value)


def absolute(value: Lanes) -> Lanes:
    return np.abs(value)


def rounded(value: Lanes) -> Lanes:
    """The nearest whole number; halves go to the even one."""
    return np.rint(value)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """`a` where it is the larger, otherwise `b`; so `b` wherever `a` is NaN."""
    return where(a > b, a, b)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """`a` where it is the smaller, otherwise `b`; so `b` wherever `a` is NaN."""
    return where(a < b, a, b)


def where(flags: Lanes, yes: Lanes, no: Lanes) -> Lanes:
    return np.asarray(np.where(flags, yes, no)).view(_Values)


def any_lane(flags: Lanes) -> Any:
    return bool(flags.any())


def lane_bits(flags: Lanes) -> Any:
    """The flags as a whole number, with the first lane in its lowest bit."""
    return sum(1 << lane for lane in np.flatnonzero(flags).tolist())


def trailing_zeros(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def first_lane(value: Lanes) -> Any:
    return value[0]


def lane_sum(value: Lanes) -> Any:
    return np.asarray(value).sum()


def load(rows: Any, row: Any) -> Lanes:
    """The `row`th lanes of a contiguous array, whatever its shape. Bytes become singles. The row is not checked."""
    return _row(rows, row).astype(np.result_type(rows.dtype, np.float32)).view(_Values)


def store(rows: Any, row: Any, value: Lanes) -> None:
    _row(rows, row)[:] = value


def prefetch(rows: Any, row: Any) -> None:
    """Start to bring a row into the processor's cache, and do not wait for it."""


def _define_operators() -> None:
    for plain, in_place, name in [
        (operator.add, operator.iadd, "fadd"),
        (operator.sub, operator.isub, "fsub"),
        (operator.mul, operator.imul, "fmul"),
        (operator.truediv, operator.itruediv, "fdiv"),
    ]:
        for each in (plain, in_place):
            _define(each, 2, _numbers, lambda b, x, y, name=name: getattr(b, name)(x, y, flags=_FUSABLE))
    for compare, sign in [(operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")]:
        _define(compare, 2, _flags, lambda b, x, y, sign=sign: b.fcmp_ordered(sign, x, y))
    _define(operator.and_, 2, _flags, lambda b, x, y: b.and_(x, y))
    _define(operator.or_, 2, _flags, lambda b, x, y: b.or_(x, y))
    _define(operator.invert, 1, _flags, lambda b, x: b.xor(x, x.type([1] * x.type.count)))
    _define(operator.neg, 1, _numbers, lambda b, x: b.fneg(x))


def _sum_by_halves(builder: Any, value: Any) -> Any:
    count = value.type.count
    for half in (8, 4, 2, 1)[count == WIDTH :]:
        swapped = ir.VectorType(_INDEX, count)([lane ^ half for lane in range(count)])
        value = builder.fadd(value, builder.shuffle_vector(value, value, swapped))
    return builder.extract_element(value, _INDEX(0))


def _packed(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), ir.IntType(64))


def _define_functions() -> None:
    def one_number(count: int) -> Any:
        return types.float64 if count == WIDTH else types.float32

    for function in _BROADCASTS:
        _define(function, 1, _numbers, lambda _b, x: x)
    _define(sqrt, 1, _numbers, _llvm("sqrt"))
    _define(rounded, 1, _numbers, _llvm("rint"))
    _define(absolute, 1, _numbers, _llvm("fabs"))
    _define(maximum, 2, _numbers, lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))
    _define(minimum, 2, _numbers, lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
    # The fence keeps LLVM from making masked stores of this, which AMD's processors run ten times more slowly.
    _define(where, 3, _numbers, lambda b, flags, x, y: _llvm("arithmetic.fence")(b, b.select(flags, x, y)))
    _define(any_lane, 1, lambda _: types.boolean, lambda b, x: b.icmp_unsigned("!=", _packed(b, x), ir.IntType(64)(0)))
    _define(lane_bits, 1, lambda _: types.int64, _packed)
    type_callable(trailing_zeros)(lambda _context: lambda bits: bits)
    lower_builtin(trailing_zeros, types.Integer)(lambda _c, b, _s, values: b.cttz(values[0], cgutils.false_bit))
    _define(lane_sum, 1, one_number, _sum_by_halves)
    _define(first_lane, 1, one_number, lambda b, x: b.extract_element(x, _INDEX(0)))


def _lanes_in(rows: Any) -> int | None:
    counts = {types.float64: WIDTH, types.float32: PIXEL_WIDTH, types.uint8: PIXEL_WIDTH}
    return counts.get(rows.dtype) if isinstance(rows, types.Array) and rows.layout == "C" else None


def _row_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    row_type = ir.VectorType(context.get_data_type(signature.args[0].dtype), _lanes_in(signature.args[0]))
    row = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(
        builder.gep(data, [builder.mul(row, row.type(row_type.count))], inbounds=True), row_type.as_pointer()
    )


def _define_memory_access() -> None:
    type_callable(load)(lambda _context: lambda rows, row: (count := _lanes_in(rows)) and _numbers(count))
    type_callable(store)(lambda _context: lambda rows, row, value: _lanes_in(rows) and types.none)
    type_callable(prefetch)(lambda _context: lambda rows, row: _lanes_in(rows) and types.none)

    def lower_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.load(_row_pointer(context, builder, signature, values), align=1)
        return builder.uitofp(row, _vector(signature.return_type)) if signature.args[0].dtype == types.uint8 else row

    def lower_store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_vector(context, builder, _lanes_in(signature.args[0]) or 0, values[2], signature.args[2])
        builder.store(value, _row_pointer(context, builder, signature, values), align=1)
        return context.get_dummy_value()

    def lower_prefetch(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = builder.bitcast(_row_pointer(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INDEX, _INDEX, _INDEX])
        to_read_soon = [_INDEX(0), _INDEX(3), _INDEX(1)]
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [pointer, *to_read_soon])
        return context.get_dummy_value()

    lower_builtin(prefetch, types.Array, types.Integer)(lower_prefetch)
    lower_builtin(load, types.Array, types.Integer)(lower_load)
    lower_builtin(store, types.Array, types.Integer, types.Any)(lower_store)


_define_operators()
_define_functions()
_define_memory_access()
