"""Pack Natural Earth's 1:10m land for the maps: ``python data/make_land.py ne_10m_land.shp``.

Natural Earth (naturalearthdata.com) is in the public domain. The packed file was made from
version 3.0.1, as Debian's libmagics++-data holds it.
"""

import sys

import geopandas as gpd
import numpy as np
import shapely

from movecleaner.plotting.land import LAND_FILE, STEP_DEG

TOLERANCE_DEG = 0.004  # About 400 m, which is less than the source's own error.


def main(source):
    # The source cuts the continents into pieces, whose seams would be drawn as coasts.
    land = shapely.union_all(gpd.read_file(source).geometry.make_valid(), grid_size=1e-5)
    land = shapely.get_parts(land)
    land = shapely.simplify(land[shapely.area(land) > 0], TOLERANCE_DEG)
    land = shapely.get_parts(shapely.set_precision(land, STEP_DEG))
    _, points, (rings, polygons) = shapely.to_ragged_array(land[~shapely.is_empty(land)])
    steps = np.diff(np.round(points.T / STEP_DEG), prepend=0).astype(np.int32, order="C")
    np.savez_compressed(LAND_FILE, steps=steps, rings=rings, polygons=polygons)


if __name__ == "__main__":
    main(sys.argv[1])
