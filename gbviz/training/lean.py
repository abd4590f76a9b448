"""Decorators for the grower's kernels, and the machine operations that numba does not offer."""

import ctypes
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gbviz.model.kernels import Function, kernel

if sys.platform == "win32":
    _YIELD = ctypes.windll.kernel32.SwitchToThread
else:
    _YIELD = ctypes.CDLL(None).sched_yield
binding.add_symbol("gbviz_give_way", ctypes.cast(_YIELD, ctypes.c_void_p).value)
give_way = types.ExternalFunction(
    "gbviz_give_way", types.int32()
)  # to any thread that needs a core


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays."""
    compiled: Any = kernel(function)
    compiled.targetoptions.update(_nrt=False, no_cfunc_wrapper=True, no_rewrites=True)
    # Numba would compile it again for each constant, such as 0, that a caller passes.
    for_call = compiled.get_call_template
    compiled.get_call_template = lambda args, kws: for_call(tuple(map(types.unliteral, args)), kws)
    return compiled


def step(function: Function) -> Function:
    """A lean kernel that only other kernels call; with no Python entry, it compiles faster."""
    compiled: Any = lean_kernel(function)
    compiled.targetoptions.update(no_cpython_wrapper=True, forceinline=True)
    return compiled


@intrinsic
def add_pair(typing_context: Any, pairs: Any, index: Any, first: Any, second: Any) -> Any:
    """`pairs[index] += (first, second)` for an (n, 2) int64 array, as one vector addition."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, position, *numbers = arguments
        pair = ir.VectorType(ir.IntType(64), 2)
        data = context.make_array(signature.args[0])(context, builder, array).data
        place = builder.gep(builder.bitcast(data, pair.as_pointer()), [position])
        addend = ir.Constant(pair, None)
        for lane, number in enumerate(numbers):
            addend = builder.insert_element(addend, number, ir.IntType(32)(lane))
        builder.store(builder.add(builder.load(place, align=8), addend), place, align=8)

    return types.void(pairs, types.int64, types.int64, types.int64), generate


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
def swap_if(typing_context: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Atomically replace `array[index]` if it is `expected`; returns what it was."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        outcome = builder.cmpxchg(builder.gep(data, [arguments[1]]), *arguments[2:], "seq_cst")
        return builder.extract_value(outcome, 0)

    return types.int64(array, types.int64, types.int64, types.int64), generate


@intrinsic
def move(typing_context: Any, target: Any, source: Any, count: Any) -> Any:
    """`target[:count] = source[:count]`, where they may overlap, with no temporary copy."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, start = (
            context.make_array(signature.args[at])(context, builder, arguments[at]) for at in (0, 1)
        )
        cgutils.raw_memmove(builder, to.data, start.data, arguments[2], to.itemsize)

    return types.void(target, source, types.int64), generate


@intrinsic
def clear(typing_context: Any, array: Any, count: Any) -> Any:
    """`array.flat[:count] = 0`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells = context.make_array(signature.args[0])(context, builder, arguments[0])
        cgutils.memset(builder, cells.data, builder.mul(arguments[1], cells.itemsize), 0)

    return types.void(array, types.int64), generate


@intrinsic
def count_ones(typing_context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def keep_small(typing_context: Any) -> Any:
    """Spare the calling kernel's loops from being unrolled, which takes long to compile."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("optsize")

    return types.void(), generate
