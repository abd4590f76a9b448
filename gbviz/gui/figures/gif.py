"""An animated GIF, encoded frame by frame so that only one frame is ever held as pixels."""

import numpy as np
from PIL import GifImagePlugin, Image

_CLEAR = 255  # the palette entry for a pixel that stays as it was
_EXACT_COLORS = 64
_LAST_FRAME_MS = 1500
_LEAVE_IN_PLACE = 1  # GIF's disposal method


class GifEncoder:
    def __init__(self, frames_per_second: float) -> None:
        self._speed, self._frames = frames_per_second, 0
        self._previous: np.ndarray | None = None
        self._parts: list[bytes] = []

    def add(self, pixels: np.ndarray, last: bool = False) -> None:
        """(height, width) uint32 as 0xffRRGGBB. The last frame lingers before the loop restarts."""
        changed = np.ones(pixels.shape, bool)
        if self._previous is None:
            screen = Image.new("P", pixels.shape[::-1])
            self._parts += GifImagePlugin.getheader(screen, info={"loop": 0})[0]
        else:
            changed = pixels != self._previous
            changed[0, 0] |= not changed.any()  # a frame cannot be empty
        self._previous = pixels
        rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        area = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
        entries = np.full(changed[area].shape, _CLEAR, np.uint8)
        palette, entries[changed[area]] = _quantised(pixels[changed])
        frame = Image.fromarray(entries)
        frame.putpalette(palette.tobytes())
        self._parts += GifImagePlugin.getdata(
            frame,
            (int(columns[0]), int(rows[0])),
            duration=max(self._next_duration(), _LAST_FRAME_MS * last),
            disposal=_LEAVE_IN_PLACE,
            transparency=_CLEAR,
            include_color_table=True,
        )

    def _next_duration(self) -> int:
        """In milliseconds. GIF counts hundredths, so each frame ends on the nearest one."""
        self._frames += 1
        start, end = (
            round(100 * count / self._speed) for count in (self._frames - 1, self._frames)
        )
        return 10 * (end - start)

    def content(self) -> bytes:
        return b"".join([*self._parts, b";"])


def _quantised(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A (256, 3) palette and each pixel's entry. Flat areas keep their colour, so none flickers."""
    colors, counts = np.unique(pixels, return_counts=True)
    rgb = (colors[:, None] >> np.array([16, 8, 0], np.uint32)).astype(np.uint8)
    by_count = np.argsort(-counts, kind="stable")
    common, rare = by_count[:_EXACT_COLORS], by_count[_EXACT_COLORS:]
    palette, entries = np.zeros((256, 3), np.uint8), np.empty(len(colors), np.uint8)
    palette[: len(common)], entries[common] = rgb[common], np.arange(len(common))
    if len(rare):
        strip = Image.fromarray(rgb[rare][None])
        merged = strip.quantize(_CLEAR - _EXACT_COLORS, Image.Quantize.MAXCOVERAGE)
        shades = np.reshape(merged.getpalette() or [], (-1, 3))
        palette[_EXACT_COLORS : _EXACT_COLORS + len(shades)] = shades
        entries[rare] = _EXACT_COLORS + np.asarray(merged)[0]
    return palette, entries[colors.searchsorted(pixels)]
