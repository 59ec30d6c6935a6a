"""A study's own rule on any column."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.checks import check_within
from movecleaner.detectors.base import Detection, Detector
from movecleaner.errors import InputError
from movecleaner.tables.columns import plain_name
from movecleaner.tracks.track import Track


class Limit(Detector):
    """Remove every fix whose value in a column breaks your protocol. A blank passes.

    Parameters
    ----------
    column : str
        Any column. Case and punctuation do not count, and ``"hdop"`` finds ``gps:hdop``.
    min, max : float, optional
        The lowest and the highest value that pass.
    allowed : list, optional
        The only values that pass, in any letter case.
    inclusive : bool
        If false, `min` and `max` themselves do not pass.

    Examples
    --------
    >>> doubted = gdf.assign(hdop=np.where(gdf.index == 7, 12.0, 1.5))
    >>> rules = [*mc.default_detectors(), Limit("hdop", max=5)]
    >>> doubted.move.clean_track(rules, remove=False)["error_class"].dropna().to_dict()
    {7: 'limit_hdop', 50: 'physiological'}
    """

    kind = "decisive"

    def __init__(
        self,
        column: Hashable,
        min: float | None = None,
        max: float | None = None,
        allowed: Collection[Any] | None = None,
        inclusive: bool = True,
    ) -> None:
        self.column = column
        self.min = min
        self.max = max
        self.allowed = allowed
        self.inclusive = inclusive

    @property
    def name(self) -> str:
        return f"limit_{plain_name(self.column)}"

    def check_parameters(self) -> None:
        low = -np.inf if self.min is None else check_within("min", self.min, -np.inf, np.inf)
        if self.max is not None:
            check_within("max", self.max, low, np.inf)
        if self.allowed is None and self.min is None and self.max is None:
            raise InputError(f"The limit on {self.column!r} needs min=, max= or allowed=.")
        if self.allowed is not None and not (
            pd.api.types.is_list_like(self.allowed) and len(self.allowed)
        ):
            raise InputError(f"allowed is {self.allowed!r}. Give a list, such as ['3D'].")

    def detect(self, track: Track) -> Detection:
        codes, values = pd.factorize(given := track.column(self.column))
        breaks = np.array([*map(self._breaks, map(_plain, values)), False])[codes]
        score = np.where(codes < 0, np.nan, 2.0 * breaks)
        return Detection(
            score, breaks, details={"value": given}, learned={"rule": self._rule(track)}
        )

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        value = detection.details["value"][fixes.start]
        shown = f"{value:g}" if isinstance(value, float) else value
        return f"it has {shown}, and the protocol asks for {detection.learned['rule']}"

    def _breaks(self, value: float | str) -> bool:
        if value in ("", "na", "n/a"):
            return False
        if self.allowed is not None and value not in map(_plain, self.allowed):
            return True
        if self.min is None and self.max is None:
            return False
        if isinstance(value, str):
            raise InputError(f"{self.column!r} holds {value!r}, which is no number. Use allowed=.")
        low, high = (
            -np.inf if self.min is None else self.min,
            np.inf if self.max is None else self.max,
        )
        return not (low <= value <= high if self.inclusive else low < value < high)

    def _rule(self, track: Track) -> str:
        words = ("at least", "at most") if self.inclusive else ("over", "under")
        parts = [
            f"{w} {n:g}" for w, n in zip(words, (self.min, self.max), strict=True) if n is not None
        ]
        parts += [] if self.allowed is None else [" or ".join(sorted(map(str, self.allowed)))]
        column = track.own_columns.find(self.column)[0] if track.own_columns else self.column
        return f"{column} {' and '.join(parts)}"


def _plain(value: Any) -> float | str:
    """Return a number as a float, however it is written, and other text without its case."""
    text = str(value).strip().casefold()
    try:
        return "" if text == "nan" else float(text.replace(",", "."))
    except ValueError:
        return float(text == "true") if text in ("true", "false") else text
