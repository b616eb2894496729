"""Teaches numba a vector type, `Lanes`, and to inline functions that are written on `Vector`s."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from simulations.engines.compiled import vector
from simulations.engines.compiled.vector import DOUBLE, INT32, INT64, Vector, broadcast

LANES = 8
VECTOR = ir.VectorType(DOUBLE, LANES)
POINTER = DOUBLE.as_pointer()
# An activation's routine: it replaces the floats at the first address by φ, and writes φ′ at the second.
ROUTINE = ir.FunctionType(ir.VoidType(), [POINTER, POINTER, INT64])


class Lanes(types.Type):
    """Eight floats, computed with at once."""


lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, VECTOR))


def inlined(function: Callable[..., Any], results: int = 1) -> Any:
    """Let compiled code call `function` on lanes. Floats among its arguments fill every lane."""
    result = lanes if results == 1 else types.UniTuple(lanes, results)

    def typer(a: Any, b: Any = None, c: Any = None) -> Any:
        given = {a, b, c} - {None}
        return result if lanes in given and given <= {lanes, types.float64} else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = function(*(broadcast(builder, a, LANES) if a.type == DOUBLE else Vector(builder, a) for a in arguments))
        return value.value if results == 1 else context.make_tuple(builder, result, [v.value for v in value])

    type_callable(function)(lambda context: typer)
    for pattern in ((Lanes,), (Lanes, types.VarArg(types.Any)), (types.Float, Lanes, types.VarArg(types.Any))):
        lower_builtin(function, *pattern)(lower)
    return function


inlined(operator.add)
inlined(operator.mul)
fma, minimum = inlined(vector.fma), inlined(vector.minimum)


def vector_at(builder: Any, pointer: Any, offset: Any, width: int = LANES) -> Any:
    """A pointer to the vector that starts `offset` floats after `pointer`."""
    return builder.bitcast(builder.gep(pointer, [offset]), ir.VectorType(DOUBLE, width).as_pointer())


def _intrinsic(definition: Callable[..., Any]) -> Any:
    return intrinsic(definition)


def _on_floats(signature: Any, write: Callable[..., Any]) -> Any:
    """An intrinsic on an array's floats. Offsets are flat and unchecked: numba's own would be tested for sign."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        result = write(builder, data, *arguments[1:])
        return None if signature.return_type == types.void else result

    return signature, lower


@_intrinsic
def peek(typing: Any, array: Any, offset: Any) -> Any:
    """The float at a flat offset of an array."""
    return _on_floats(types.float64(array, types.int64), lambda b, data, at: b.load(b.gep(data, [at])))


@_intrinsic
def poke(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write a float at a flat offset of an array."""
    return _on_floats(types.void(array, types.int64, value), lambda b, data, at, x: b.store(x, b.gep(data, [at])))


@_intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    """The lanes that start at a flat offset of an array."""
    return _on_floats(lanes(array, types.int64), lambda b, data, at: b.load(vector_at(b, data, at), align=8))


@_intrinsic
def store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write lanes from a flat offset of an array on."""
    signature = types.void(array, types.int64, lanes)
    return _on_floats(signature, lambda b, data, at, x: b.store(x, vector_at(b, data, at), align=8))


@_intrinsic
def store_all(typing: Any, array: Any, offset: Any, stride: Any, values: Any) -> Any:
    """Write a tuple of lanes, the first at a flat offset and each next one `stride` floats further on."""

    def write(builder: Any, data: Any, at: Any, stride: Any, values: Any) -> None:
        for value in unpack_tuple(builder, values):
            builder.store(value, vector_at(builder, data, at), align=8)
            at = builder.add(at, stride)

    return _on_floats(types.void(array, types.int64, types.int64, values), write)


@_intrinsic
def spread(typing: Any, scalar: Any) -> Any:
    """A float in every lane."""
    return lanes(types.float64), lambda context, builder, signature, a: broadcast(builder, a[0], LANES).value


@_intrinsic
def first(typing: Any, value: Any) -> Any:
    """The float in the first lane."""
    return types.float64(lanes), lambda context, builder, signature, a: builder.extract_element(a[0], INT32(0))


@_intrinsic
def activate(typing: Any, address: Any, values: Any, slopes: Any) -> Any:
    """Call the routine at an address on as many values as there are slopes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        a, b = (context.make_array(values)(context, builder, array) for array in arguments[1:])
        builder.call(builder.inttoptr(arguments[0], ROUTINE.as_pointer()), [a.data, b.data, b.nitems])

    return types.void(types.int64, values, slopes), lower
