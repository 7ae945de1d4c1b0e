"""Teaches numba the operations of `lanes.py`, as LLVM vector instructions for any processor."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from isoseg.jit import lanes

FLOATS = ir.VectorType(ir.FloatType(), lanes.LANES)
INTEGERS = ir.VectorType(ir.IntType(32), lanes.LANES)


class LanesType(types.Type):
    pass


LANES = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


def _operation(function: Any, result: Any, *arguments: Any) -> Callable[[Any], Any]:
    """Declare that `function` takes these types; the decorated function emits its code."""

    def match(*given: Any) -> Any:
        return result if tuple(map(types.unliteral, given)) == arguments else None

    # numba reads a typer's parameters, so there is one for each count.
    typers: list[Callable[..., Any]] = [
        lambda a: match(a),
        lambda a, b: match(a, b),
        lambda a, b, c: match(a, b, c),
        lambda a, b, c, d: match(a, b, c, d),
    ]
    type_callable(function)(lambda _: typers[len(arguments) - 1])
    return lower_builtin(function, *arguments)


def _arithmetic(function: Any, instruction: str) -> None:
    @_operation(function, LANES, LANES, LANES)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=["contract"])


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")


@_operation(lanes.full, LANES, types.float32)
def _full(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = builder.insert_element(FLOATS(None), values[0], ir.IntType(32)(0))
    return builder.shuffle_vector(first, FLOATS(None), INTEGERS(None))


@_operation(lanes.where_less, LANES, LANES, LANES, LANES, LANES)
def _where_less(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])


def _address(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """Where a row is read or written, how many values are left, and whether they fill a vector."""
    row = context.make_array(signature.args[0])(context, builder, values[0])
    left = builder.sub(builder.extract_value(row.shape, 0), values[1])
    whole = builder.icmp_signed(">=", left, left.type(lanes.LANES))
    return builder.gep(row.data, [values[1]]), left, whole


@_operation(lanes.load, LANES, types.float32[::1], types.intp)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, left, whole = _address(context, builder, signature, values)
    source = cgutils.alloca_once_value(builder, address)
    with builder.if_then(builder.not_(whole), likely=False):
        tail = builder.bitcast(cgutils.alloca_once_value(builder, FLOATS(None)), address.type)
        cgutils.raw_memcpy(builder, tail, address, left, 4)
        builder.store(tail, source)
    return builder.load(builder.bitcast(builder.load(source), FLOATS.as_pointer()), align=4)


@_operation(lanes.store, types.none, types.float32[::1], types.intp, LANES)
@_operation(lanes.store, types.none, types.int32[::1], types.intp, LANES)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    address, left, whole = _address(context, builder, signature, values)
    as_integers = signature.args[0].dtype == types.int32
    vector = builder.fptosi(values[2], INTEGERS) if as_integers else values[2]
    with builder.if_else(whole, likely=True) as (then, otherwise):
        with then:
            builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)
        with otherwise:
            cgutils.raw_memcpy(
                builder, address, cgutils.alloca_once_value(builder, vector), left, 4
            )
    return context.get_dummy_value()
