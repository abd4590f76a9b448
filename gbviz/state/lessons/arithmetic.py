"""Arithmetic in a lesson file. It is parsed and then worked out here, so no code is run."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbviz.utils.errors import GbvizError

_LONGEST = 500
_SIGNS = str.maketrans({"−": "-", "×": "*", "÷": "/", "^": "**", "²": "**2"})
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS = {"ln": np.log, "exp": np.exp, "sqrt": np.sqrt, "abs": np.abs}
_ALLOWED = f"numbers, facts, + - * / ^, brackets, and {', '.join(_FUNCTIONS)}"


def worked_out(pieces: Sequence[str], values: Sequence[float]) -> float:
    """The value of these pieces of text with the values between them; NaN if it has none."""
    names = {f"_{index}": value for index, value in enumerate(values)}
    between = (f"{piece} {name} " for piece, name in zip(pieces, names, strict=False))
    text = " ".join(("".join(between) + pieces[-1]).translate(_SIGNS).split())
    try:
        if len(text) > _LONGEST or not set("#_").isdisjoint("".join(pieces)):
            raise SyntaxError
        with np.errstate(all="ignore"):
            value = float(_value(ast.parse(text, mode="eval").body, names))
    except (SyntaxError, ValueError, OverflowError, RecursionError) as error:
        raise GbvizError(f"arithmetic is up to {_LONGEST} characters of {_ALLOWED}") from error
    return value if math.isfinite(value) else math.nan


def _value(node: ast.expr, names: dict[str, float]) -> np.float64:
    match node:
        case ast.Constant(value=int() | float() as value):
            return np.float64(value)
        case ast.Name(id=name) if name in names:
            return np.float64(names[name])
        case ast.UnaryOp(op=sign, operand=operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand, names))
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left, names), _value(right, names))
        case ast.Call(func=ast.Name(id=name), args=[argument], keywords=[]) if name in _FUNCTIONS:
            return _FUNCTIONS[name](_value(argument, names))
    raise SyntaxError
