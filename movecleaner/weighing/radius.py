"""How far from the animal each fix may be: `error_95_m`."""

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.tracks.track import Track
from movecleaner.weighing.evidence.height import heights
from movecleaner.weighing.evidence.noise import Jitter, jitter, strays_m
from movecleaner.weighing.evidence.reports import COLUMNS, graded_columns
from movecleaner.weighing.evidence.topic import off_trusted_way_m
from movecleaner.weighing.network import Network, Table
from movecleaner.weighing.screen import BATCH_RUNS

SIGN_FIELDS = ("is_known", "poorness", "tells_of_strays")
RADIUS_FIELDS = {
    "jitter": Jitter._fields,
    "steps": ("is_known", "stray", "shorter_step", "longer_step"),
    **dict.fromkeys([*COLUMNS, "height"], SIGN_FIELDS),
}
OUTSIDE_SHARE = 0.05


def radius_tables(track: Track, fixes: Ints) -> dict[str, Table]:
    """Return the evidence on the error of some fixes, if they are no gross errors."""
    steps_m = track.steps_m.take([fixes - 1, fixes], mode="clip")
    lengths = np.log1p([strays_m(track)[fixes], np.minimum(*steps_m), np.maximum(*steps_m)])
    signs = {name: (c.poorness, c.tells_of_strays) for name, c in graded_columns(track).items()}
    for known in heights(track):
        signs["height"] = known.bumps, known.tells_of_strays
    tables = {name: np.ones((len(fixes), len(RADIUS_FIELDS[name])), np.float32) for name in signs}
    for name, (poorness, tells) in signs.items():
        tables[name][:, 1], tables[name][:, 2] = poorness[fixes], tells
        tables[name][np.isnan(poorness[fixes])] = 0
    tables["steps"] = np.ones((len(fixes), 1 + len(lengths)), np.float32)
    tables["steps"][:, 1:] = lengths.T
    return tables | {"jitter": jitter(track).repeat(len(fixes), axis=0)}


def error_radii_m(track: Track, p_error: Floats, network: Network) -> Floats:
    """Return the radius around each fix that holds the animal 95% of the time."""
    radii_m = np.empty(len(track))
    for start in range(0, len(track), BATCH_RUNS):
        fixes = np.arange(start, min(start + BATCH_RUNS, len(track)))
        radii_m[fixes] = np.exp(network(radius_tables(track, fixes), np.zeros_like(fixes))[:, 0])
    # The circle of a fix that may be a gross error reaches the way between good fixes.
    return radii_m + off_trusted_way_m(track, p_error, p_error > OUTSIDE_SHARE)
