"""The one or two features along which the tab's pictures are drawn."""

from PySide6.QtWidgets import QWidget

from gbviz.explain.effects.importances import by_importance
from gbviz.explain.effects.surface import is_too_fine
from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.widgets.controls import Choice
from gbviz.gui.widgets.layout import row
from gbviz.state.snapshot import Snapshot


class FeatureChoice(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._offered: object = None
        self._pair: tuple[int, int | None] = 0, None
        self.across, self.up = Choice("Feature across"), Choice("Feature upwards")
        self.across.chosen.connect(lambda feature: controller.session.look(feature=feature))
        self.up.chosen.connect(lambda _: controller.notify())
        self.setLayout(row((self.across, 1), (self.up, 1), spacing=4))
        for choice in (self.across, self.up):
            choice.setMinimumWidth(60)

    def features(self, snapshot: Snapshot) -> tuple[int, ...]:
        """Across is the feature that other views focus on, or else the most important."""
        features, names = snapshot.model.features, snapshot.display.learnt_features
        if (features, snapshot.model.target) != self._offered:
            self._offered = features, snapshot.model.target
            self._offer(snapshot)
        across = snapshot.focus.feature if snapshot.focus.feature in names else self.across.value
        up = self.up.value
        if across == up:  # choosing the other axis's feature turns the map over
            up = None if across == self._pair[0] else self._pair[0]
        if up is not None and is_too_fine(snapshot.model, (across, up)):
            pair = f"{features[across].name} and {features[up].name}"
            self._controller.say(f"{pair} have too many categories for a map.")
            up = None
        self._pair = across, up
        self.across.show_value(across)
        self.up.show_value(up)
        self.setHidden(len(names) < 2)
        longest = max(map(len, [*names.values(), snapshot.display.target.name]))
        self.setMaximumWidth(theme.px(300 if longest > 4 else 148))
        return (across,) if up is None else (across, up)

    def _offer(self, snapshot: Snapshot) -> None:
        names = snapshot.display.learnt_features
        self.across.set_options({n: f"→ {name}" for n, name in names.items()})
        ups = {n: f"↑ {name}" for n, name in names.items()}
        self.up.set_options({None: f"↑ {snapshot.display.target.name}", **ups})
        order = by_importance(snapshot.model) if len(names) > 2 else list(names)
        is_map = len(names) == 2 or (len(names) > 2 and snapshot.display.class_names)
        self.across.show_value(order[0])
        self.up.show_value(order[1] if is_map else None)
        self._pair = self.across.value, self.up.value
