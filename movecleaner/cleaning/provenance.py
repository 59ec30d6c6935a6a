"""The record of a run: version, settings, learned limits and counts."""

import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from movecleaner.arrays import Mask
from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.hearing import DOUBTFUL_P_ERROR
from movecleaner.cleaning.judgement import Judgement
from movecleaner.cleaning.run_record import count_by_track, count_classes, name_counts
from movecleaner.detectors.area import Area
from movecleaner.detectors.base import Detector
from movecleaner.tables.verdicts import STATUSES, Status
from movecleaner.tracks.splitting import Study
from movecleaner.weighing.model import Model, shipped_model

FORMAT_VERSION = 1
VERSION = version("movecleaner")


def provenance(
    detector: Detector,
    settings: Mapping[str, Any],
    study: Study,
    judgements: Sequence[Judgement],
    classes: pd.Categorical,
    overrides: Mapping[str, Mask],
) -> dict[str, Any]:
    """Return the record, in the types of strict JSON."""
    cascade = detector if isinstance(detector, Cascade) else None
    named = cascade.by_name() if cascade else {detector.name: detector}
    track, names = study.track, study.names
    counts = count_by_track(track, study.status, len(names), len(STATUSES))
    choices = np.transpose([np.bincount(track[r], None, len(names)) for r in overrides.values()])
    by_class = count_classes(track, names, classes)
    is_doubtful = np.zeros(len(track), dtype=bool)
    for rows, judgement in zip(study.rows, judgements, strict=True):
        is_doubtful[rows] = judgement.p_error >= DOUBTFUL_P_ERROR
    is_doubtful &= study.status == Status.kept
    doubtful = np.bincount(track[is_doubtful], minlength=len(names)).tolist()
    judged = dict(zip((one.id for one in study.tracks), judgements, strict=True))
    record = {
        "format": FORMAT_VERSION,
        "version": VERSION,
        "consensus": cascade.consensus if cascade else None,
        "max_p_error": cascade.max_p_error if cascade else None,
        **_model_names(cascade.model if cascade else None),
        "detectors": named,
        **settings,
        "overrides": {action: rows.sum() for action, rows in overrides.items()},
        "counts": name_counts(counts.sum(axis=0)),
    }
    tracks = {
        name: {
            "fixes": kept + outliers,
            "outliers": outliers,
            "doubtful": n_doubtful,
            "unusable": {s: n for s, n in zip(STATUSES[2:], unusable, strict=True) if n},
            "classes": by_class.get(name, {}),
            "overrides": {a: n for a, n in zip(overrides, chosen, strict=True) if n},
            "learned": _plain(judged[name].learned) if name in judged else {},
            "remarks": _plain(judged[name].remarks) if name in judged else [],
        }
        for name, (kept, outliers, *unusable), chosen, n_doubtful in zip(
            names, counts.tolist(), choices.tolist(), doubtful, strict=False
        )
        if kept or outliers
    }
    return _plain(record) | {"tracks": tracks}


def _model_names(model: Model | None) -> dict[str, str]:
    model = model or shipped_model()
    return {"model": model.name} | ({"taught_from": model.taught_from} if model.taught_from else {})


def _plain(value: Any) -> Any:
    """Return `value` in the types of strict JSON."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, (np.generic, np.ndarray)):
        return _plain(value.tolist())
    if isinstance(value, Detector):
        own: dict[str, Any] = {}
        if isinstance(value, Cascade):
            own = {"detectors": value.by_name(), **_model_names(value.model)}
        own |= {"error_class": value.error_class} if value.kind == "decisive" else {}
        if isinstance(value, Area) and isinstance(value.polygon, str | PathLike):
            own["polygon"] = Path(value.polygon).name  # Its folder is nobody else's business.
        return {"class": type(value).__name__, **_plain(value.get_params(deep=False) | own)}
    if isinstance(value, list | tuple | set):
        return [
            _plain(item) for item in (sorted(value, key=str) if isinstance(value, set) else value)
        ]
    if hasattr(value, "items") and not hasattr(value, "crs"):
        return {str(key): _plain(item) for key, item in value.items()}
    return getattr(value, "__name__", type(value).__name__)
