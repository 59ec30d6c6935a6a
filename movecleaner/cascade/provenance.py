"""The record of a run: version, settings, learned limits and counts."""

import json
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from movecleaner.cascade.cascade import Cascade
from movecleaner.cascade.judgement import Judgement
from movecleaner.detectors.base import Detector
from movecleaner.tracks.study import Study
from movecleaner.tracks.verdicts import STATUSES

FORMAT_VERSION = 1
VERSION = version("movecleaner")


def provenance_json(
    detector: Detector, settings: Mapping[str, Any], study: Study, judgements: Sequence[Judgement]
) -> str:
    """Return the record as one JSON string, which is all that `attrs` can safely hold."""
    is_cascade = isinstance(detector, Cascade)
    seats = detector.seats() if isinstance(detector, Cascade) else {detector.name: detector}
    counts = np.bincount(study.status, minlength=len(STATUSES))
    record = {
        "format": FORMAT_VERSION,
        "version": VERSION,
        "consensus": detector.consensus if is_cascade else None,
        "detectors": seats,
        **settings,
        "counts": {"rows": len(study.status), **dict(zip(STATUSES, counts, strict=True))},
        "tracks": {
            track.id: {
                "fixes": len(track),
                "outliers": judgement.is_outlier.sum(),
                "learned": judgement.learned,
                "remarks": judgement.remarks,
            }
            for track, judgement in zip(study.tracks, judgements, strict=True)
        },
    }
    return json.dumps(_plain(record), ensure_ascii=False)


def _plain(value: Any) -> Any:
    """Return `value` in the types of strict JSON."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int | None):
        return value
    if isinstance(value, Detector):
        return {"class": type(value).__name__, **_plain(value.get_params(deep=False))}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "items"):
        return {str(key): _plain(item) for key, item in value.items()}
    return getattr(value, "__name__", type(value).__name__)
