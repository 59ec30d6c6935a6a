"""What stays the same in the names that a tag's downloads are given."""

import re
from collections.abc import Iterable

import pandas as pd

from movecleaner.tables import columns
from movecleaner.tables.labels import track_name

# The column of each row's file, if that no longer names its track.
SOURCE_FILE = "source_file"
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:[0-2]\d|3[01])"
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
STAMP = re.compile(
    rf"(?<!\d)(?:{_YEAR}[-_. ]?{_MONTH}[-_. ]?{_DAY}|{_DAY}[-_. ]?{_DAY}[-_. ]?{_YEAR}"
    rf"|\d\d?[-_. ]?{_MONTH_NAME}[-_. ]?(?:{_YEAR}|\d\d))"
    r"(?:[-_ T]?[0-2]\d[-_.h]?[0-5]\d(?:[-_.]?[0-5]\d)?)?(?!\d)"
    r"| ?\(\d\d?\)$|[- ]+copy$",  # What browsers and file managers add to a second file.
    re.IGNORECASE,
)
NO_TAG = re.compile(r"(?:export|download|data|gps|fixes|tracks?|positions|locations| )*")


def undated(name: str) -> str:
    """Return a file's name without the date and time of its download.

    >>> undated("PinPoint 150988 2023-03-13 09-10-11_V8"), undated("ada_13Mar2023 (2)")
    ('pinpoint 150988 v8', 'ada')
    """
    return columns.plain_name(STAMP.sub(" ", name)).replace("_", " ")


def by_date(name: str) -> str:
    """Return what sorts the names of a tag's downloads by their dates.

    >>> by_date("ada 28.05.2024") < by_date("ada 04.06.2024")
    True
    """
    return re.sub(rf"(?<!\d)({_DAY})[-_. ]?({_MONTH})[-_. ]?({_YEAR})", r"\3\2\1", name)


def tracks_of_files(table: pd.DataFrame) -> dict[str, str]:
    """Return the track of each name by which a table's rows have been known, its own included."""
    ids = columns.track_ids(table)
    found = {}
    if SOURCE_FILE in table:
        pairs = pd.DataFrame({"file": table[SOURCE_FILE].array, "track": ids.array})
        pairs = pairs.drop_duplicates().dropna().drop_duplicates("file", keep=False)
        found = {str(file): track_name(track) for file, track in pairs.to_numpy()}
    return found | {name: name for name in map(track_name, ids.dropna().unique())}


def tracks_meant(names: Iterable[str], table: pd.DataFrame) -> dict[str, str]:
    """Return the track of each name that its rows have had, or that an earlier download had."""
    known, names = tracks_of_files(table), set(names)
    found = {name: known[name] for name in names & known.keys()}
    dated = [name for name in names - known.keys() if STAMP.search(name)]
    if dated and (SOURCE_FILE in table or not columns.names_animals(table)):
        tags = pd.Series(list(known.values()), list(map(undated, known)), dtype=object)
        tags = tags[tags.groupby(level=0).transform("nunique") == 1].to_dict()
        named = {name: undated(name) for name in dated if not NO_TAG.fullmatch(undated(name))}
        found |= {name: tags[tag] for name, tag in named.items() if tag in tags}
    return found
