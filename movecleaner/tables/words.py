"""What the words in a column's name suggest, where the name as a whole is not known.

They only propose a column. The caller then checks the column's values.
"""

import re
from collections.abc import Hashable
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DBASE_TYPE = re.compile(r",[CDFLMN](,\d+){0,2}$")  # As in "LATITUDE,N,12,7".
WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
RUN_TOGETHER = re.compile(
    r"gps|gnss|argos|utc|gmt|lmt|local|fix|loc|pos|msg|date|time|stamp|latitude|longitude|lat|long"
    r"|lon|deg|dd|num|sats?|used|count|animal|bird|collar|tag|device|serial|name|code|id"
)
LONGEST_NAME_WORDS = 8  # More make a sentence.

LAT = _set("lat latitude latitud latitudine breite breitengrad")
LON = _set("lon long lng longitude longtitude longitud longitudine länge laenge längengrad")
DATE = _set("date dates datum fecha data yyyy yyyymmdd")
CLOCK = _set("time times zeit uhrzeit hora heure ora tijd tid hh hhmmss")
TIME = DATE | CLOCK | _set("timestamp timestamps zeitstempel utc gmt ts epoch recorded")
OF_THE_FIX = _set("fix gps gnss argos loc location pos position pass event acq acquisition obs")
OF_THE_MESSAGE = _set("""
    msg message received receive reception sent upload uploaded download downloaded transmission
    transmit tx rx connect connection server import imported rtc scts scheduled processed
""")
# A place or a time that is not the fix's, or a measure of one.
OF_SOMETHING_ELSE = _set("""
    init initial deploy deployment deployed release released capture captured tagging tagged
    retrieval recovery colony nest home site origin start end first last prev previous next birth
    death created modified updated edited identified sunrise sunset dawn dusk min max
    err error sd se var sigma accuracy diff delta lag offset zone to since elapsed duration
    interval out dir direction hem hemisphere ref
""")
FILLERS = _set("of at the and de du y mm dd ss yy iso")
UTC = _set("utc gmt z")
OTHER_ZONE = re.compile(r"locale?|lokal|lmt|lt|(?:[ecmpahn]|ak|a[ecw]|nz)[sd]t|[cewm]es?t|bst|sast")

ANIMAL = _set("animal animals individual individuals indiv ind bird organism subject")
TAG = _set("tag collar device logger transmitter tracker ptt platform hardware")
LABEL = _set("id name code serial sn number no nr num identifier")
# What changes along one track, or is shared by many animals.
NO_ANIMAL = (TIME | LAT | LON) | _set("""
    year yr month week day night hour minute second season period phase stage burst trip segment
    state status behavior behaviour activity habitat site zone sensor type source method mode
    class lc quality valid flag error outlier sat satellite sex age species taxon comment comments
""")
SATELLITES = _set("sat sats satellite satellites sv svs")
COUNT = _set("n nb no num number count used")
RECEIVER = _set("gps gnss fix of in value")
HEIGHT = _set("height altitude alt elevation elev ele höhe hoehe altitud altura hoogte")
DATUM = _set("above mean sea level msl amsl asl ellipsoid ellipsoidal hae wgs 84 raw")
TIME_TO_FIX = re.compile(
    r"(gps|gnss|eobs)?(used)?(ttf?f|timeto(get|first)?fix|fixduration|(search(ing)?|navigation)time)"
    r"(s|secs?|seconds)?"
)
METRES_IN = dict.fromkeys(["m", "metres", "meters"], 1.0) | {"mm": 1e-3, "cm": 0.01, "km": 1e3}
METRES_IN |= dict.fromkeys(["ft", "feet"], 0.3048)


@lru_cache(maxsize=4096)
def words(name: Hashable) -> tuple[str, ...]:
    """Return the words and numbers in a name, in lower case.

    >>> words("PassDate"), words("Lat1(N)"), words("GPSLAT,N,12,7")
    (('pass', 'date'), ('lat', '1', 'n'), ('gps', 'lat'))
    """
    found: list[str] = []
    for word in map(str.lower, WORD.findall(DBASE_TYPE.sub("", str(name)))):
        parts = RUN_TOGETHER.findall(word)
        found += parts if "".join(parts) == word else [word]
    return tuple(found)


def suggests(name: Hashable, role: frozenset[str]) -> bool:
    """Say whether a name has a word of `role`, and none that gives it to something else.

    >>> suggests("time_at_fix", TIME), suggests("time_to_fix", TIME)
    (True, False)
    """
    own = words(name)
    is_short = len(own) <= LONGEST_NAME_WORDS
    return is_short and not role.isdisjoint(own) and OF_SOMETHING_ELSE.isdisjoint(own)


def is_local(name: Hashable) -> bool:
    """Say whether a name speaks of local time, or of a zone by its letters."""
    return UTC.isdisjoint(words(name)) and any(map(OTHER_ZONE.fullmatch, words(name)))


def names_track(name: Hashable) -> bool:
    """Say whether a name is that of an animal's or a tag's label.

    >>> names_track("COLLAR_CODE"), names_track("tag voltage")
    (True, False)
    """
    own = set(words(name))
    has_both = own & (ANIMAL | TAG) and own & LABEL
    return bool(has_both or "serial" in own) and own <= ANIMAL | TAG | LABEL | RECEIVER


def names_quality(name: Hashable, role: str) -> bool:
    """Say whether a name's words give it a role of quality.

    >>> names_quality("MSL_altitude_m", "height_m"), names_quality("canopy height", "height_m")
    (True, False)
    """
    own = set(words(name)) - RECEIVER
    if role == "height_m":
        return bool(own & HEIGHT) and own <= HEIGHT | DATUM | METRES_IN.keys()
    if role == "time_to_fix_s":
        return bool(TIME_TO_FIX.fullmatch("".join(words(name))))
    if role == "satellites":
        return bool(own & SATELLITES and own & COUNT) and own <= SATELLITES | COUNT
    return role == "dop" and own in ({"hdop"}, {"pdop"}, {"dop"}, {"horizontal", "dop"})


def metres_in_unit(name: Hashable) -> float | None:
    """Return the metres in the unit of length that ends a name, if one does.

    >>> metres_in_unit("Alt (ft)"), metres_in_unit("EHPE")
    (0.3048, None)
    """
    return METRES_IN.get(words(name)[-1]) if len(words(name)) > 1 else None
