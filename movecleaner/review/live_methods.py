"""The methods paragraph with blanks for its counts, which the page fills as choices are made."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from movecleaner.review.methods import PARTS

# A blank is a number that no real count reaches. The page's script swaps it for the current count,
# and so needs no wording of its own.
FIRST_BLANK = 987_654_000
REVIEW = ("keep", "remove", "dates")


def methods_forms(run: Mapping[str, Any], verdicts: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    """Return the run's counts, the blank of each, and the forms of each part of the paragraph.

    The wording changes where a count is zero. So a part has a form for each pattern of its
    ``optional`` counts, under a key such as ``"101"``, in which 0 stands for a count of zero.
    """
    tracks = run["tracks"]
    statuses = list(dict.fromkeys(verdict["status"] for verdict in verdicts))
    classes = [verdict["name"] for verdict in verdicts if verdict["status"] == "outlier"]
    counts = {status: run["counts"].get(status, 0) for status in statuses}
    counts |= {action: run["overrides"].get(action, 0) for action in REVIEW}
    counts["doubtful"] = sum(track.get("doubtful", 0) for track in tracks.values())
    for name in classes:
        counts[f"class {name}"] = sum(t.get("classes", {}).get(name, 0) for t in tracks.values())
    blanks = {name: FIRST_BLANK + n for n, name in enumerate(counts)}
    first = next(iter(tracks))
    emptied = {name: track | {"doubtful": 0, "classes": {}} for name, track in tracks.items()}

    def counted(n: Mapping[str, int]) -> dict[str, Any]:
        own = {"doubtful": n["doubtful"], "classes": {name: n[f"class {name}"] for name in classes}}
        return {
            **run,
            "counts": run["counts"] | {status: n[status] for status in statuses},
            "overrides": {action: n[action] for action in REVIEW},
            "tracks": emptied | {first: tracks[first] | own},
        }

    parts = []
    for say in PARTS:
        full = " ".join(say(counted(blanks)))
        optional = [n for n in counts if f"{blanks[n]:,}" in full and n != "kept"]
        forms = {}
        for present in product((0, 1), repeat=len(optional)):
            zeros = {name: 0 for name, has in zip(optional, present, strict=True) if not has}
            forms["".join(map(str, present))] = list(say(counted(blanks | zeros)))
        parts.append({"optional": optional, "forms": forms})
    return {"counts": counts, "blanks": blanks, "parts": parts}
