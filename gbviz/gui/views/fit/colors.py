"""Numbers and classes as the colours of a map."""

from typing import NamedTuple

import numpy as np

from gbviz.explain.effects.surface import Limits
from gbviz.gui import theme
from gbviz.gui.plotting.dots import class_colors
from gbviz.text.display import ModelDisplay

_SHADES = 256
_CLASS_SHADES, _CLASS_TINTS = 24, (0.13, 0.45)  # from a toss-up to certainty
_SIGNED_TINT = 0.55  # so that sticks in the full colours stand out from it


class ColorScale(NamedTuple):
    limits: Limits
    ends: tuple[str, str] | None = None  # the colours below and above the middle; or else the ramp

    def shades(self, values: np.ndarray, count: int) -> np.ndarray:
        low, high = self.limits
        return ((values - low) * (count / (high - low))).clip(0, count - 1).astype(np.uint8)

    def palette(self) -> np.ndarray:
        shares = (np.arange(_SHADES) + 0.5) / _SHADES
        if self.ends is None:
            return theme.ramp(shares)
        below, above = (theme.tints(end, abs(2 * shares - 1) * _SIGNED_TINT) for end in self.ends)
        return np.where(shares[:, None] < 0.5, below, above)

    def colored(self, values: np.ndarray) -> np.ndarray:
        """(up, across, 3) uint8."""
        return self.palette().take(self.shades(values, _SHADES), axis=0)


def sign_ends(display: ModelDisplay, output: int, raises: bool) -> tuple[str, str]:
    """The colours of negative and positive numbers, where a positive one `raises` the score or not.

    With classes, a number has the colour of the class that it works for, since the colours of signs
    would pass for those of other classes.
    """
    if not display.class_names:
        return theme.colors.negative, theme.colors.positive
    if len(display.class_names) == 2:
        against, towards = class_colors(2)
    else:
        against, towards = theme.colors.faint, theme.series(output)
    return (against, towards) if raises else (towards, against)


def class_regions(chances: np.ndarray) -> np.ndarray:
    """(up, across, 3) uint8: the likeliest class, deeper where it is surer."""
    count, card = len(chances), theme.rgb(theme.colors.card)
    hues = np.array([theme.rgb(color) for color in class_colors(count)])[:, None]
    palette = card + (hues - card) * np.linspace(*_CLASS_TINTS, _CLASS_SHADES)[:, None]
    best, top = chances[0].copy(), np.zeros(chances.shape[1:], np.uint16)
    for code in range(1, count):  # several times quicker than `argmax` across planes
        top[chances[code] > best] = code
        np.maximum(best, chances[code], out=best)
    shades = ColorScale((1 / count, 1)).shades(best, _CLASS_SHADES)
    return palette.reshape(-1, 3).astype(np.uint8).take(top * _CLASS_SHADES + shades, axis=0)
