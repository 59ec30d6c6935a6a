"""A test whose data have moved must not pass for one that has none."""

import pytest
import samples


@pytest.mark.parametrize(
    ("folder", "is_named", "outcome"),
    [(".", False, pytest.fail), ("absent", True, pytest.fail), ("absent", False, pytest.skip)],
)
def test_missing_reference_data(folder, is_named, outcome, tmp_path, monkeypatch):
    monkeypatch.setattr(samples, "REFERENCE_DATA", tmp_path / folder)
    monkeypatch.delenv("MOVECLEANER_REFERENCE_DATA", raising=False)
    if is_named:
        monkeypatch.setenv("MOVECLEANER_REFERENCE_DATA", str(tmp_path / folder))
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as raised:
        samples.reference_path("tracks/moved.csv")
    assert raised.type is outcome.Exception
