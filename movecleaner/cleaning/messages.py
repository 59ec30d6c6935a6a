"""Tell the user how a run went: one line of counts, and one warning with the remarks."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

from movecleaner.errors import TrackWarning
from movecleaner.tracks.verdicts import STATUSES

REMARKS_SHOWN = 5

logger = logging.getLogger("movecleaner")


def tell(provenance: Mapping[str, Any], all_remarks_are: str, stacklevel: int) -> None:
    """Log a run's counts, and warn of its remarks, those on the worst tracks first."""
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
    tracks = sorted(provenance["tracks"].items(), key=lambda t: -t[1]["outliers"] / t[1]["fixes"])
    lines = [f"Track {name!r}: {remark}" for name, track in tracks for remark in track["remarks"]]
    if 2 * sum(unusable.values()) > counts["rows"]:
        lines.insert(0, f"Most of the {counts['rows']:,} rows are unusable: {causes}.")
    if (hidden := len(lines) - REMARKS_SHOWN) > 0:
        lines[REMARKS_SHOWN:] = [f"{hidden:,} more warnings are {all_remarks_are}."]
    if lines:
        warnings.warn("\n".join(lines), TrackWarning, stacklevel=stacklevel + 1)
