"""Sixty-four numbers, or half as many, that compiled code handles as one value.

numba vectorises loops over arrays, but keeps every partial sum in memory. These stay in the
processor's registers, on whatever vector instructions it has. Nothing here checks bounds.
After changing this file, touch its callers: numba's cache sees only their own files.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 64

_INT32, _BYTES = ir.IntType(32), ir.IntType(8).as_pointer()


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))  # type: ignore[no-untyped-call]


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    operation: Callable[..., Any] = intrinsic(define)
    return operation


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any, count: int = LANES) -> Any:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [at])
    return builder.bitcast(first, context.get_value_type(Lanes(kind.dtype, count)).as_pointer())


@_operation
def load(_: Any, array: Any, at: Any) -> Any:
    """From a contiguous array, `at` elements in. int8 widens to int16, which has room for sums."""
    return _loading(array, LANES)


@_operation
def load_half(_: Any, array: Any, at: Any) -> Any:
    return _loading(array, LANES // 2)


def _loading(array: Any, count: int) -> Any:
    lanes = Lanes(types.int16 if array.dtype == types.int8 else array.dtype, count)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = _address(context, builder, array, values[0], values[1], count)
        loaded = builder.load(address, align=1)
        return builder.sext(loaded, context.get_value_type(lanes))

    return lanes(array, types.intp), emit


@_operation
def store(_: Any, array: Any, at: Any, lanes: Lanes) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = _address(context, builder, array, values[0], values[1], lanes.count)
        builder.store(values[2], address, align=1)

    return types.void(array, types.intp, Lanes(array.dtype, lanes.count)), emit


@_operation
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Starts to bring what `load` will read into the cache."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), _BYTES)
        for_reading, keep_close, is_data = map(_INT32, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        builder.call(function, [address, for_reading, keep_close, is_data])

    return types.void(array, types.intp), emit


@_operation
def add(_: Any, left: Lanes, right: Lanes) -> Any:
    """Of integers."""
    return left(left, left), lambda _, builder, __, values: builder.add(*values)


@_operation
def maximum(_: Any, left: Lanes, right: Lanes) -> Any:
    """Of integers."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *values), *values)

    return left(left, left), emit


@_operation
def add_scaled(_: Any, sums: Lanes, lanes: Lanes, factor: Any) -> Any:
    """`sums + lanes * factor`, of floats. Never fused, so that every processor rounds alike."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        factors = _repeated(builder, values[2], sums.count)
        return builder.fadd(values[0], builder.fmul(values[1], factors))

    return sums(sums, sums, sums.dtype), emit


@_operation
def total(_: Any, lanes: Lanes) -> Any:
    """Of floats, half upon half, so that every processor rounds alike."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        sums = values[0]
        while half := sums.type.count // 2:
            halves = range(half), range(half, 2 * half)
            sums = builder.fadd(*(_picked(builder, sums, each) for each in halves))
        return builder.extract_element(sums, _INT32(0))

    return lanes.dtype(lanes), emit


@_operation
def add_pairs(_: Any, sums: Lanes, array: Any, at: Any, pair: Any) -> Any:
    """To each int32 sum, its two int16s in `array` times the two that `pair` holds.

    Processors do this in one instruction, for which LLVM knows this pattern.
    """
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(
            _address(context, builder, array, *values[1:3]), narrow.as_pointer()
        )
        both = (
            builder.load(address, align=1),
            builder.bitcast(_repeated(builder, values[3]), narrow),
        )
        products = builder.mul(*(builder.sext(each, wide) for each in both))
        halves = [_picked(builder, products, range(half, 2 * LANES, 2)) for half in (0, 1)]
        return builder.add(values[0], builder.add(*halves))

    return sums(sums, array, types.intp, types.int32), emit


@_operation
def larger(_: Any, left: Any, right: Any) -> Any:
    """Of two single floats. A loop that keeps the largest is vectorised, as with `max` it isn't."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType()] * 2)
        function = builder.module.declare_intrinsic("llvm.maxnum", [ir.FloatType()], kind)
        return builder.call(function, values, fastmath=["fast"])

    return types.float32(types.float32, types.float32), emit


def _repeated(builder: Any, number: Any, count: int = LANES) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, count), None)
    return _picked(builder, builder.insert_element(empty, number, _INT32(0)), [0] * count)


def _picked(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(places)), list(places))
    return builder.shuffle_vector(vector, vector, mask)
