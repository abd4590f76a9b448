"""The stepper's table as text, for the window, the clipboard and the command line."""

from gbviz.model.data.features import category_name
from gbviz.model.trace import Trace
from gbviz.text.display import ModelDisplay
from gbviz.text.numbers import fixed, number, percent, plain
from gbviz.text.steps import moved_away


class TraceText:
    def __init__(self, trace: Trace, actual: float | None, decimals: int, sign: int = 1) -> None:
        self._trace, self._decimals, self._sign = trace, decimals, sign
        self.keys = list(trace.columns)
        self.headers = [key.replace("_", " ") for key in self.keys]
        if "factor" in self.keys:  # the leaf is then on a log scale, and a residual is not
            self.headers[self.keys.index("predicted_residual")] = "leaf"
        if trace.model.target_transform:  # a tree's own answer is not in the target's units
            residual = f"predicted {ModelDisplay(trace.model).fitted_noun(sign)}"
            names = {"predicted_residual": residual, "tree_prediction": "leaf"}
            self.headers = list(map(names.get, self.keys, self.headers, strict=True))
        if output := trace.model.target.output:
            names = {"prediction": output, "predicted_residual": "leaf"}
            self.headers = list(map(names.get, self.keys, self.headers, strict=True))
        self.away = moved_away(trace, actual, decimals)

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
        if key == "prediction" and self._trace.model.link != "identity":
            return number(value)
        if key == "predicted_residual":
            value = value * self._sign
        return fixed(value, self._decimals, signed=key == "step")

    def lines(self) -> list[list[str]]:
        """The header, then a line per tree, with numbers as other programs read them."""
        return [[*self.headers, "note"]] + [
            [plain(self.cell(tree, column)) for column in range(len(self.keys))]
            + ["moved away" if away else ""]
            for tree, away in enumerate(self.away)
        ]

    @property
    def _is_classifier(self) -> bool:
        return bool(self._trace.model.target.classes)
