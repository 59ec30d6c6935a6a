"""Quantities and lists as people say them."""

from collections.abc import Sequence

NAMES_SHOWN = 5


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:.1f}".removesuffix(".0")


def say_distance(metres: float) -> str:
    """Return a distance in words.

    >>> say_distance(41_250), say_distance(1_260), say_distance(87.4)
    ('41 km', '1.3 km', '87 m')
    """
    return f"{_short(metres / 1000)} km" if metres >= 999.5 else f"{_short(metres)} m"


def say_duration(seconds: float) -> str:
    """Return a duration in words.

    >>> say_duration(600), say_duration(5_400), say_duration(1)
    ('10 min', '1.5 h', '1 s')
    """
    for unit, size_s, from_s in (("days", 86_400, 172_800), ("h", 3600, 3570), ("min", 60, 59.5)):
        if seconds >= from_s:
            return f"{_short(seconds / size_s)} {unit}"
    return f"{seconds:.2g} s"


def say_names(names: Sequence[object], most: int = NAMES_SHOWN) -> str:
    """Return the first of some names, in quotes.

    >>> say_names(["ada", "bo", "cy"], most=2)
    "'ada', 'bo' and more"
    """
    return ", ".join(map(repr, names[:most])) + " and more" * (len(names) > most)
