"""Names for columns in formats that restrict them."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count

from movecleaner.tables.columns import plain_name

SHAPEFILE_WIDTH = 10
SHORT_NAMES = {
    "error_class": "err_class",
    "outlier_score": "score",
    "outlier_reason": "reason",
    "doubt_reason": "doubt",
    "flagged_by_sequential": "by_scan",
    "flagged_by_speed_cap": "by_speed",
    "flagged_by_joint_probability": "by_joint",
    "flagged_by_gps_quality": "by_quality",
    "timestamp_utc": "time_utc",
    "individual_local_identifier": "animal_id",
    "individual_taxon_canonical_name": "taxon",
    "tag_local_identifier": "tag_id",
    "location_long": "lon",
    "location_lat": "lat",
    "sensor_type": "sensor",
    "manually_marked_outlier": "man_outl",
    "manually_marked_valid": "man_valid",
    "import_marked_outlier": "imp_outl",
    "algorithm_marked_outlier": "alg_outl",
    "gps_satellite_count": "satellites",
    "eobs_horizontal_accuracy_estimate": "error_m",
    "height_above_ellipsoid": "height_ell",
    "height_above_msl": "height_msl",
}


def short_name(name: str) -> str:
    """Return a name that fits a Shapefile, and that a reader can still guess.

    >>> short_name("eobs:battery-voltage"), short_name("flagged_by_detour")
    ('batte_volt', 'by_detour')
    """
    if len(name) <= SHAPEFILE_WIDTH and xml_name(name) == name:
        return name
    plain = plain_name(xml_name(name))
    if plain in SHORT_NAMES:
        return SHORT_NAMES[plain]
    if len(plain) > SHAPEFILE_WIDTH:
        plain = re.sub(r"^(flagged|eobs|gps|argos)_", "", plain)
    words = plain.split("_")
    words = words if len(words) < 3 or len(plain) <= SHAPEFILE_WIDTH else [words[0], words[-1]]
    while len("_".join(words)) > SHAPEFILE_WIDTH:
        longest = max(reversed(range(len(words))), key=lambda place: len(words[place]))
        words[longest] = words[longest][:-1]
    return "_".join(words)


def xml_name(name: str) -> str:
    """Return a name of ASCII letters, digits and underscores, which starts with a letter."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    name = re.sub(r"\W", "_", unaccented)
    return name if name[:1].isalpha() else f"x{name}"


def free_name(name: str, taken: Iterable[Hashable], width: int | None = None) -> str:
    """Return `name`, numbered if it is taken in any letter case."""
    lowered = {str(other).lower() for other in taken}
    endings = (f"_{number}" if number > 1 else "" for number in count(1))
    choices = (name[: width and width - len(ending)] + ending for ending in endings)
    return next(choice for choice in choices if choice.lower() not in lowered)


def field_names(names: Sequence[str], spell: Callable[[str], str], width: int | None) -> list[str]:
    """Return a distinct field for each name. Names that need no respelling choose first."""
    fields: dict[str, str] = {}
    for name in sorted(names, key=lambda name: spell(name) != name):
        fields[name] = free_name(spell(name) or "unnamed", ["geometry", *fields.values()], width)
    return [fields[name] for name in names]
