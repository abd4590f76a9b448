"""Every colour and size, each with one meaning. Read `theme.colors` when painting, not before."""

from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from string import Template

import numpy as np
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from gbviz.model.data.row_sets import RowSet
from gbviz.resources import resource

_FONT_PIXELS = 12


@dataclass(frozen=True)
class Colors:
    window: str
    card: str
    border: str
    outline: str  # of controls
    text: str
    muted: str
    faint: str  # axes, edges off the row's path, the previous run
    control: str
    highlight: str  # behind the current line of a table
    problem: str  # messages, flags, steps away from the truth
    negative: str  # a residual's sign
    positive: str
    followed: str  # the followed row and its path
    train: str
    test: str
    edited: str  # splits that the user overruled
    series: tuple[str, ...]  # classes, features or runs
    ramp: tuple[str, ...]  # low to high values


# fmt: off
LIGHT = Colors(
    window="#f1f3f6", card="#ffffff", border="#e0e4ea", outline="#c9cfd9", text="#1b2230",
    muted="#5f6b7e", faint="#a6aebc", control="#2a6bb5", highlight="#efe6fc", problem="#c2351f",
    negative="#2b7bba", positive="#e07b12", followed="#8326dd", train="#2a3242", test="#00896c",
    edited="#c2187a",
    series=("#4477aa", "#ee6677", "#228833", "#ccaa22", "#55bbdd", "#aa3377", "#8c6d4f",
            "#332288", "#44aa99", "#8a8f98"),
    ramp=("#2c1a5e", "#33638d", "#1f9a8a", "#73cf55", "#f5df25"),
)
DARK = Colors(
    window="#12151c", card="#1c212b", border="#2c3340", outline="#3f4859", text="#e7eaf0",
    muted="#9ba6b8", faint="#5f6a7d", control="#3b7fd0", highlight="#372a55", problem="#ff8a75",
    negative="#5aa9e6", positive="#f0a04b", followed="#c09aff", train="#dfe4ee", test="#35cfa5",
    edited="#ff7ac0",
    series=("#77aadd", "#ff8896", "#5cc46a", "#e6d060", "#99ddff", "#d873b4", "#c4a07c",
            "#9a8cf0", "#44bb99", "#aab0ba"),
    ramp=("#46307e", "#33638d", "#1f9a8a", "#73cf55", "#f5df25"),
)
# fmt: on

colors = LIGHT
scale = 1.0  # of type and lines; larger when presenting


def apply(new_colors: Colors, new_scale: float = 1.0) -> None:
    """Restyle the application. `Controller.restyle` also tells the views."""
    global colors, scale
    colors, scale = new_colors, new_scale
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.card), QColor(colors.window))
    for color, roles in (
        (colors.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colors.card, (role.Base, role.ToolTipBase)),
        (colors.window, (role.AlternateBase,)),
        (colors.control, (role.Highlight, role.Link)),
        (colors.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.faint))
    app.setPalette(palette)
    app.setFont(font())
    images = {name: resource("assets", f"{name}.svg").as_posix() for name in ("chevron", "check")}
    sheet = Template(resource("assets", "window.qss").read_text(encoding="utf-8"))
    sizes = (
        f"QWidget {{ font-size: {px(_FONT_PIXELS)}px; }}"
        f'QLabel[role="title"] {{ font-size: {px(_FONT_PIXELS + 1)}px; font-weight: 600; }}'
        f'QLabel[role="heading"] {{ font-size: {px(_FONT_PIXELS + 6)}px; font-weight: 600; }}'
        f'QLabel[role="lesson"] {{ font-size: {px(_FONT_PIXELS + 2)}px; }}'
        f'QLabel[role="answer"] {{ font-size: {px(_FONT_PIXELS + 2)}px; font-weight: 600; }}'
        f"QComboBox::drop-down {{ width: {px(18)}px; }}"
        f"QComboBox::down-arrow {{ width: {px(11)}px; height: {px(11)}px; }}"
    )
    app.setStyleSheet(sizes + sheet.safe_substitute(asdict(colors), **images))


def of_rows(rows: RowSet) -> str:
    """Held-out rows have the colour of the other curves that training never saw."""
    others = {RowSet.TEST: colors.test, RowSet.HELD_OUT: colors.control, RowSet.GIVEN: colors.muted}
    return others.get(rows, colors.train)


def px(size: float) -> int:
    """A length in pixels at the current scale."""
    return round(size * scale)


def font(size: float = 1.0, bold: bool = False) -> QFont:
    """The app's font. `size` is relative to body text."""
    return _font(px(_FONT_PIXELS * size), bold)


@cache
def _font(pixels: int, bold: bool) -> QFont:
    result = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
    result.setFamilies(["Inter", result.family()])
    result.setPixelSize(pixels)
    result.setFeature(QFont.Tag("tnum"), 1)  # digits of one width, so that numbers do not jiggle
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return result


@lru_cache(maxsize=4096)
def color(name: str, alpha: float = 1.0) -> QColor:
    result = QColor(name)
    result.setAlphaF(alpha)
    return result


def series(index: int) -> str:
    return colors.series[index % len(colors.series)]


def signed(value: float) -> str:
    return colors.positive if value > 0 else colors.negative


def tint(name: str, strength: float) -> str:
    """A colour mixed into the card's, from none of it at 0 to all of it at 1."""
    return _tint(name, strength, colors.card)


@lru_cache(maxsize=2048)
def _tint(name: str, strength: float, _card: str) -> str:
    return name_of(tints(name, np.array(strength)))


def tints(name: str, strengths: np.ndarray) -> np.ndarray:
    """(..., 3) uint8, as `tint`."""
    mixed = rgb(colors.card) + (rgb(name) - rgb(colors.card)) * strengths[..., None]
    return mixed.round().astype(np.uint8)


def ramp(shares: np.ndarray, diverging: bool = False) -> np.ndarray:
    """(..., 3) uint8 colours for shares from 0 to 1. Diverging has zero residual at 0.5."""
    stops = (colors.negative, colors.border, colors.positive) if diverging else colors.ramp
    channels, places = np.array([rgb(stop) for stop in stops]).T, np.linspace(0, 1, len(stops))
    shares = np.nan_to_num(shares, nan=0.5)
    return np.stack([np.interp(shares, places, c) for c in channels], -1).astype(np.uint8)


def ramp_color(share: float, diverging: bool = False) -> str:
    return name_of(ramp(np.array(share), diverging))


def name_of(channels: np.ndarray) -> str:
    """A colour's name, from (3,) uint8 channels."""
    return f"#{channels.tobytes().hex()}"


@lru_cache(maxsize=256)
def rgb(name: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(name[1:])), dtype=float)
