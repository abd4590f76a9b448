"""Any two features, with every row coloured by its actual value, prediction or residual."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from gbviz.explain.digits import counted
from gbviz.explain.row_listing import ACTUAL, PREDICTION, RESIDUAL, Column, RowListing
from gbviz.explain.rules import round_noun
from gbviz.gui import theme
from gbviz.gui.canvas import Canvas, Limits
from gbviz.gui.color_key import ColorKey
from gbviz.gui.hub import Hub
from gbviz.gui.plot import Plot
from gbviz.gui.rows import class_colors, dot_size, draw_rows
from gbviz.gui.view import View
from gbviz.gui.views.data.map_picture import (
    LEVELS,
    Places,
    color_levels,
    color_range,
    opening_pair,
    render,
)
from gbviz.gui.views.data.scale import NO_ROWS, within
from gbviz.gui.widgets import Choice, Segments, column, holding, label, row
from gbviz.state.moment import Moment

_COLORINGS = {ACTUAL: "Actual", PREDICTION: "Prediction", RESIDUAL: "Residual"}
_MOST_DOTS = 2500  # more rows are drawn as one image


class Picture(NamedTuple):
    places: Places
    limits: tuple[Limits, Limits]
    levels: np.ndarray
    palette: list[str]
    image: np.ndarray | None


class MapView(View):
    name = "map"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, "Map")
        self.picture: Picture | None = None
        self._job = self.session.jobs.new()
        self._features: object = None
        self._drawing: tuple[object, ...] = ()
        self.across, self.upright = Choice("Feature across"), Choice("Feature upwards")
        self.coloring = Segments(_COLORINGS)
        self.key = ColorKey()
        self.plot = Plot("Rows by two features", self.when_shown(self._draw_followed), self._draw)
        self.plot.brushable, self.plot.tip = True, self.when_shown(self._tip)
        self.plot.clicked.connect(self._click)
        self.plot.brushed.connect(self._brush)
        for control in (self.across, self.upright, self.coloring):
            control.chosen.connect(self.catch_up)
        self.add_controls(self.coloring)
        pair = holding(row((self.across, 1), label("×", "muted"), (self.upright, 1)))
        pair.setProperty("in_figures", False)
        self.set_body(column(pair, (self.plot, 1), self.key, spacing=2))
        self.plot.resized.connect(self.catch_up)

    def put(self, feature: int) -> None:
        """Lay a feature across the map; the one that was there turns upwards."""
        if feature != self.across.value:
            self.upright.show_value(self.across.value)
            self.across.show_value(feature)
            self.catch_up()

    def why_empty(self, moment: Moment) -> str | None:
        if len(moment.data.features) < 2:
            return "A map needs two features, and this data has one.\nThe Fit tab shows it in full."
        return None if moment.data.n_rows else NO_ROWS

    def refresh(self, moment: Moment) -> None:
        data = moment.data
        if data.features != self._features:
            self._features = data.features
            names = {index: feature.name for index, feature in enumerate(data.features)}
            for choice, feature in zip(
                (self.across, self.upright), opening_pair(moment.model), strict=True
            ):
                choice.set_options(names)
                choice.show_value(feature)
        if self.is_new("data", data):
            self.coloring.offer([PREDICTION] if data.y is None else list(_COLORINGS))
            self.caption.setText(f"all {counted(data.n_rows, 'row')}")
            if self.picture is not None and self.picture.places.data is not data:
                self.picture = None
                self.plot.redraw(backdrop=True)
        pair, coloring = (self.across.value, self.upright.value), self.coloring.value
        subject = (data, pair, coloring, moment.sign, theme.colors)
        # A picture of an earlier stage may finish, or none would while playing; the key dates it.
        if not (self._job.busy and subject == self._drawing):
            when = None if coloring == ACTUAL else (moment.history, moment.stage)
            # Once more after new axes are up, since their labels take some of the width.
            area = self.plot.size(), self.picture is not None and self.picture.places.pair == pair
            if self.is_new("picture", subject, when, moment.focus.selection, area):
                self._drawing = subject
                self._start(moment, pair, coloring)
        if self.is_new("row", moment.followed.row):
            self.plot.redraw()

    def _start(self, moment: Moment, pair: tuple[int, int], coloring: str) -> None:
        data, selection, rect = moment.data, moment.focus.selection, self.plot.axes.rect
        listing = RowListing(moment.history, moment.stage, moment.sign)
        ends = color_range(moment.history, coloring)
        palette = class_colors(len(data.target.classes))
        if ends is not None:
            shares = np.linspace(0, 1, LEVELS)
            palette = [theme.ramp_color(share, coloring == RESIDUAL) for share in shares]
        zoom, paper = self.devicePixelRatioF(), theme.rgb(theme.colors.card)
        size = max(round(rect.width() * zoom), 1), max(round(rect.height() * zoom), 1)
        known = self.picture.places if self.picture else None
        mask = selection.mask if selection else None

        def work(_: object) -> Picture:
            places = known if known and known.pair == pair else Places.of(data, pair)
            limits, levels, image = (
                places.limits(*size),
                color_levels(listing, coloring, ends),
                None,
            )
            if data.n_rows > _MOST_DOTS:
                colors = np.array([*map(theme.rgb, palette)])
                image = render(places, levels, mask, limits, size, colors, paper)
            return Picture(places, limits, levels, palette, image)

        def show(picture: Picture) -> None:
            if self.session.run is None or self.session.run.data is not data:
                self.forget("picture")
                return
            self.picture, (across, upright) = picture, picture.places.scales
            names = across.feature.name, upright.feature.name
            self.plot.set_axes(*picture.limits, *names, across.ticks, upright.ticks)
            title = moment.residual_name if coloring == RESIDUAL else listing.heading(coloring)
            if coloring != ACTUAL:
                title += f" with {counted(moment.stage, round_noun(moment.model))}"
            if ends is None:
                self.key.show_classes(title, data.target.class_names)
            else:
                self.key.show_ramp(title, ends, coloring == RESIDUAL, not data.target.classes)

        self._job.start(work, show, on_done=self.catch_up)

    def _draw(self, canvas: Canvas) -> None:
        if (picture := self.picture) is None or self.moment is None:
            return
        if picture.image is not None:
            canvas.image(picture.image, *picture.limits, smooth=True)
            return
        places, selection = picture.places, self.moment.focus.selection
        size, mask = 1.3 * dot_size(len(places.x)), selection.mask if selection else None
        draw_rows(canvas, places.x, places.y, picture.levels, picture.palette, mask, size)

    def _draw_followed(self, moment: Moment, canvas: Canvas) -> None:
        if self.picture is not None and (followed := moment.followed.row) is not None:
            places = self.picture.places
            canvas.marker(places.x[followed], places.y[followed], theme.colors.followed, 10)

    def _row_at(self, x: float, y: float) -> int | None:
        if self.picture is None:
            return None
        places, axes, reach = self.picture.places, self.plot.axes, theme.px(9)
        (x0, y1), (x1, y0) = (axes.data(axes.point(x, y) + QPointF(d, d)) for d in (-reach, reach))
        near = np.flatnonzero(within(places.x, places.y, x0, x1, y0, y1))
        nearest = axes.nearest(places.x[near], places.y[near], x, y)
        return None if nearest is None else int(near[nearest])

    def _tip(self, moment: Moment, x: float, y: float) -> str | None:
        if self.picture is None or (found := self._row_at(x, y)) is None:
            return None
        listing, rows = RowListing(moment.history, moment.stage, moment.sign), np.array([found])
        shown: list[Column] = [*self.picture.places.pair]
        shown += [name for name in _COLORINGS if name in listing.columns]
        lines = [
            f"{listing.heading(each)}: {listing.text(each, listing.values(each, rows)[0])}"
            for each in shown
        ]
        return "\n".join([moment.data.row_name(found), *lines, "Click to follow it"])

    def _click(self, x: float, y: float) -> None:
        if (found := self._row_at(x, y)) is None:
            self.session.look(selection=None, node=None)
        else:
            self.session.look(row=found)

    def _brush(self, *box: float) -> None:
        if self.picture is not None:
            places = self.picture.places
            self.session.select_later(
                lambda: within(places.x, places.y, *box), "brushed on the map"
            )
