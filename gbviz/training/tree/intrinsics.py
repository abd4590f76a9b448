"""Machine operations that numba does not offer. docs/performance.md gives what each gains."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

if sys.platform == "win32":
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD = ctypes.CDLL(None).sched_yield
binding.add_symbol("gbviz_yield_thread", ctypes.cast(_YIELD, ctypes.c_void_p).value)
# Offers the core to any other thread that needs it.
yield_thread = types.ExternalFunction("gbviz_yield_thread", types.int32())


@intrinsic
def add_pair(typing_context: Any, table: Any, cell: Any, first: Any, second: Any) -> Any:
    """`table.flat[cell : cell + 2] += (first, second)` for int64, as one vector addition."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        pair, place = ir.VectorType(ir.IntType(64), 2), builder.gep(array.data, [arguments[1]])
        place, addend = builder.bitcast(place, pair.as_pointer()), ir.Constant(pair, None)
        for lane, number in enumerate(arguments[2:]):
            addend = builder.insert_element(addend, number, ir.IntType(32)(lane))
        builder.store(builder.add(builder.load(place, align=8), addend), place, align=8)

    return types.void(table, types.int64, types.int64, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Start fetching the cache line of `array`'s element at this flat position."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        place = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # to read, and keep, data
        kind = ir.FunctionType(ir.VoidType(), [place.type, *(flag.type for flag in flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, *flags])

    return types.void(array, types.int64), generate


@intrinsic
def compare_and_swap(typing_context: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Atomically replace `array[index]` if it is `expected`; returns what it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        outcome = builder.cmpxchg(builder.gep(data, [arguments[1]]), *arguments[2:], "seq_cst")
        return builder.extract_value(outcome, 0)

    return types.int64(array, types.int64, types.int64, types.int64), generate
