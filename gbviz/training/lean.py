"""Kernels for the grower's inner loops."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gbviz.model.kernels import Function, kernel


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so need not count references to its many arrays."""
    compiled: Any = kernel(function)
    compiled.targetoptions.update(_nrt=False, no_cfunc_wrapper=True)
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
