"""`SimdVector`: a numba type for `LANE_COUNT` float32 values in SIMD registers.

numba auto-vectorises long, simple loops. The loops over kriging systems and network layers are
too short for that, so their kernels process `LANE_COUNT` of them at once. `+ - * /`, `max` and
`math.sqrt` apply per lane, and scalars are broadcast to all lanes.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import lower_cast, models, overload, register_model
from numba.np.arrayobj import populate_array

LANE_COUNT = 16
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)
_FASTMATH_FLAGS = ("contract",)  # no reassociation, so results do not depend on the lane

SimdVector = Any  # in annotations; the values exist only inside kernels
intrinsic: Callable[[Any], Any] = extending.intrinsic


class _SimdVectorType(types.Type):
    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Number) else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Number) else None


_SIMD_VECTOR = _SimdVectorType("SimdVector")
register_model(_SimdVectorType)(
    lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _LLVM_VECTOR)
)


@lower_cast(types.Number, _SimdVectorType)
def _broadcast_scalar(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    value = context.cast(builder, value, source, types.float32)
    first_lane = builder.insert_element(_LLVM_VECTOR(None), value, cgutils.int32_t(0))
    return builder.shuffle_vector(
        first_lane, first_lane, ir.VectorType(cgutils.int32_t, LANE_COUNT)(None)
    )


def _is_contiguous_float32(array: Any) -> bool:
    return (array.dtype, array.layout) == (types.float32, "C")


@intrinsic
def view_as_vectors(_: Any, array: Any) -> Any:
    """View an array as an array of `SimdVector` with one dimension fewer.

    Parameters
    ----------
    array
        C-contiguous float32 array. Its last axis must have length `LANE_COUNT`.
    """
    view_type = types.Array(_SIMD_VECTOR, array.ndim - 1, "C", aligned=False)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(view_type)(context, builder)
        shape, strides = (
            cgutils.unpack_tuple(builder, sizes)[:-1] for sizes in (source.shape, source.strides)
        )
        data = builder.bitcast(source.data, _LLVM_VECTOR.as_pointer())
        populate_array(view, data, shape, strides, 4 * LANE_COUNT, source.meminfo)
        context.nrt.incref(builder, view_type, view._getvalue())
        return view._getvalue()

    return (view_type(array), generate_code) if _is_contiguous_float32(array) else None


def _get_vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _LLVM_VECTOR.as_pointer())


@intrinsic
def load_vector(_: Any, array: Any, start: Any) -> Any:
    """Load `LANE_COUNT` consecutive elements as a `SimdVector`.

    Parameters
    ----------
    array
        C-contiguous float32 array.
    start
        Flat index of the first element. Bounds are not checked.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, signature, arguments), align=4)

    return (
        (_SIMD_VECTOR(array, types.intp), generate_code) if _is_contiguous_float32(array) else None
    )


@intrinsic
def store_vector(_: Any, array: Any, start: Any, value: Any) -> Any:
    """Store a `SimdVector` in `LANE_COUNT` consecutive elements.

    Parameters
    ----------
    array
        C-contiguous float32 array.
    start
        Flat index of the first element. Bounds are not checked.
    value
        Vector to store.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(
            arguments[2], _get_vector_pointer(context, builder, signature, arguments), align=4
        )

    return (
        (types.void(array, types.intp, _SIMD_VECTOR), generate_code)
        if _is_contiguous_float32(array)
        else None
    )


def _register_binary_operator(instruction: Callable[[Any, Any, Any], Any], *functions: Any) -> None:
    """Overload each of `functions` for `SimdVector` operands with an LLVM `instruction`."""

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _SIMD_VECTOR(
            _SIMD_VECTOR, _SIMD_VECTOR
        ), lambda context, builder, _, operands: instruction(builder, *operands)

    for function in functions:
        overload(function)(
            lambda a, b: (lambda a, b: apply(a, b)) if _SIMD_VECTOR in (a, b) else None
        )


_register_binary_operator(
    lambda builder, a, b: builder.fadd(a, b, flags=_FASTMATH_FLAGS), operator.add, operator.iadd
)
_register_binary_operator(
    lambda builder, a, b: builder.fsub(a, b, flags=_FASTMATH_FLAGS), operator.sub, operator.isub
)
_register_binary_operator(
    lambda builder, a, b: builder.fmul(a, b, flags=_FASTMATH_FLAGS), operator.mul, operator.imul
)
_register_binary_operator(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_register_binary_operator(
    lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), max
)


def _build_unary_intrinsic(llvm_name: str, result_type: Any) -> Any:
    """Wrap the LLVM intrinsic `llvm_name` as a function of one `SimdVector`."""

    @intrinsic
    def apply(_: Any, a: Any) -> Any:
        def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            function_type = ir.FunctionType(context.get_value_type(result_type), [_LLVM_VECTOR])
            function = cgutils.get_or_insert_function(
                builder.module, function_type, f"{llvm_name}.v{LANE_COUNT}f32"
            )
            return builder.call(function, arguments, fastmath=("nnan", "nsz") * (result_type != a))

        return result_type(_SIMD_VECTOR), generate_code

    return apply


# Minimum over the lanes, none of which may be NaN.
reduce_minimum = _build_unary_intrinsic("llvm.vector.reduce.fmin", types.float32)
_sqrt = _build_unary_intrinsic("llvm.sqrt", _SIMD_VECTOR)
overload(math.sqrt)(lambda a: (lambda a: _sqrt(a)) if a == _SIMD_VECTOR else None)
