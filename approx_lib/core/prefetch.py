"""A hint to the processor that a kernel is about to read some memory."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload


def prefetch(array: Any, position: int) -> None:
    """Start loading the element at a flat ``position`` of a contiguous array. No result changes.

    Rows visited in shuffled order are not in the cache, and waiting for each in turn takes several
    times as long as the arithmetic. A position past the end is harmless.
    """


@overload(prefetch)
def _compiled_prefetch(array, position):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda array, position: _instruction(array, position)


@intrinsic
def _instruction(_context: Any, array: Any, position: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.void(array, position), emit
