"""Text whose cells are parted by spaces, or stand in columns of a fixed width."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from movecleaner.errors import InputError
from movecleaner.io.read.header import LEAST_COLUMNS, roles_named, split_line

RULE = re.compile(r"[\s=_*+|-]*")


def lines_of(block: str) -> list[str]:
    """Return the lines that are more than blanks and dashes."""
    return [line for line in re.split("[\r\n]", block) if not RULE.fullmatch(line)]


def spaced_layout(
    header: str | Sequence[str], blocks: Iterable[str]
) -> tuple[list[str], Callable[[str], list[str]]]:
    """Return the names, and what cuts a line into cells. `header` is a line, or given names."""
    heading = header if isinstance(header, str) else ""
    names = split_line(header, " ") if isinstance(header, str) else list(header)
    inked, odd = _ink([]), None
    for lines in map(lines_of, blocks):
        inked = _either(inked, _ink(lines))
        odd = odd or next((ln for ln in lines if len(split_line(ln, " ")) != len(names)), None)
    cuts = _cuts(inked, heading)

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


def _ink(lines: list[str]) -> np.ndarray:
    """Return the places at which any line has a character."""
    inked = np.zeros(max(map(len, lines), default=0), dtype=bool)
    for line in lines:
        inked[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
    return inked


def _either(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    short, long = sorted([one, other], key=len)
    return long | np.pad(short, (0, len(long) - len(short)))


def _cuts(body: np.ndarray, heading: str) -> list[int]:
    """Return where each column starts, and the end.

    One space parts two columns only if each has a name and cells. Otherwise it lies within a name
    such as "Fix Status", or between a date and its time.
    """
    inked = _either(body, _ink([heading]))
    spans = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2).tolist()

    def is_whole(start: int, stop: int) -> bool:
        return bool(body[start:stop].any() and (heading[start:stop].strip() or not heading))

    starts = [0]
    for (_, end), (start, stop) in pairwise(spans):
        if start - end > 1 or (is_whole(starts[-1], end) and is_whole(start, stop)):
            starts.append(start)
    return [*starts, len(inked)]
