"""Which column plays which role, in one table of aliases."""

import json
import re
from collections.abc import Hashable, Iterable
from datetime import time, tzinfo
from functools import lru_cache
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from movecleaner.arrays import Mask
from movecleaner.errors import InputError
from movecleaner.tables import words

Labels: TypeAlias = dict[Hashable, pd.Series]

# Best first. Case, spacing, punctuation and a trailing unit do not count: `date_time_gmt` is
# also "Date & Time [GMT]", and `latitude` is also "Latitude (deg)".
_SPELLINGS = {
    # UTC before a time of no stated zone, and the fix's time before that of its record.
    "time": """
        timestamp_utc utc_date_time date_time_utc gmt_date_time date_time_gmt utc_timestamp
        timestamp_gmt gmt_timestamp acq_time_utc fix_time_utc fix_time_gmt utc_time time_utc
        gmt_time time_gmt utc_date date_utc gmt_date date_gmt utc gmt
        gps_fix_time loc_date location_date date_de_loc timestamp fix_date_time gps_date_time
        collecting_time
        date_time fix_time fix_date acquisition_time acq_time rec_date_time timestamp_of_fix
        date_and_time time t date gps_time gps_date d_date day
    """,
    "local_time": """
        study_local_timestamp local_timestamp timestamp_local local_date_time date_time_local
        acq_time_lmt local_time time_local lmt_time local_date date_local lmt_date
    """,
    # The animal before its tag.
    "track": """
        individual_local_identifier track_id individual_id animal_id traj_id trajectory_id
        individual_name animal_name individual animal bird_id organism_id deployment_id deploy_id
        tag_local_identifier id band band_number ring ring_number tag_id collar_id id_collar
        device_id device_info_serial logger_id platform_id_no platform_id ptt ptt_id argos_id
        ctn tag_serial_number collar_serial_number uuid
        device_name dev_name collar tag logger ref name aid
    """,
    "lon": """
        location_long location_lon gps_longitude longitude lon long lng gps_lon gps_long
        decimal_longitude longitude_e longitude_e_w lon_e argos_longitude
    """,
    "lat": """
        location_lat gps_latitude latitude lat gps_lat
        decimal_latitude latitude_n latitude_n_s lat_n argos_latitude
    """,
    "x": "x easting utm_easting utm_x x_utm gps_utm_easting point_x coords_x1",
    "y": "y northing utm_northing utm_y y_utm gps_utm_northing point_y coords_x2",
    "satellites": """
        gps_satellite_count gnss_satellite_count satellite_count satellites nsat nsats sat_count
        sats sats_used num_sats satellites_used satellite_used no_satellites no_sats num_satellites
        number_of_satellites
    """,
    "dop": """
        gps_hdop gnss_hdop hdop gps_horizontal_dilution gps_dop gnss_dop dop gps_pdop gnss_pdop
        pdop gps_positional_dilution
    """,
    "fix_type": "gps_fix_type gps_fix_type_raw gnss_fix_type fix_type eobs_type_of_fix nav 2d_3d",
    "residual": "residual",
    "error_m": """
        eobs_horizontal_accuracy_estimate horizontal_accuracy_estimate location_error_numerical
        location_error error_m gps_horizontal_error horizontal_error horizontal_accuracy h_accuracy
        ehpe position_error position_uncertainty coordinate_uncertainty_in_meters
        location_error_3d 3d_error argos_error_radius error_radius
    """,
    "argos_class": """
        argos_lc lc argos_class argos_location_class location_class loc_class loc_quality
        location_quality qual_class lq
    """,
    "semi_major_m": "argos_semi_major smaj semi_major semi_major_axis error_semi_major_axis",
    "semi_minor_m": "argos_semi_minor smin semi_minor semi_minor_axis error_semi_minor_axis",
    "ellipse_deg": """
        argos_orientation eor ellipse_orientation error_ellipse_orientation orientation
    """,
    "sd_east_m": "sd_east_m sd_east x_sd lon_err lon_sd var_x",
    "sd_north_m": "sd_north_m sd_north y_sd lat_err lat_sd var_y",
    # These two have too many spellings to list: see `words.names_quality`.
    "height_m": "height_m",
    "time_to_fix_s": "time_to_fix_s",
}
ALIASES = {role: tuple(names.split()) for role, names in _SPELLINGS.items()}
QUALITY_ROLES = tuple(ALIASES)[tuple(ALIASES).index("satellites") :]
CIRCUMSTANCES = ("height_m", "time_to_fix_s")  # They hint at a fix's error, but do not state it.
# The names of tracks that can only mean one animal. Others may be its trips, or its tags.
ANIMALS = """
    individual_local_identifier individual_id animal_id individual_name animal_name individual
    animal bird_id organism_id
""".split()  # noqa: SIM905
# "â" is what is left of a degree sign after a trip through the wrong encoding.
UNIT = re.compile(r"(_?(decimal|degrees|deg|wgs_?84)|_(dd|m|metres|meters|â|º|[ymdhs_]{5,}))+$")
# Such a column names a track only if its values repeat.
MAY_LABEL_ROWS = ("id", "ref", "name", "uuid")
FEW_LABELS = 10
UNNAMED = "N/A"  # Vectronic's animal, until someone types a name.

WHOLE_TIME, TIME_ALONE, DATE_ALONE = range(3)  # What a column holds, in order of preference.
OTHER_DATE_FORM = r"\d\d?[/.-]\w{1,3}[/.-]\d\d"

# Keys of `attrs` under which `set_columns` remembers its choices.
CHOSEN = {"time": "movecleaner.time", "track": "movecleaner.track"}
CLASS_COLUMN = "movecleaner.argos_class"  # The key for classes that were known by their values.
QUALITY = "movecleaner.quality"  # The key for what `columns=` said, as JSON.
FILE_TRACK = "movecleaner.file_track"  # The key for the column that holds only files' names.
ONLY_TRACK = "track"  # The name of the track in a table that names none.


def plain_name(name: Hashable) -> str:
    """Return a column's name without its case and punctuation.

    >>> plain_name("eobs:Horizontal-accuracy.estimate")
    'eobs_horizontal_accuracy_estimate'
    """
    return re.sub(r"[\W_]+", "_", str(name).lower()).strip("_")


@lru_cache(maxsize=4096)
def _keys(name: str) -> tuple[str, str]:
    """Return a name's letters and digits, with and without its unit."""
    plain = plain_name(words.DBASE_TYPE.sub("", name))
    return plain.replace("_", ""), UNIT.sub("", plain).replace("_", "")


@lru_cache(maxsize=256)
def _ranks(aliases: tuple[str, ...]) -> dict[str, int]:
    return {_keys(alias)[0]: place for place, alias in enumerate(aliases)}


def matching(names: Iterable[Hashable], *aliases: str) -> list[Hashable]:
    """Return the names that are any of `aliases`, in the aliases' order.

    >>> matching(["Long. 1", "Lon", "Longitude [deg]"], "longitude", "lon")
    ['Longitude [deg]', 'Lon']
    """
    return list(_matching(tuple(names), aliases))


@lru_cache(maxsize=4096)  # A folder's files ask the same questions.
def _matching(names: tuple[Hashable, ...], aliases: tuple[str, ...]) -> list[Hashable]:
    rank = _ranks(aliases)
    places = {name: [rank[key] for key in _keys(str(name)) if key in rank] for name in names}
    return sorted((name for name in places if places[name]), key=lambda name: places[name][0])


def named(table: pd.DataFrame, *aliases: str) -> list[Hashable]:
    """Return the columns that go by any of `aliases`, in the aliases' order."""
    return matching(table.columns, *aliases)


def describe_columns(table: pd.DataFrame) -> str:
    """List a table's columns, for an error message."""
    return ", ".join(repr(str(column)) for column in table.columns)


def with_roles(table: pd.DataFrame, **roles: Hashable | None) -> pd.DataFrame:
    """Return the table, remembering which columns hold its ``time`` and its ``track``."""
    table = table.copy(deep=False)
    for role, name in roles.items():
        if name is None:
            continue
        if name not in table.columns:
            raise InputError(
                f"{role} names the column {name!r}, but the table has {describe_columns(table)}."
            )
        table.attrs[CHOSEN[role]] = name
        if role == "track":
            table.attrs.pop(FILE_TRACK, None)
    return table


def _chosen(table: pd.DataFrame, role: str) -> Hashable | None:
    name = table.attrs.get(CHOSEN[role])
    return name if name in table.columns else None


def chosen_quality(table: pd.DataFrame, role: str) -> dict[Hashable, str]:
    """Return the columns that the user gave a role of quality, each with the user's word for it."""
    given = json.loads(table.attrs.get(QUALITY, "{}"))
    keys = [key for key in given if quality_role(key) == role]
    return {name: key for key in keys for name in named(table, given[key])}


def quality_role(word: str) -> str | None:
    """Return the role of quality that a word means.

    >>> quality_role("HDOP"), quality_role("error_m"), quality_role("time")
    ('dop', 'error_m', None)
    """
    return next((role for role in QUALITY_ROLES if quality_names([word], role)), None)


def quality_names(names: Iterable[Hashable], role: str) -> list[Hashable]:
    """Return the names that have a role of quality, best first.

    >>> quality_names(["Alt (ft)", "EHPE [cm]", "Error radius (km)"], "error_m")
    ['EHPE [cm]', 'Error radius (km)']
    """
    return list(_quality_names(tuple(names), role))


@lru_cache(maxsize=1024)
def _quality_names(names: tuple[Hashable, ...], role: str) -> tuple[Hashable, ...]:
    in_metres = {name: name for name in names}
    for name in names:
        if words.metres_in_unit(name) not in (None, 1):
            in_metres[name] = " ".join([*words.words(name)[:-1], "m"])
    known = matching(in_metres.values(), *ALIASES[role], role)
    listed = [name for spelling in known for name in names if in_metres[name] == spelling]
    return tuple(dict.fromkeys([*listed, *(n for n in names if words.names_quality(n, role))]))


def is_guessed(table: pd.DataFrame, role: str) -> bool:
    """Say whether neither the user nor the reader has settled the column of a role."""
    return _chosen(table, role) is None


def time_column(table: pd.DataFrame) -> Hashable | None:
    """Return the name of the time column, or None if the time is the index."""
    if (chosen := _chosen(table, "time")) is not None:
        return chosen
    candidates = named(table, *ALIASES["time"])
    candidates.sort(key=lambda name: _time_rank(table[name]))
    if isinstance(table.index, pd.DatetimeIndex) and not any(
        table[name].dtype.kind == "M" and _time_rank(table[name]) == WHOLE_TIME
        for name in candidates[:1]
    ):
        return None
    if not candidates and (levels := matching(table.index.names, *ALIASES["time"])):
        raise InputError(
            f"The time, {levels[0]!r}, is in the index. Make it a column with gdf.reset_index()."
        )
    if not candidates:
        raise InputError(
            f"No time column was recognised among {describe_columns(table)}. "
            "Name it with gdf.move.set_columns(time=...)."
        )
    return candidates[0]


def _time_rank(values: pd.Series) -> int:
    """Put dates with times first, and a time alone, which is an error, before a date alone."""
    # Every 24th fix of an hourly track would be at midnight, so the sample is uneven.
    rows = np.random.default_rng(0).choice(len(values), min(len(values), 100), replace=False)
    sample = values.iloc[rows].dropna()
    if sample.dtype.kind == "M" and len(sample):
        times = pd.DatetimeIndex(sample.astype(object))
        return DATE_ALONE if (times.time == time.min).all() else WHOLE_TIME
    text = sample.astype(str)
    patterns = (r"\d{4}.*\d:\d\d", r"\d:\d\d", r"^\d{4}-")
    return next((rank for rank, p in enumerate(patterns) if text.str.contains(p).any()), 3)


def time_layout(table: pd.DataFrame) -> tuple[Hashable, tzinfo | str | None]:
    """Return the name and the zone that a new column of times should have, to match the table."""
    given = table.index if (name := time_column(table)) is None else table[name]
    zone = getattr(given.dtype, "tz", None) if given.dtype.kind == "M" else "UTC"
    return given.name or "timestamp", zone


def has_dates_alone(table: pd.DataFrame) -> bool:
    """Say whether the table's times lack their time of day."""
    name = time_column(table)
    return _time_rank(table.index.to_series() if name is None else table[name]) == DATE_ALONE


def track_column(table: pd.DataFrame, labels: Labels | None = None) -> Hashable | None:
    """Return the name of the column that tells the animals apart, if there is one.

    If `table` is only a sample, `labels` is `count_labels` of the whole.
    """
    if (chosen := _chosen(table, "track")) is not None:
        return chosen
    if not (candidates := _track_candidates(count_labels(table) if labels is None else labels)):
        return None
    # If one label of the best-named column covers two animals, the animals' column is the track.
    best, animals = candidates[0], matching(candidates[1:], *ANIMALS)
    if animals and not matching([best], *ANIMALS) and _splits(table[animals[0]], table[best]):
        return animals[0]
    return best


def count_labels(table: pd.DataFrame) -> Labels:
    """Count the labels in each column that is named as tracks are."""
    # Fastloc's header repeats "Id" for each satellite in view.
    names = [name for name in track_names(table.columns) if f"{name}.2" not in table.columns]
    return {name: table[name].value_counts(sort=False) for name in names}


def track_names(names: Iterable[Hashable]) -> list[Hashable]:
    """Return the names that may be a track's, best first: the known ones, then by their words."""
    names = list(names)
    worded = sorted(
        filter(words.names_track, names), key=lambda n: not words.suggests(n, words.ANIMAL)
    )
    return list(dict.fromkeys([*matching(names, *ALIASES["track"]), *worded]))


def _splits(fine: pd.Series, coarse: pd.Series) -> bool:
    """Say whether some label of `coarse` has several of `fine`. Blanks are no labels."""
    pairs = pd.DataFrame({"fine": fine.array, "coarse": coarse.array}).drop_duplicates().dropna()
    return bool(pairs[(pairs.astype(str) != "").all(axis="columns")]["coarse"].duplicated().any())


def _track_candidates(counted: Labels) -> list[Hashable]:
    """Return the columns that may name the tracks, best first, or else one doubtful column."""
    sound: list[Hashable] = []
    doubtful: list[Hashable] = []
    for name in track_names(counted):
        counts = counted[name].set_axis(counted[name].index.astype(str).str.strip())
        counts = counts[(counts > 0) & (counts.index != "")]
        labels = counts.index
        is_vague = plain_name(name) in MAY_LABEL_ROWS or not matching([name], *ALIASES["track"])
        if labels.empty or (is_vague and _labels_rows(counts)):
            continue
        # Many labels that each repeat a few times are row numbers, counted anew for each collar.
        may_count = is_vague and len(labels) > max(FEW_LABELS, counts.max())
        is_named = UNNAMED not in labels and labels.tolist() != ["NA"]
        (sound if is_named and not may_count else doubtful).append(name)
    return sound or doubtful[:1]


def _labels_rows(counts: pd.Series) -> bool:
    """Say whether a column numbers the rows. A few names with one fix each are still animals."""
    if len(counts) == 1 or counts.max() > 1:
        return False
    return len(counts) > FEW_LABELS or bool(counts.index.str.fullmatch(r"0|[1-9]\d*").all())


def names_animals(table: pd.DataFrame) -> bool:
    """Say whether the table has a track column that is more than the name of its file."""
    return track_column(table) not in (None, table.attrs.get(FILE_TRACK))


def utc_times(table: pd.DataFrame) -> pd.Series:
    """Return each row's time in UTC. A time without a zone is taken to be in UTC."""
    name = time_column(table)
    times = table.index.to_series() if name is None else table[name]
    if pd.api.types.is_datetime64_any_dtype(times) and "date32" not in str(times.dtype):
        return times.dt.tz_convert("UTC") if times.dt.tz else times.dt.tz_localize("UTC")
    text = times.astype("string").str.strip().str.removesuffix(" UTC")
    parsed = pd.to_datetime(text, utc=True, format="ISO8601", errors="coerce")
    is_unread = parsed.isna() | pd.api.types.is_numeric_dtype(times)
    unread = text[is_unread & (text.fillna("") != "")]
    if len(unread) <= np.count_nonzero(~is_unread):  # Stray text is no time, but a date is one.
        unread = unread[unread.str.match(OTHER_DATE_FORM)]
    if len(unread):
        remedy = (
            "Join it to the date in one column"
            if _time_rank(unread) == TIME_ALONE and not re.match(OTHER_DATE_FORM, unread.iloc[0])
            else "Convert it with pandas.to_datetime"
        )
        raise InputError(
            f"The time column {name!r} holds values such as {unread.iloc[0]!r}, which are not "
            f"times in the form 2024-03-31 14:05:00. {remedy}, "
            "or load the file with movecleaner.read."
        )
    return parsed


def utc_array(table: pd.DataFrame) -> NDArray[np.datetime64]:
    """Return `utc_times` as a NumPy array, in microseconds."""
    return utc_times(table).dt.tz_localize(None).to_numpy("datetime64[us]")


def track_ids(table: pd.DataFrame) -> pd.Series:
    """Return each row's track."""
    name = track_column(table)
    if name is not None:
        return table[name]
    for level in matching(table.index.names, *ALIASES["track"]):
        if not (labels := table.index.get_level_values(level)).is_unique:
            return pd.Series(labels, index=table.index)
    return pd.Series(ONLY_TRACK, index=table.index, name="track_id")


def says(table: pd.DataFrame, alias: str, answer: bool) -> Mask:
    """Return where a true-or-false column gives `answer`. A blank gives neither."""
    words = {"true", "t", "1", "1.0", "yes"} if answer else {"false", "f", "0", "0.0", "no"}
    found = np.zeros(len(table), dtype=bool)
    for name in named(table, alias):
        codes, labels = pd.factorize(table[name])
        found |= np.array([*(str(v).strip().lower() in words for v in labels), False])[codes]
    return found
