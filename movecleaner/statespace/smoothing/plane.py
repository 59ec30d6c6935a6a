"""A flat map of one track, on which the model can work in metres."""

import numpy as np
from pyproj import Transformer

from movecleaner.arrays import Floats
from movecleaner.tracks.geodesy import WGS84
from movecleaner.tracks.track import Track

PROBE_M = 100.0


class Plane:
    """A stereographic map centred on a track: it keeps shapes, and has no seam or pole nearby."""

    def __init__(self, track: Track) -> None:
        x, y, z = np.median(track.xyz, axis=0)
        lon, lat = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        # A pipeline is made in a fifth of the time of a `Proj`, which first builds a CRS.
        self._map = Transformer.from_pipeline(f"+proj=stere +lon_0={lon} +lat_0={lat} +ellps=WGS84")

    def project(self, lon: Floats, lat: Floats) -> Floats:
        """Return points on the map, of shape (n, 2)."""
        return np.column_stack(self._map.transform(lon, lat))

    def degrees(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the longitudes and latitudes of points on the map."""
        return self._map.transform(points[:, 0], points[:, 1], direction="INVERSE")

    def frames(self, points: Floats) -> Floats:
        """Return the (n, 2, 2) matrices that turn metres east and north into moves on the map."""
        zeros = np.zeros(len(points))
        lon, lat, _ = WGS84.fwd(*self.degrees(points), zeros, zeros + PROBE_M)
        x, y = (self.project(lon, lat) - points).T / PROBE_M
        return np.moveaxis(np.array([[y, x], [-x, y]]), 2, 0)

    def stretch(self, points: Floats) -> Floats:
        """Return the length on the map of a metre on the ground, to a few parts in a thousand."""
        return 1 + (points**2).sum(axis=1) / (2 * WGS84.a) ** 2
