"""One animal's usable fixes, as arrays."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from movecleaner.arrays import Floats, Ints, Mask, median
from movecleaner.errors import MissingColumnError
from movecleaner.tables.own_columns import OwnColumns
from movecleaner.tracks import geodesy

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """One animal's fixes in time order: what a detector sees.

    Attributes
    ----------
    id : str
        The track's name.
    time_s : ndarray
        Seconds since `start`, increasing.
    lon, lat : ndarray
        Degrees on WGS 84.
    xyz : ndarray of shape (n, 3)
        Earth-centred coordinates in metres.
    quality : mapping of str to ndarray
        What the tag said of each fix. Any of ``satellites``, ``dop``, ``fix_type``,
        ``residual``, ``error_m``, ``semi_major_m``, ``semi_minor_m``, ``ellipse_deg``,
        ``sd_east_m`` and ``sd_north_m`` (NaN where missing), and ``argos_class`` (text, or empty).
    state : ndarray of str, or None
        The behavioural state of each fix, if the user gave one.
    start : numpy.datetime64
        The time, in UTC, at which `time_s` is zero.
    doubt : ndarray, or None
        In a cascade, each fix's probability of error at a first look at its shape and speed.

    Examples
    --------
    >>> track = Track.from_degrees([0, 60, 120], lon=[8, 8, 8], lat=[47, 47.001, 47.003])
    >>> track.steps_m.round()
    array([111., 222.])
    """

    id: str
    time_s: Floats
    lon: Floats
    lat: Floats
    xyz: Floats
    quality: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    state: NDArray[np.str_] | None = None
    start: np.datetime64 = field(default=np.datetime64(0, "us"))
    own_columns: OwnColumns | None = None
    doubt: Floats | None = None
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @classmethod
    def from_degrees(
        cls, time_s: ArrayLike, lon: ArrayLike, lat: ArrayLike, id: str = "track", **more: Any
    ) -> Track:
        """Make a track from increasing seconds, longitudes and latitudes."""
        time_s, lon, lat = (np.array(values, dtype=float) for values in (time_s, lon, lat))
        return cls(id, time_s, lon, lat, geodesy.to_xyz(lon, lat), **more)

    def __len__(self) -> int:
        return len(self.time_s)

    def __repr__(self) -> str:
        return f"<Track {self.id!r}: {len(self):,} fixes>"

    def take(self, fixes: Ints | Mask) -> Track:
        """Return the track made of some fixes, given as a mask or as increasing positions."""
        index = fixes.nonzero()[0] if fixes.dtype.kind == "b" else fixes
        if len(index) == len(self.time_s):
            return self
        return Track(
            self.id,
            self.time_s[index],
            self.lon[index],
            self.lat[index],
            self.xyz.take(index, axis=0),
            {name: values[index] for name, values in self.quality.items()},
            None if self.state is None else self.state[index],
            self.start,
            self.own_columns and self.own_columns._replace(rows=self.own_columns.rows[index]),
            None if self.doubt is None else self.doubt[index],
        )

    def with_doubt(self, doubt: Floats | None) -> Track:
        """Return the same fixes with another `doubt`, and all that is known of them."""
        twin = object.__new__(Track)
        twin.__dict__.update(vars(self), doubt=doubt)
        return twin

    def forget(self) -> None:
        """Free the memory of what has been worked out about the track. No answer changes."""
        self._known.clear()

    def column(self, name: Hashable) -> NDArray[Any]:
        """Return any column of the table, for these fixes: floats if numbers, else objects.

        Case and punctuation do not count, and ``"hdop"`` finds ``gps:hdop``.
        """
        if self.own_columns is None:
            raise MissingColumnError(f"This track is of no table, so it has no {name!r}.", name)
        return self.own_columns.find(name)[1][self.own_columns.rows]

    def date_of(self, fix: int) -> str:
        """Return the day of a fix, in UTC."""
        return str((self.start + np.timedelta64(int(self.time_s[fix]), "s")).astype("M8[D]"))

    @property
    def time_us(self) -> Ints:
        """Microseconds since 1970."""
        return self.start.astype(np.int64) + np.round(self.time_s * 1e6).astype(np.int64)

    @cached_property
    def lags_s(self) -> Floats:
        """Seconds from each fix to the next."""
        return self.time_s[1:] - self.time_s[:-1]

    @cached_property
    def steps_m(self) -> Floats:
        """Metres from each fix to the next."""
        return geodesy.step_lengths_m(self.xyz)

    @cached_property
    def turns_rad(self) -> Floats:
        """The turn at each fix: positive to the right, NaN at the ends."""
        return geodesy.turns_rad(self.xyz)

    @cached_property
    def typical_lag_s(self) -> float:
        """The median time between fixes."""
        return median(self.lags_s) if len(self) > 1 else np.nan


def once_per_track(function: Function) -> Function:
    """Keep the result of ``function(track, ...)`` with the track. Callers must not change it."""
    name = f"{function.__module__}.{function.__name__}"

    @wraps(function)
    def recall(track: Track, *more: Hashable) -> Any:
        if (answer := track._known.get(key := (name, more))) is None:
            answer = track._known[key] = function(track, *more)
        return answer

    return cast(Function, recall)
