"""Read the files of light loggers."""

import logging
import re
import warnings
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from movecleaner.errors import InputError, TrackWarning
from movecleaner.io.files import protect
from movecleaner.io.text import open_text
from movecleaner.light.record import PEAK_WINDOW, SAMPLING_S

log = logging.getLogger("movecleaner")

FIRST_REAL_YEAR = 2001  # Clocks that were never set count from 2000, 1970 or 1900.
MAX_DRIFT = 0.001  # Nine hours a year. Quartz keeps to minutes, so more than this is a reset.
STAMP = r"(\d\d[./]\d\d[./]\d{4} \d\d:\d\d:\d\d)"
TIME = r"(?P<time>\d\d?[./]\d\d?[./]\d+ [\d:]+)"
NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?(?![.,]?\d)"  # Not the "1,054" of "1,054.931".
TIME_THEN_LIGHT = rf"^{TIME}[\s,;]+(?P<light>{NUMBER})"
LIG_ROW = rf"^[^,]*,{TIME},[^,]*,\s*(?P<light>[\d.]+)"
MAX_UNREADABLE = 0.1  # More than this share of rows is another format, not damage.
# Migrate Technology, the Swiss Ornithological Institute, and the British Antarctic Survey.
ROWS = {".lux": TIME_THEN_LIGHT, ".glf": TIME_THEN_LIGHT, ".lig": LIG_ROW}
STARTED, STOPPED = "(?:Start of logging|Starttime RTC)", "(?:End of logging|Stoptime RTC)"


def _find(pattern: str, header: str) -> str | None:
    found = re.search(pattern, header, re.IGNORECASE)
    return found[1].strip(" \t,;") if found else None


def _stamp(label: str, header: str) -> pd.Timestamp:
    text = _find(rf"{label}[^\d\n]*{STAMP}", header)
    return pd.to_datetime(text or "", dayfirst=True, utc=True, errors="coerce")


def _split(path: Path) -> tuple[str, pd.DataFrame]:
    """Return the header, and the rows' `time` and `light` as text. Other lines become NaN."""
    with open_text(path) as text:
        lines = [line.rstrip("\r\n") for line in text if line.strip()]
    rows = pd.Series(lines, dtype=object).str.extract(ROWS[path.suffix.lower()]).astype("string")
    first = rows["time"].first_valid_index()
    first = len(lines) if first is None else first
    return "\n".join(lines[:first]), rows.iloc[first:]


def _times(text: pd.Series) -> pd.Series:
    """Parse day-first times. A spreadsheet may have changed the year's length or cut seconds."""
    text = text.str.replace(".", "/")
    times = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us, UTC]")
    for form in ("%y %H:%M:%S", "%y %H:%M", "%Y %H:%M:%S", "%Y %H:%M"):
        if (left := times.isna()).any():
            parsed = pd.to_datetime(text[left], format=f"%d/%m/{form}", utc=True, errors="coerce")
            times = times.fillna(parsed.dt.as_unit("us"))
    return times


def _check_clock(times: pd.Series, name: str) -> None:
    if times.dt.day.max() <= 12 and times.dt.month.nunique() > times.dt.day.nunique():
        raise InputError(
            f"{name} has one day in each of several months, as if its dates had the month first. "
            "If a spreadsheet saved it, use the original."
        )
    if times.min().year < FIRST_REAL_YEAR:
        raise InputError(
            f"{name} has readings dated {times.min():%Y-%m-%d}, so the logger's clock was never "
            "set, or was reset. Positions need the true time. Correct or delete those rows."
        )


def _without_drift(times: pd.Series, header: str, name: str) -> pd.Series:
    """Spread the seconds that the clock lost over the deployment, if the header gives them."""
    if "driftadj" in name.lower() or _find(r"(drift.?adj|adjusted for.*drift)", header):
        return times
    started, stopped = _stamp(STARTED, header), _stamp(STOPPED, header)  # By the logger's clock.
    behind_s = (_stamp("Stoptime reference", header) - stopped).total_seconds()
    drift_s = float(_find(r"Drift \(secs\): *(-?\d+)", header) or behind_s)
    if abs(drift_s) < MAX_DRIFT * (duration_s := (stopped - started).total_seconds()):
        return times + ((times - started) * (drift_s / duration_s)).dt.round("s")
    log.info("%s gives no usable clock drift, so its times are left as they are.", name)
    return times


def read(path: str | PathLike[str], correct_drift: bool = True) -> pd.DataFrame:
    """Read a light logger's file.

    Parameters
    ----------
    path : str or path
        A Migrate Technology ``.lux``, Swiss Ornithological Institute ``.glf`` or British
        Antarctic Survey ``.lig`` file.
    correct_drift : bool, default True
        Spread the clock's drift, if the header gives it, evenly over the deployment. A file whose
        name or header says that it is drift-adjusted is not corrected again.

    Returns
    -------
    DataFrame
        A row a reading: ``track_id`` (the logger), ``timestamp`` (UTC), ``light`` (lux, or the
        logger's own units) and ``peak_window_s`` (the time before it, over which the logger kept
        the peak). Rows that cannot be read are left out, with a warning.

    Examples
    --------
    >>> from movecleaner import light
    >>> _ = Path("A1.lig").write_text("ok,17/06/11 21:14:30,40711.885069,7\\n")
    >>> light.read("A1.lig")
      track_id                 timestamp  light  peak_window_s
    0       A1 2011-06-17 21:14:30+00:00    7.0            0.0
    """
    path = Path(path).expanduser()
    if (kind := path.suffix.lower()) not in ROWS:
        raise InputError(f"{path.name} is not a light file. Give one of {', '.join(ROWS)}.")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    protect(path)
    header, rows = _split(path)
    times = _times(rows["time"])
    light = pd.to_numeric(rows["light"].str.replace(",", "."), errors="coerce").astype(float)
    readable = times.notna() & np.isfinite(light)
    if not readable.any():
        raise InputError(
            f"{path.name} holds no light readings. It is cut short, or not a {path.suffix} file. "
            "If a spreadsheet saved it, use the original."
        )
    if (~readable).sum() > 1 + MAX_UNREADABLE * len(readable):
        raise InputError(
            f"{(~readable).sum()} of the {len(readable)} rows of {path.name} cannot be read as a "
            "day-first time and a light level. If a spreadsheet saved it, use the original."
        )
    if not readable.all():
        warnings.warn(
            f"{path.name} is damaged or cut short: {(~readable).sum()} of its {len(readable)} "
            f"rows cannot be read, and are left out. The readings end on {times.max():%Y-%m-%d}.",
            TrackWarning,
            stacklevel=2,
        )
    times, light = times[readable], light[readable]
    _check_clock(times, path.name)
    if (stopped := _stamp(STOPPED, header)) - times.max() > pd.Timedelta(days=1):
        log.warning(
            f"{path.name} ends on {times.max().date()}, but the logger ran until {stopped.date()}: "
            "the file was cut, or the memory was full."
        )

    interval_s = times.diff().dt.total_seconds().abs().median() if len(times) > 1 else 0.0
    stores_peak = {".lux": not header or "max light" in header, ".glf": False, ".lig": True}[kind]
    times = _without_drift(times, header, path.name) if correct_drift else times
    hours, minutes = (_find(r"Timezone: *UTC *([+-]\d+:\d+)", header) or "+0:0").split(":")
    times = times - pd.Timedelta(hours=int(hours), minutes=int(hours[0] + minutes))
    logger = _find("(?:Logger number|Geolocator ID):(.+)", header) or path.stem
    readings = pd.DataFrame({"track_id": logger, "timestamp": times, "light": light})
    readings[PEAK_WINDOW] = float(max(interval_s - SAMPLING_S, 0) * stores_peak)
    readings.attrs |= {"light_unit": "lux"} if kind == ".lux" else {}
    return readings.reset_index(drop=True)
