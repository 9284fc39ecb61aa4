"""Sixteen float32 numbers as one value, for numba kernels.

A folded light curve is often only a few dozen bins long. LLVM's own vectoriser spends most of so
short a loop on its scalar remainder and cannot keep sums in registers, so the fold says what it
means. LLVM maps these operations onto whatever vector width the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
_FAST = ("fast",)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes()


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    fields = context.make_array(kind)(context, builder, array)
    if config.BOUNDSCHECK:
        for index in (start, builder.add(start, start.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, fields.nitems)
    return builder.bitcast(builder.gep(fields.data, [start]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """array[start : start + LANES]"""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return _lanes(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    """array[start : start + LANES] = values"""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, _lanes), build


@intrinsic
def fill(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return _lanes(types.float32), build


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b, flags=_FAST), a, b)


@intrinsic
def largest(_: Any, values: Any) -> Any:
    """The largest of the lanes."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector, width = args[0], LANES
        while width := width // 2:
            halves = (list(range(start, start + width)) for start in (0, width))
            picks = (ir.VectorType(_INDEX, width)(half) for half in halves)
            vector = _larger(builder, *[builder.shuffle_vector(vector, vector, p) for p in picks])
        return builder.extract_element(vector, _INDEX(0))

    return types.float32(_lanes), build


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    def typed(_: Any, a: Any, b: Any) -> Any:
        return _lanes(_lanes, _lanes), lambda context, builder, _, args: operation(builder, *args)

    return intrinsic(typed)


add = _lane_by_lane(lambda builder, a, b: builder.fadd(a, b, flags=("contract",)))
subtract = _lane_by_lane(lambda builder, a, b: builder.fsub(a, b, flags=("contract",)))
multiply = _lane_by_lane(lambda builder, a, b: builder.fmul(a, b, flags=("contract",)))
divide = _lane_by_lane(lambda builder, a, b: builder.fdiv(a, b))
maximum = _lane_by_lane(_larger)
