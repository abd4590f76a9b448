"""The stepper's table as text, for the window, the clipboard and the command line."""

from gbviz.explain.arithmetic import moved_away
from gbviz.explain.digits import fixed, number, percent
from gbviz.model.features import category_name
from gbviz.model.trace import Trace


class TraceText:
    def __init__(self, trace: Trace, actual: float | None, decimals: int, sign: int = 1) -> None:
        self._trace, self._decimals, self._sign = trace, decimals, sign
        self.keys = list(trace.columns)
        self.headers = [key.replace("_", " ") for key in self.keys]
        self.away = moved_away(trace, actual)

    def __len__(self) -> int:
        return len(self.away)

    def cell(self, tree: int, column: int) -> str:
        key = self.keys[column]
        value = self._trace.columns[key][tree]
        is_label = key == "class" or (key.endswith("prediction") and self._is_classifier)
        if is_label or key in ("tree", "round"):
            return category_name(value)
        if key == "probability":
            return percent(value)
        if key == "weight":
            return number(value, 3)
        if key == "predicted_residual":
            value = value * self._sign
        return fixed(value, self._decimals, signed=key == "step")

    def lines(self, trees: range | list[int] | None = None) -> list[list[str]]:
        """The header and the chosen trees, with a plain minus that spreadsheets read."""
        columns = range(len(self.keys))
        return [[*self.headers, "note"]] + [
            [self.cell(tree, column).replace("−", "-") for column in columns]
            + ["moved away" if self.away[tree] else ""]
            for tree in (range(len(self)) if trees is None else trees)
        ]

    @property
    def _is_classifier(self) -> bool:
        return bool(self._trace.model.target.classes)
