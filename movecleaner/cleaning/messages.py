"""Tell the user how a run went: one line of counts, and one warning with what needs a decision."""

import logging
import re
import warnings
from collections.abc import Mapping
from typing import Any

from movecleaner.errors import TrackWarning
from movecleaner.tables.verdicts import STATUSES
from movecleaner.wording import say_names

# Remarks are stored as text, so they are known by their words.
REMOVAL = re.compile("set aside as|removed as outliers")
TOO_SHORT = "Too short to judge"
NO_DECISION = re.compile(f"{TOO_SHORT}|1 fix is dated .* set aside")
KIND_WORDS = 3  # Remarks that open with so many words in common are of one kind.
TRACKS_SHOWN = 2  # Of those with the same kind of remark. The others are only named.

logger = logging.getLogger("movecleaner")


def tell(provenance: Mapping[str, Any], all_remarks_are: str, stacklevel: int) -> None:
    """Log a run's counts. Warn of every period that was removed, and then of each kind of doubt."""
    counts, tracks = provenance["counts"], provenance["tracks"]
    unusable = {status: counts[status] for status in STATUSES[2:] if counts[status]}
    causes = ", ".join(f"{n_rows:,} {status}" for status, n_rows in unusable.items())
    doubtful = sum(track["doubtful"] for track in tracks.values())
    of_kept = f" ({doubtful:,} doubtful)" if doubtful else ""
    logger.info(
        f"{counts['rows']:,} rows: {counts['kept']:,} kept{of_kept}, "
        f"{counts['outlier']:,} outlier{'s' * (counts['outlier'] != 1)}, "
        f"{sum(unusable.values()):,} unusable{f' ({causes})' if causes else ''}."
    )
    lines, doubts, notes = _sort_remarks(tracks)
    if notes:
        logger.info(f"Remarks that need no decision, on {say_names(notes)}, are {all_remarks_are}.")
    # Repeated downloads are mostly duplicates, and none the worse for it.
    repeats = unusable.get("duplicate", 0)
    if 2 * (sum(unusable.values()) - repeats) > counts["rows"] - repeats:
        lines.append(f"Most of the {counts['rows']:,} rows are unusable: {causes}.")
    for alike in doubts.values():
        names = list(alike)
        shown = names[:TRACKS_SHOWN] if len(names) > TRACKS_SHOWN + 1 else names
        lines += [f"Track {name!r}: {text}" for name in shown for text in alike[name].values()]
        if more := names[len(shown) :]:
            lines.append(
                f"{len(more):,} more like this, for {say_names(more)}, are {all_remarks_are}."
            )
    if lines:
        warnings.warn("\n".join(lines), TrackWarning, stacklevel=stacklevel + 1)


def _sort_remarks(
    tracks: Mapping[str, Any],
) -> tuple[list[str], dict[str, dict[str, dict[str, str]]], list[str]]:
    """Return the lines on removals, the doubts by kind and track, and the tracks with notes."""
    # A short track is no news, unless most of the study went unchecked for that reason.
    short = [t["fixes"] for t in tracks.values() if any(TOO_SHORT in r for r in t["remarks"])]
    is_unchecked = 2 * sum(short) > sum(track["fixes"] for track in tracks.values())
    removals, noted = [], {}
    doubts: dict[str, dict[str, dict[str, str]]] = {}
    for name in sorted(tracks, key=lambda name: -tracks[name]["outliers"] / tracks[name]["fixes"]):
        for remark in tracks[name]["remarks"]:
            if NO_DECISION.match(remark) and not (is_unchecked and TOO_SHORT in remark):
                noted[name] = True
            elif REMOVAL.search(remark):
                removals.append(f"Track {name!r}: {remark}")
            else:
                kind = " ".join(re.findall("[A-Za-z]+", remark)[:KIND_WORDS])
                # Of two dates proposed for one end of a track, the first settles both.
                question = re.split(r" \d{4}-\d\d-\d\d", remark)[0]
                doubts.setdefault(kind, {}).setdefault(name, {}).setdefault(question, remark)
    return removals, doubts, list(noted)
