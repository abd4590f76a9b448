"""Whether the rows fit a finished model, and if not, the ways to settle it."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.text import elided
from gbviz.gui.widgets.controls import button
from gbviz.gui.widgets.labels import breakable, describe, label, set_role
from gbviz.gui.widgets.layout import column
from gbviz.io.preparation.source import Source
from gbviz.model.data.row_check import Verdict
from gbviz.text.imported import check_heading, option_name

_MOST_OPTIONS = 3


class RowCheckSection(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._shown = controller, object()
        self.heading, self.reason = label("", "title", wrap=True), label("", "muted", wrap=True)
        self.options: list[QPushButton] = [
            button("", partial(self._take_option, place)) for place in range(_MOST_OPTIONS)
        ]
        self.choose = button(
            "Name the cause…",
            lambda: controller.recipe_requested.emit(None),
            "Say how the model was trained, in the import options",
        )
        self.accept = button(
            "Score them anyway", self._accept, "For rows that really are different"
        )
        buttons = [*self.options, self.choose, self.accept]
        for each in buttons:  # a long name must not widen the panel
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(self.heading, self.reason, *buttons))
        controller.changed.connect(self._refresh)
        self._refresh()

    @property
    def _source(self) -> Source:
        return self._controller.session.document.source

    def _refresh(self) -> None:
        source = self._source
        if (shown := (source.check, source.recipe)) == self._shown:
            return
        self._shown, check, recipe = shown, source.check, source.recipe
        self.setHidden(check is None)
        if check is None:
            return
        is_open = check.verdict is Verdict.MISMATCH and not recipe.accept_mismatch
        self.heading.setText(check_heading(check))
        self.reason.setText(breakable(check.reason[:600]))
        set_role(self.reason, "problem" if is_open else "muted")
        self.choose.setVisible(is_open)
        self.accept.setVisible(is_open and recipe.target is not None)
        for place, each in enumerate(self.options):
            each.setVisible(is_open and place < len(check.options))
            if place < len(check.options):
                name = option_name(check.options[place], recipe.causes, recipe.target or "y")
                each.setText(elided(name, theme.px(190)).replace("&", "&&"))
                describe(each, name)

    def _take_option(self, place: int) -> None:
        source = self._source
        assert source.check is not None
        self._controller.recipe_requested.emit(source.recipe.under(source.check.options[place]))

    def _accept(self) -> None:
        self._controller.recipe_requested.emit(replace(self._source.recipe, accept_mismatch=True))
