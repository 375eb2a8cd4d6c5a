"""Rows of ``WIDTH`` floats that stay in the processor's vector registers.

A loop over a row is vectorised too, but it goes through memory after each step, and a search spends
its time waiting for that. Each function here is one line of NumPy, which is what runs when numba
is switched off, together with the LLVM instructions that say the same.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from approx_lib.core.compile import subroutine

WIDTH = 32
ALL_MARKS = 2**WIDTH - 1
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_ALL_FIRST = ir.VectorType(ir.IntType(32), WIDTH)(None)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _compiles_to(result: Any, emit: Callable[..., Any]) -> Callable[[Any], Any]:
    """Teach numba a function of two arguments; an operator, only where one of them is a row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def lowered(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Float):  # A number stands for a row of its copies.
                first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
                return builder.shuffle_vector(first, first, _ALL_FIRST)
            return value

        value = emit(builder, *map(lowered, signature.args, arguments))
        return context.get_dummy_value() if result == types.none else value

    def register(function: Any) -> Any:
        ours = function.__module__ == __name__
        type_callable(function)(lambda _: lambda a, b: result if ours or LANES in (a, b) else None)
        kinds = [(LANES, LANES), (LANES, types.float64), (types.float64, LANES)]
        for pair in [(types.Any, types.Any)] if ours else kinds:
            lower_builtin(function, *pair)(generate)
        return function

    return register


_compiles_to(LANES, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))(operator.add)
_compiles_to(LANES, lambda builder, a, b: builder.fsub(a, b))(operator.sub)
_compiles_to(LANES, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))(operator.mul)


def _emit_load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer()), align=8)


def _emit_store(builder: Any, row: Any, data: Any) -> None:
    builder.store(row, builder.bitcast(data, _VECTOR.as_pointer()), align=8)


@_compiles_to(LANES, _emit_load)
def load(array: Any, start: int) -> Any:
    """A row from a contiguous array of 64-bit numbers. Nothing checks that it is that long."""
    return array.reshape(-1)[start : start + WIDTH]


@_compiles_to(types.none, _emit_store)
def store(row: Any, array: Any) -> None:
    """Write a row to the start of an array."""
    array[:WIDTH] = row


@_compiles_to(LANES, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
def at_least(row: Any, floor: Any) -> Any:
    """The larger in each place. NaN in ``row`` stays."""
    return np.where(row < floor, floor, row)


@_compiles_to(LANES, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a))
def at_most(row: Any, cap: Any) -> Any:
    """The smaller in each place. NaN in ``row`` stays."""
    return np.where(row > cap, cap, row)


@_compiles_to(LANES, lambda builder, value, _: value)
def filled(value: float, width: int) -> Any:
    """A row of copies of a number; ``width`` must be ``WIDTH``."""
    return np.full(width, value)


def _emit_marks(builder: Any, row: Any, limit: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<=", row, limit), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


@_compiles_to(types.int64, _emit_marks)
def marks_within(row: Any, limit: float) -> int:
    """An integer whose bit i tells whether ``row[i]`` is within the limit."""
    return int((row <= limit) @ (1 << np.arange(WIDTH)))


@_compiles_to(types.int64, lambda builder, a, b: builder.ctpop(builder.and_(a, b)))
def count_marks(marks: int, among: int) -> int:
    """How many bits two integers have in common."""
    return int(marks & among).bit_count()


@subroutine(inline=True)
def first_mark(marks: int) -> int:
    """The place of the lowest bit that is set."""
    return count_marks(marks - 1, ~marks)
