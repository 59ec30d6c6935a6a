"""A receiver's log of NMEA sentences, as a row for each fix."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from movecleaner.arrays import Floats, Ints, Mask
from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT, to_numbers
from movecleaner.io.files import head
from movecleaner.io.read.coordinates import from_minutes
from movecleaner.io.read.grid import TITLE_ROWS, UNREAD_ROW
from movecleaner.io.read.times import DAY_S

# What each kind of sentence holds after its name, as far as we read it.
FIELDS = {
    "RMC": "clock status lat north lon east speed_knots course_deg date - - mode",
    "GGA": "clock lat north lon east status satellites hdop altitude_m",
    "GLL": "lat north lon east clock status mode",
    "ZDA": "clock day month year",
    "GSA": "- fix_type - - - - - - - - - - - - pdop",
}
# The sentences are ASCII, and receivers may write binary messages between them.
SENTENCE = re.compile(rb"\$[A-Z]{2}(?:RMC|GGA|GLL|ZDA|GSA),[ -#%-)+-~]*(?:\*\w?\w?|[\r\n])?")
REPORTED = ["satellites", "hdop", "pdop", "fix_type", "altitude_m", "speed_knots", "course_deg"]
MEASURED = ["A", "1", "2", "3", "4", "5"]  # Other statuses are void, reckoned or simulated.
HEX_VALUE = np.full(256, -256)
HEX_VALUE[list(b"0123456789ABCDEFabcdef")] = [*range(16), *range(10, 16)]
JITTER_S = 60.0  # A clock that goes back by more has passed midnight.


def is_nmea(file: Path) -> bool:
    """Say whether a file has a line that starts as a receiver's sentences do."""
    top = head(file, 1 << 14).replace(b"\0", b"")
    lines = top.splitlines()[:TITLE_ROWS] if b"$" in top else []
    return any(SENTENCE.match(line.lstrip(b" \t\xef\xbb\xbf")) for line in lines)


def nmea_table(file: Path) -> pd.DataFrame:
    """Return the fixes as text. A void fix has no position, and a damaged sentence is kept."""
    sentences = pa.array(SENTENCE.findall(file.read_bytes().replace(b"\0", b"")), pa.large_string())
    is_whole, sentences = _is_whole(sentences), pc.ascii_rtrim_whitespace(sentences)
    if not is_whole.any():
        raise InputError("Each of its NMEA sentences is damaged. Export the log again.")
    said = _fields(sentences.filter(is_whole)).set_axis(np.flatnonzero(is_whole))
    starts = _starts_fix(said.pop("name").to_numpy(), said["clock_s"].to_numpy())
    fixes = said.groupby(np.maximum.accumulate(np.where(starts, said.index, -1))).first()
    fixes = fixes[fixes["clock_s"].notna()]  # The receiver had not yet found the time.
    if fixes["day_s"].isna().all():
        raise InputError(
            "Its NMEA sentences hold no date, which only RMC and ZDA give. "
            "Export the log again with one of those."
        )
    seconds = _seconds(fixes.pop("day_s").to_numpy(), fixes.pop("clock_s").to_numpy())
    fixes.insert(0, "timestamp", np.round(seconds * 1000).astype("datetime64[ms]"))
    fixes = fixes.drop(columns=[name for name in REPORTED if fixes[name].isna().all()])
    cells = {name: pa.array(values).cast(pa.large_string()) for name, values in fixes.items()}
    table = pd.DataFrame(cells, dtype=TEXT).set_axis(fixes.index)
    table["timestamp"] += "Z"
    if len(damaged := np.flatnonzero(~is_whole)):
        unread = pd.DataFrame({UNREAD_ROW: sentences.take(damaged)}, dtype=TEXT).set_axis(damaged)
        table = pd.concat([table, unread]).sort_index()
    return table.fillna("").reset_index(drop=True)


def _is_whole(sentences: pa.LargeStringArray) -> Mask:
    """Return where the checksum is right or, if the logger writes none, the line has its end."""
    _, offsets, content = sentences.buffers()
    bounds = np.frombuffer(offsets, np.int64)[: len(sentences) + 1]
    text, stars = np.frombuffer(content, np.uint8), bounds[1:] - 3
    has_sum = text[stars] == ord("*")
    running = np.bitwise_xor.accumulate(text)
    stated = 16 * HEX_VALUE[text[stars + 1]] + HEX_VALUE[text[stars + 2]]
    is_right = running[stars - 1] ^ running[bounds[:-1]] == stated
    is_ended = text[stars + 2] < ord(" ")
    return np.where(has_sum, is_right, is_ended & (has_sum.mean() < 0.5))


def _fields(sentences: pa.Array) -> pd.DataFrame:
    """Return what each sentence says, in numbers."""
    parts = pc.split_pattern(pc.replace_substring(sentences, "*", ",,,"), ",")
    cells, bounds = parts.values, parts.offsets.to_numpy()
    names = cells.take(bounds[:-1]).dictionary_encode()
    layouts = [FIELDS[name[-3:]].split() for name in names.dictionary.to_pylist()]

    def field(name: str) -> pd.Series:
        places = np.array([own.index(name) + 1 if name in own else 0 for own in layouts], int)
        at = bounds[:-1] + places[names.indices]
        found = cells.take(pa.array(at, mask=(at == bounds[:-1]) | (at >= bounds[1:])))
        return pd.Series(found.fill_null(""), dtype=TEXT)

    def number(name: str) -> Floats:
        return to_numbers(field(name))

    # From version 4.10 a further V may follow the mode, and does not mean void.
    is_valid = field("status").isin(MEASURED) & (field("mode") != "N")
    is_valid &= field("north").isin(["N", "S"]) & field("east").isin(["E", "W"])
    said = {"name": names.indices.to_numpy()}
    for name, side in ("longitude", "east"), ("latitude", "north"):
        degrees = np.where(is_valid, from_minutes(number(name[:3])).round(8), np.nan)
        said[name] = np.where(field(side).isin(["W", "S"]), -degrees, degrees)
    clock, long_date = number("clock"), field("year") + field("month") + field("day")
    said["clock_s"] = clock // 10_000 * 3600 + clock // 100 % 100 * 60 + clock % 100
    days = pd.to_datetime(field("date"), format="%d%m%y", errors="coerce")
    days = days.fillna(pd.to_datetime(long_date, format="%Y%m%d", errors="coerce"))
    said["day_s"] = (days - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    return pd.DataFrame(said | {name: number(name) for name in REPORTED})


def _starts_fix(names: Ints, clock_s: Floats) -> Mask:
    """Return where a fix starts: the clock moves, or a kind of sentence comes round again."""
    starts, timed = np.zeros(len(names), dtype=bool), np.flatnonzero(~np.isnan(clock_s))
    seen, before_s = set[int](), None
    for row, name, now_s in zip(timed, names[timed].tolist(), clock_s[timed].tolist(), strict=True):
        if now_s != before_s or name in seen:
            starts[row], seen, before_s = True, set(), now_s
        seen.add(name)
    return starts


def _seconds(day_s: Floats, clock_s: Floats) -> Floats:
    """Return seconds since 1970. A fix without a date counts the midnights from one that has one.

    Between two dates, any days of sleep are taken to lie in the longest step of the clock.
    """
    steps_s = pd.Series((np.diff(clock_s, prepend=clock_s[0]) + JITTER_S) % DAY_S - JITTER_S)
    elapsed_s = steps_s.cumsum()
    start_s = day_s + clock_s - elapsed_s
    gap = start_s.notna().cumsum().shift(fill_value=0)
    is_awake = steps_s.index >= steps_s.groupby(gap).transform("idxmax")
    start_s = start_s.bfill().where(is_awake | (gap == 0)).fillna(start_s).ffill()
    return (start_s + elapsed_s).to_numpy()
