import pytest

from movecleaner.archive import batches, pieces
from movecleaner.archive.cluster import local_cluster


@pytest.fixture(scope="package")
def client():
    """Two worker processes on loopback."""
    from distributed import Client

    with (
        local_cluster(2, 2_000_000_000) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def _small_parts(tmp_path, monkeypatch):
    """Let a few thousand rows make several pieces and batches."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 20_000)
    monkeypatch.setattr(batches, "BATCH_ROWS", 500)
