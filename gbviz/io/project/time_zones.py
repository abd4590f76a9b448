"""Time zones by name, which is how a project stores them."""

import re
from contextlib import suppress
from datetime import timezone

import pandas as pd

_ZONE_FILE = re.compile(r"tzfile\('(?:.*zoneinfo/)?(.+)'\)")  # dateutil's zones print their path


def in_zone(times: pd.Series, name: str) -> pd.Series:
    """The same moments in the named zone, or in UTC if this machine knows none of that name."""
    with suppress(ValueError, LookupError, OSError):
        return times.dt.tz_convert(_ZONE_FILE.sub(r"\1", name))
    return times.dt.tz_convert("UTC")


def in_named_zone(times: pd.Series) -> pd.Series:
    """The same moments, in a zone that `str` names in a way that `in_zone` understands."""
    zone = getattr(times.dtype, "tz", None)
    if zone is None:
        return times
    offset = zone.utcoffset(None)  # only a zone without summer time has one
    return in_zone(times, str(zone if offset is None else timezone(offset)))
