"""What lies under the tracks on the review page: the land, and base maps to switch on."""

import re
from functools import cache
from typing import Any

import numpy as np

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.plotting import land

TOPOGRAPHIC = {
    "name": "Topographic",
    "server": "https://tile.opentopomap.org",
    "path": "/{z}/{x}/{y}.png",
    "deepest": 13,  # Deeper tiles may come blank, so these are enlarged.
    "credit": "© OpenStreetMap contributors, SRTM; style © OpenTopoMap (CC BY-SA)",
}
DEEPEST_ZOOM = 18  # Of the user's own tiles.
# The server goes into the page's content policy, so it may hold nothing that has a meaning there.
TILE_ADDRESS = re.compile(r"(https?://(([A-Za-z\d-]+)\.)*[A-Za-z\d-]+(:\d+)?)(/\S*)")
MARGIN_DEG = 4.0  # Of fine coast around the study, and at least half the study's size.
WORLD_TOLERANCE_DEG = 0.25
DETAIL = 8000  # Steps across the study's area: a few hundred kilobytes of coast at most.


def base_maps(tiles: str | None = None, credit: str | None = None) -> list[dict[str, Any]]:
    """Return the base maps on offer, with the user's own first."""
    if tiles is None:
        return [TOPOGRAPHIC]
    # {s} picks one of several like servers, and {r} asks for a finer picture.
    address = TILE_ADDRESS.fullmatch(tiles.strip().replace("{s}", "a").replace("{r}", ""))
    if not address or set(re.findall(r"{(.*?)}", address[5])) != {"x", "y", "z"}:
        raise InputError(
            "A tile address looks like https://tiles.example.org/{z}/{x}/{y}.png, with any key "
            "filled in, and nothing else in braces."
        )
    server, path = address[1], address[5]
    host = server.split("/")[-1]
    own = {"name": host, "server": server, "path": path, "deepest": DEEPEST_ZOOM}
    return [own | {"credit": credit or f"Tiles: {host}"}, TOPOGRAPHIC]


def land_data(lon: Floats, lat: Floats) -> dict[str, Any]:
    """Return fine outlines around these positions, and coarse ones of the world."""
    centre = float(lon.min() + lon.max()) / 2
    margin = max(MARGIN_DEG, np.ptp(lon) / 2, np.ptp(lat) / 2)
    narrowing = np.cos(np.radians(np.abs(lat).max()))  # Of a degree of longitude.
    half = min(np.ptp(lon) / 2 + max(margin, MARGIN_DEG / narrowing), 180.0)
    south, north = max(lat.min() - margin, -90.0), min(lat.max() + margin, 90.0)
    frame = float(centre - half), float(south), float(centre + half), float(north)
    return {
        "frame": frame,
        "near": _outlines(frame, max(2 * half, north - south) / DETAIL),
        "world": _world(),
        "stepDeg": land.STEP_DEG,
        "narrowestM": land.NARROWEST_COAST_M,
        "colours": {"land": land.LAND, "sea": land.SEA},
        "credit": land.CREDIT,
    }


@cache
def _world() -> list[list[list[int]]]:
    return _outlines((-180, -90, 180, 90), WORLD_TOLERANCE_DEG)


def _outlines(frame: land.Frame, tolerance_deg: float) -> list[list[list[int]]]:
    """Return each ring's longitudes and latitudes, as steps from one point to the next."""
    return [
        np.diff(np.round(ring.T / land.STEP_DEG), prepend=0).astype(int).tolist()
        for ring in land.land_rings(frame, tolerance_deg)
    ]
