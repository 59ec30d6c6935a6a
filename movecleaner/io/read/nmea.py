"""A receiver's log of NMEA sentences, as a row for each fix."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pynmea2

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.read.header import TITLE_ROWS
from movecleaner.io.read.tidy import UNREAD_ROW
from movecleaner.io.text import open_text

SENTENCE = re.compile(r"\s*\$[A-Z]{2}(RMC|GGA|GLL|ZDA|GSA),")
# The library's names for what a sentence says of its fix, and ours.
FIELDS = {
    "num_sats": "satellites",
    "horizontal_dil": "hdop",
    "pdop": "pdop",
    "mode_fix_type": "fix_type",
    "altitude": "altitude_m",
    "spd_over_grnd": "speed_knots",
    "true_course": "course_deg",
}
FIRST = ["timestamp", "longitude", "latitude"]


def is_nmea(file: Path) -> bool:
    """Say whether a file has a line that starts as a receiver's sentences do."""
    with file.open("rb") as raw:  # The sentences are ASCII, and nothing more need be decoded.
        top = raw.read(1 << 14).replace(b"\0", b"").decode("ascii", "ignore").splitlines()
    return any(map(SENTENCE.match, islice(top, TITLE_ROWS)))


def nmea_table(file: Path) -> pd.DataFrame:
    """Return the fixes as text. A void fix has no position, and a damaged sentence is kept."""
    with open_text(file) as lines:
        table = pd.DataFrame(_fixes(lines))
    table = table.reindex(columns=list(dict.fromkeys([*FIRST, "date", "clock", *table])))
    if table["date"].isna().all():
        raise InputError(
            "Its NMEA sentences hold no date, which only RMC and ZDA give. "
            "Export the log again with one of those."
        )
    clock = pd.to_timedelta(table.pop("clock"))
    dated = pd.to_datetime(table.pop("date")) + clock
    # A sentence without a date takes the one that puts it nearest to the last that had one.
    near = dated.ffill().bfill()
    times = near.dt.normalize() + clock
    times += (near - times).dt.round("D")
    table["timestamp"] = times.dt.strftime("%Y-%m-%d %H:%M:%S.%fZ")
    return table.astype(TEXT).fillna("")


def _fixes(lines: Iterable[str]) -> Iterator[dict[str, str]]:
    """Join the sentences that follow one another with the same time."""
    fix: dict[str, str] = {}
    for line in filter(SENTENCE.match, lines):
        try:
            said = _fields(pynmea2.parse(line.strip()))
        except (ValueError, TypeError, AttributeError):
            yield {UNREAD_ROW: line.strip()}
            continue
        if said.get("clock", fix.get("clock")) != fix.get("clock"):
            if "clock" in fix:
                yield fix
            fix = {}
        fix = said | fix
    if "clock" in fix:
        yield fix


def _fields(sentence: pynmea2.NMEASentence) -> dict[str, str]:
    said = {ours: getattr(sentence, theirs, None) for theirs, ours in FIELDS.items()}
    if sentence.sentence_type != "GSA":
        if sentence.timestamp is None:  # The receiver has not yet found the time.
            return {}
        said["clock"] = pd.Timedelta(sentence.timestamp.strftime("%H:%M:%S.%f")).round("ms")
    if getattr(sentence, "year", True) and (date := getattr(sentence, "datestamp", None)):
        said["date"] = date.isoformat()
    if getattr(sentence, "lat", "") and sentence.lon and sentence.is_valid:
        said["longitude"] = round(sentence.longitude, 8)
        said["latitude"] = round(sentence.latitude, 8)
    if said["satellites"]:
        said["satellites"] = int(said["satellites"])  # 04 is a count, not a code.
    return {name: str(value) for name, value in said.items() if value not in (None, "")}
