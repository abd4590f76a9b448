"""Any two features, with every row coloured by its actual value, prediction or residual."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF

from gbviz.gui import theme
from gbviz.gui.controller import Controller
from gbviz.gui.plotting.canvas import Canvas, Limits
from gbviz.gui.plotting.color_key import ColorKey
from gbviz.gui.plotting.dots import class_colors, dot_size, draw_rows, weight_growth, within
from gbviz.gui.plotting.plot import Plot
from gbviz.gui.view import View
from gbviz.gui.views.data.map_picture import (
    LEVELS,
    NO_ROWS,
    Places,
    color_levels,
    color_range,
    opening_pair,
    render,
)
from gbviz.gui.widgets.controls import Choice, Segments
from gbviz.gui.widgets.labels import label
from gbviz.gui.widgets.layout import column, holding, row
from gbviz.state.jobs.job import FINISH, REPLACE
from gbviz.state.snapshot import Snapshot
from gbviz.text.display import column_name
from gbviz.text.numbers import counted
from gbviz.text.row_listing import ACTUAL, PREDICTION, RESIDUAL, WEIGHT, Column, RowListing

_COLORINGS = {ACTUAL: "Actual", PREDICTION: "Prediction", RESIDUAL: "Residual"}
_MOST_DOTS = 2500  # more rows are drawn as one image


class MapPicture(NamedTuple):
    places: Places
    limits: tuple[Limits, Limits]
    levels: np.ndarray
    palette: list[str]
    growth: np.ndarray | None  # of each dot, by its weight
    image: np.ndarray | None
    shown: tuple[Limits, Limits]  # what the image covers: less than `limits`, after a zoom


class MapView(View):
    name = "map"

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, "Map")
        self.picture: MapPicture | None = None
        self._job = self.new_job()
        self._features: object = None
        self._subject: tuple[object, ...] = ()
        self.across, self.upright = Choice("Feature across"), Choice("Feature upwards")
        self.coloring = Segments(_COLORINGS)
        self.key = ColorKey()
        self.plot = Plot("Rows by two features", self.when_shown(self._draw_followed), self._draw)
        self.plot.brushable, self.plot.tip = True, self.when_shown(self._tip)
        self.plot.clicked.connect(self._click)
        self.plot.brushed.connect(self._brush)
        for control in (self.across, self.upright, self.coloring):
            control.chosen.connect(self.catch_up)
        self.add_body_controls(self.coloring)
        pair = holding(row((self.across, 1), label("×", "muted"), (self.upright, 1)))
        pair.setProperty("in_figures", False)
        self.set_body(column(pair, (self.plot, 1), self.key, spacing=2))
        self.plot.resized.connect(self.catch_up)
        self.plot.zoomed.connect(controller.notify)

    def put(self, feature: int) -> None:
        """Lay a feature across the map; the one that was there turns upwards."""
        if feature != self.across.value:
            self.upright.show_value(self.across.value)
            self.across.show_value(feature)
            self.catch_up()

    def why_empty(self, snapshot: Snapshot) -> str | None:
        if len(snapshot.data.features) < 2:
            return "A map needs two features, and this data has one.\nThe Fit tab shows it in full."
        return None if snapshot.data.n_rows else NO_ROWS

    def refresh(self, snapshot: Snapshot) -> None:
        data = snapshot.data
        if data.features != self._features:
            self._features = data.features
            names = {index: column_name(feature) for index, feature in enumerate(data.features)}
            for choice, feature in zip(
                (self.across, self.upright), opening_pair(snapshot.model), strict=True
            ):
                choice.set_options(names)
                choice.show_value(feature)
        if self.is_new("data", data, snapshot.weighting):
            self.coloring.offer([PREDICTION] if data.y is None else list(_COLORINGS))
            sized = " · sized by weight" * (snapshot.history.weights is not None)
            self.caption.setText(f"all {counted(data.n_rows, 'row')}{sized}")
            if self.picture is not None and self.picture.places.data is not data:
                self.picture = None
                self.plot.redraw(backdrop=True)
        pair, coloring = (self.across.value, self.upright.value), self.coloring.value
        subject = (data, snapshot.weighting, pair, coloring, snapshot.sign, theme.colors)
        when = None if coloring == ACTUAL else (snapshot.history, snapshot.stage)
        # Once more after new axes are up, since their labels take some of the width.
        area = self.plot.size(), self.picture is not None and self.picture.places.pair == pair
        zooms = [(each.start, each.length) for each in (self.plot.x_zoom, self.plot.y_zoom)]
        if (key := (subject, when, snapshot.focus.selection, area, zooms)) != self._job.key:
            # Let an earlier stage's picture finish, or playing would cancel every one.
            grace, self._subject = FINISH if subject == self._subject else REPLACE, subject
            self._job.start(*self._work(snapshot), on_done=self.catch_up, key=key, grace=grace)
        if self.is_new("row", snapshot.followed.row):
            self.plot.redraw()

    def _work(
        self, snapshot: Snapshot
    ) -> tuple[Callable[[object], MapPicture], Callable[[MapPicture], None]]:
        """What the worker does, and what shows its result."""
        pair, coloring = (self.across.value, self.upright.value), self.coloring.value
        data, selection, rect = snapshot.data, snapshot.focus.selection, self.plot.axes.rect
        listing = RowListing(snapshot.history, snapshot.stage, snapshot.sign)
        ends = color_range(snapshot.history, coloring)
        palette = class_colors(len(snapshot.display.class_names))
        if ends is not None:
            shares = np.linspace(0, 1, LEVELS)
            palette = [theme.ramp_color(share, coloring == RESIDUAL) for share in shares]
        zoom, paper = self.devicePixelRatioF(), theme.rgb(theme.colors.card)
        size = max(round(rect.width() * zoom), 1), max(round(rect.height() * zoom), 1)
        known = self.picture.places if self.picture else None
        mask = selection.mask if selection else None
        x_zoom, y_zoom = self.plot.x_zoom, self.plot.y_zoom

        def work(_: object) -> MapPicture:
            places = known if known and known.pair == pair else Places.of(data, pair)
            limits, levels, image = (
                places.limits(*size),
                color_levels(listing, coloring, ends),
                None,
            )
            shown = x_zoom.with_limits(limits[0]).shown, y_zoom.with_limits(limits[1]).shown
            weights = snapshot.history.weights
            growth = None if weights is None else weight_growth(weights, weights)
            if data.n_rows > _MOST_DOTS:
                colors = np.array([*map(theme.rgb, palette)])
                image = render(places, levels, mask, shown, size, colors, paper, growth)
            return MapPicture(places, limits, levels, palette, growth, image, shown)

        def show(picture: MapPicture) -> None:
            self.picture, (across, upright) = picture, picture.places.scales
            names = column_name(across.feature), column_name(upright.feature)
            self.plot.set_axes(*picture.limits, *names, across.ticks, upright.ticks, (data, pair))
            title = (
                snapshot.display.residual_name(snapshot.sign)
                if coloring == RESIDUAL
                else listing.heading(coloring)
            )
            if coloring != ACTUAL:
                title += f" with {snapshot.display.rounds(snapshot.stage)}"
            if ends is None:
                self.key.show_classes(title, snapshot.display.class_names)
            else:
                self.key.show_ramp(
                    title, ends, coloring == RESIDUAL, not snapshot.display.class_names
                )

        return work, show

    def _draw(self, canvas: Canvas) -> None:
        if (picture := self.picture) is None or self.snapshot is None:
            return
        if picture.image is not None:
            canvas.image(picture.image, *picture.shown, smooth=True)
            return
        places, selection = picture.places, self.snapshot.focus.selection
        size, mask = 1.3 * dot_size(len(places.x)), selection.mask if selection else None
        sizes = size if picture.growth is None else size * picture.growth
        draw_rows(canvas, places.x, places.y, picture.levels, picture.palette, mask, sizes)

    def _draw_followed(self, snapshot: Snapshot, canvas: Canvas) -> None:
        if self.picture is not None and (followed := snapshot.followed.row) is not None:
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

    def _tip(self, snapshot: Snapshot, x: float, y: float) -> str | None:
        if self.picture is None or (found := self._row_at(x, y)) is None:
            return None
        listing, rows = (
            RowListing(snapshot.history, snapshot.stage, snapshot.sign),
            np.array([found]),
        )
        shown: list[Column] = [*self.picture.places.pair]
        shown += [name for name in (*_COLORINGS, WEIGHT) if name in listing.columns]
        lines = [
            f"{listing.heading(each)}: {listing.text(each, listing.values(each, rows)[0])}"
            for each in shown
        ]
        return "\n".join([snapshot.row_name(found), *lines, "Click to follow it"])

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
