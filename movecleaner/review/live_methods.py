"""The methods paragraph with blanks for its counts, which the page fills as choices are made."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from movecleaner.review.methods import methods_text

FIRST_BLANK = (
    987_654_000  # A blank is a count that no study has, so the wording stays in one place.
)


def methods_forms(run: Mapping[str, Any], verdicts: Sequence[Mapping[str, str]]) -> dict[str, Any]:
    """Return the run's counts, the blank of each, and the paragraph for any of them being zero.

    A form's key has a 0 or a 1 for each of the ``optional`` counts.
    """
    tracks = run["tracks"]
    statuses = list(dict.fromkeys(verdict["status"] for verdict in verdicts))
    classes = [verdict["name"] for verdict in verdicts if verdict["status"] == "outlier"]
    counts = {status: run["counts"].get(status, 0) for status in statuses}
    counts |= {action: run["overrides"].get(action, 0) for action in ("keep", "remove")}
    counts["doubtful"] = sum(track.get("doubtful", 0) for track in tracks.values())
    for name in classes:
        counts[f"class {name}"] = sum(t.get("classes", {}).get(name, 0) for t in tracks.values())
    blanks = {name: FIRST_BLANK + n for n, name in enumerate(counts)}
    optional = [*statuses[1:], "keep", "remove", "doubtful"]
    optional += ["class frozen"] * ("frozen" in classes)

    first, forms = next(iter(tracks)), {}
    emptied = {name: track | {"doubtful": 0, "classes": {}} for name, track in tracks.items()}
    for present in product((0, 1), repeat=len(optional)):
        n = blanks | {name: 0 for name, has in zip(optional, present, strict=True) if not has}
        own = {"doubtful": n["doubtful"], "classes": {name: n[f"class {name}"] for name in classes}}
        blanked = {
            "counts": run["counts"] | {status: n[status] for status in statuses},
            "overrides": {"keep": n["keep"], "remove": n["remove"]},
            "tracks": emptied | {first: tracks[first] | own},
        }
        forms["".join(map(str, present))] = methods_text({**run, **blanked}).split("\n\n")[0]
    return {"counts": counts, "blanks": blanks, "optional": optional, "forms": forms}
