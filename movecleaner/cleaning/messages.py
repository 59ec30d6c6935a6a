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
TRACKS_SHOWN = 2  # Of those with the same kind of doubt. The others are only named.
KIND_WORDS = 3

logger = logging.getLogger("movecleaner")


def tell(provenance: Mapping[str, Any], all_remarks_are: str, stacklevel: int) -> None:
    """Log a run's counts. Warn of every period that was removed, and then of each kind of doubt."""
    counts = provenance["counts"]
    unusable = {status: counts[status] for status in STATUSES[2:] if counts[status]}
    causes = ", ".join(f"{n_rows:,} {status}" for status, n_rows in unusable.items())
    doubtful = sum(track["doubtful"] for track in provenance["tracks"].values())
    of_kept = f" ({doubtful:,} doubtful)" if doubtful else ""
    logger.info(
        f"{counts['rows']:,} rows: {counts['kept']:,} kept{of_kept}, "
        f"{counts['outlier']:,} outlier{'s' * (counts['outlier'] != 1)}, "
        f"{sum(unusable.values()):,} unusable{f' ({causes})' if causes else ''}."
    )
    lines: list[str] = []
    doubts: dict[str, list[tuple[str, str]]] = {}
    tracks = sorted(provenance["tracks"].items(), key=lambda t: -t[1]["outliers"] / t[1]["fixes"])
    for name, track in tracks:
        for remark in track["remarks"]:
            if REMOVAL.search(remark):
                lines.append(f"Track {name!r}: {remark}")
            else:
                kind = " ".join(re.findall("[A-Za-z]+", remark)[:KIND_WORDS])
                doubts.setdefault(kind, []).append((name, remark))
    # Repeated downloads are mostly duplicates, and none the worse for it.
    repeats = unusable.get("duplicate", 0)
    if 2 * (sum(unusable.values()) - repeats) > counts["rows"] - repeats:
        lines.append(f"Most of the {counts['rows']:,} rows are unusable: {causes}.")
    for alike in doubts.values():
        lines += [f"Track {name!r}: {remark}" for name, remark in alike[:TRACKS_SHOWN]]
        if more := [name for name, _ in alike[TRACKS_SHOWN:]]:
            lines.append(
                f"{len(more):,} more like this, for {say_names(more)}, are {all_remarks_are}."
            )
    if lines:
        warnings.warn("\n".join(lines), TrackWarning, stacklevel=stacklevel + 1)
