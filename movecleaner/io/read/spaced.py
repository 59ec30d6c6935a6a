"""Text whose cells are parted by spaces, or stand in columns of a fixed width."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from movecleaner.errors import InputError
from movecleaner.io.read.header import LEAST_COLUMNS, ZEROS, roles_named, split_line

RULE = re.compile(r"[\s=_*+|-]*")


def lines_of(block: str) -> list[str]:
    """Return the lines that are more than blanks and dashes."""
    return [line for line in re.split("[\r\n]", block) if not RULE.fullmatch(line)]


def spaced_layout(
    header: str | Sequence[str], body: Iterable[str]
) -> tuple[list[str], Callable[[str], list[str]]]:
    """Return the names, and what cuts a line into cells. `header` is a line, or given names."""
    heading = header if isinstance(header, str) else ""
    names = split_line(header, " ") if isinstance(header, str) else list(header)
    filled: set[int] = set()  # The places at which any row has a character.
    odd = None
    for line in (line.rstrip("\r\n") for line in body if not RULE.fullmatch(line)):
        filled |= _filled(line.translate(ZEROS))
        odd = odd or (line if len(split_line(line, " ")) != len(names) else None)
    cuts = _cuts(filled, heading)

    def cut(line: str) -> list[str]:
        return [line[start:stop].strip() for start, stop in pairwise(cuts)]

    fixed = cut(heading) if heading else names
    is_aligned = LEAST_COLUMNS <= len(fixed) == len(cuts) - 1
    is_aligned &= all("  " not in name and len(roles_named((name,))) < 2 for name in fixed)
    # Names and cells that hold spaces can add up to the right count by chance.
    if is_aligned and (odd or fixed == re.split(r"\s{2,}", heading.strip())):
        return fixed, cut
    if odd:
        raise InputError(
            f"Spaces separate the {len(names)} names of its columns, but the row {odd.strip()!r} "
            f"has {len(split_line(odd, ' '))} parts, and the columns do not line up. "
            "Export it as CSV, or save it so from a spreadsheet."
        )
    return names, lambda line: split_line(line, " ")


@lru_cache(maxsize=1024)
def _filled(line: str) -> set[int]:
    return {place for place, letter in enumerate(line) if letter != " "}


def _cuts(body: set[int], heading: str) -> list[int]:
    """Return where each column starts, and the end.

    One space parts two columns only if each has a name and cells. Otherwise it lies within a name
    such as "Fix Status", or between a date and its time.
    """
    filled = sorted(body | _filled(heading))
    spans = [
        (run[0], run[-1] + 1) for run in np.split(filled, np.flatnonzero(np.diff(filled) > 1) + 1)
    ]

    def is_whole(start: int, stop: int) -> bool:
        return bool(body & {*range(start, stop)} and (heading[start:stop].strip() or not heading))

    starts = [0]
    for (_, end), (start, stop) in pairwise(spans):
        if start - end > 1 or (is_whole(starts[-1], end) and is_whole(start, stop)):
            starts.append(start)
    return [*starts, filled[-1] + 1]
