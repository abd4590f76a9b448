"""Longitudes and latitudes, so that every map has north at the top and its true shape."""

import re
from math import cos, radians

from gbviz.gui.plotting.canvas import Limits
from gbviz.model.data.features import Feature, Kind


def is_longitude(feature: Feature) -> bool:
    return _is_called(feature, {"longitude", "long", "lon", "lng"})


def is_latitude(feature: Feature) -> bool:
    return _is_called(feature, {"latitude", "lat"})


def _is_called(feature: Feature, words: set[str]) -> bool:
    found = re.findall("[a-z]+", feature.name.lower())
    return feature.kind is Kind.NUMBER and not words.isdisjoint(found)


def undistorted(x: Limits, y: Limits, width: float, height: float) -> tuple[Limits, Limits]:
    """Wider limits, under which a mile takes as many pixels eastwards as northwards."""
    (x0, x1), (y0, y1), width, height = x, y, max(width, 1), max(height, 1)
    if max(-y0, y1) > 100:  # not degrees
        return x, y
    squeeze = max(cos(radians((y0 + y1) / 2)), 0.1)
    per_pixel = max((x1 - x0) * squeeze / width, (y1 - y0) / height)
    wider, taller = per_pixel * width / squeeze - (x1 - x0), per_pixel * height - (y1 - y0)
    return (x0 - wider / 2, x1 + wider / 2), (y0 - taller / 2, y1 + taller / 2)
