import numpy as np
import pandas as pd
import pytest
from argos_samples import persistence_at, persistent_seal, seal
from samples import reference_path
from typer.testing import CliRunner

import movecleaner as mc
from movecleaner.cli import app

pytestmark = pytest.mark.filterwarnings("ignore:The table has not been cleaned")

COLUMNS = ["move_persistence_low", "move_persistence", "move_persistence_high"]
SWITCHING = np.where(np.arange(240) // 40 % 2, 0.9, 0.15)
WAVING = 0.5 + 0.42 * np.sin(np.arange(240) / 15)


@pytest.mark.parametrize("persistence", [SWITCHING, WAVING])
def test_persistence_is_recovered_through_argos_errors(persistence):
    path = persistent_seal(persistence).move.smooth("6h", move_persistence=True)
    true, (low, found, high) = persistence_at(path, persistence), path[COLUMNS].to_numpy().T
    assert np.corrcoef(found, true)[0, 1] > 0.8
    assert np.abs(found - true).mean() < 0.16
    assert ((low <= true) & (true <= high)).mean() > 0.85
    assert ((low > 0) & (low < found) & (found < high) & (high < 1)).all()
    assert np.median((high - low)[true > 0.85]) < 0.5


def test_a_storks_days_of_migration_stand_out_though_its_fixes_are_minutes_apart():
    storks = mc.read(reference_path("tracks/white_stork_migration.csv.gz"))
    stork = storks[storks["id"] == storks["id"].mode()[0]]
    path = stork.move.smooth("24h", move_persistence=True)
    day_km = path.move.steps()["distance"] / 1000
    assert day_km[path["move_persistence"].idxmax()] > 50
    assert path["move_persistence"][day_km < 5].median() < 0.2


def test_the_index_leaves_the_path_alone_and_goes_with_its_draws_and_gaps():
    fixes = seal(100)
    fixes.loc[50:, "timestamp"] += pd.Timedelta("60D")
    path = fixes.move.smooth("6h", move_persistence=True)
    assert path.drop(columns=COLUMNS).equals(fixes.move.smooth("6h"))
    assert path.is_empty.any()
    assert path["move_persistence"].isna().equals(path.is_empty)
    draws = fixes.move.smooth("6h", draws=2, move_persistence=True)
    np.testing.assert_array_equal(draws[COLUMNS], pd.concat([path[COLUMNS]] * 2))
    assert fixes[:5].move.smooth(move_persistence=True)[COLUMNS].notna().all(axis=None)


def test_the_command_adds_the_index(tmp_path):
    source, target = tmp_path / "seal.gpkg", tmp_path / "path.parquet"
    seal(60).to_file(source)
    arguments = ["smooth", str(source), "-o", str(target), "--step", "6h", "--move-persistence"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    expected = seal(60).move.smooth("6h", move_persistence=True)
    np.testing.assert_allclose(mc.read(target)[COLUMNS], expected[COLUMNS])
