"""Learning a function's arithmetic by giving it cells that note what is done to them."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Real
from typing import Any

from gbviz.io.importers.pipeline.numeric import after_function, mixed
from gbviz.io.importers.pipeline.tracing import Output
from gbviz.model.data.formulas.preprocessing import FUNCTIONS


class Symbol:
    """Stands for a column. numpy and pandas pass their operations on to the cells of objects."""

    def __init__(self, output: Output) -> None:
        self.output = output

    def _with(self, sign: str, other: Any, is_second: bool = False) -> Symbol:
        own = self.output
        if isinstance(other, Real):
            number = float(other)
            terms = [own.term, f"{number:g}".replace("-", "−")][:: -1 if is_second else 1]
            return Symbol(
                replace(_with_number(own, sign, number, is_second), label=f" {sign} ".join(terms))
            )
        if not isinstance(other, Symbol):
            return NotImplemented
        operation, *weights = _BETWEEN_COLUMNS[sign]
        label = f"{own.label if sign in '+−' else own.term} {sign} {other.output.term}"
        return Symbol(mixed(label, operation, [own, other.output], *weights))

    def __pow__(self, power: float) -> Symbol:
        return Symbol(
            replace(self.output.then("power", power), label=f"{self.output.term}^{power:g}")
        )

    def __neg__(self) -> Symbol:
        return Symbol(replace(self.output.then("negative"), label=f"−{self.output.term}"))

    def __abs__(self) -> Symbol:
        return Symbol(after_function(self.output, "absolute"))


_BETWEEN_COLUMNS: dict[str, tuple[Any, ...]] = {
    "+": ("weighted_sum", 1, 1),
    "−": ("weighted_sum", 1, -1),
    "×": ("product",),
    "/": ("ratio",),
}


def _with_number(output: Output, sign: str, number: float, is_second: bool) -> Output:
    if is_second and sign == "/":
        return mixed("", "ratio", [output.then("constant", number), output])
    if sign == "−":
        return (
            output.then("negative").then("add", number)
            if is_second
            else output.then("add", -number)
        )
    return output.then({"+": "add", "×": "multiply", "/": "divide"}[sign], number)


def _operator(sign: str, is_second: bool) -> Callable[[Symbol, Any], Symbol]:
    return lambda symbol, other: symbol._with(sign, other, is_second)


def _method(name: str) -> Callable[[Symbol], Symbol]:
    return lambda symbol: Symbol(after_function(symbol.output, name))


for _name, _sign in {"add": "+", "sub": "−", "mul": "×", "truediv": "/"}.items():
    setattr(Symbol, f"__{_name}__", _operator(_sign, is_second=False))
    setattr(Symbol, f"__r{_name}__", _operator(_sign, is_second=True))
for _name in FUNCTIONS:
    setattr(Symbol, _name, _method(_name))
