"""A study's own rule on where its animals can be."""

from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS, Transformer

from movecleaner.detectors.base import Detection, SharesParameters
from movecleaner.errors import InputError
from movecleaner.tracks.track import Track


class Area(SharesParameters):
    """Remove every fix outside an area, or every fix inside it.

    Parameters
    ----------
    polygon : path, GeoDataFrame, GeoSeries or shapely geometry
        A GIS file of one layer, or polygons. Bare geometry is in degrees of longitude and latitude.
    inside : bool
        Keep the fixes inside, or on the border. If false, keep those outside.

    Examples
    --------
    >>> judged = gdf.move.clean_track([Area(shapely.box(7, 46, 9, 47.4))], remove=False)
    >>> judged["outlier_reason"].dropna().to_dict()
    {50: 'outside the study area'}
    """

    kind = "decisive"

    def __init__(self, polygon: Any, inside: bool = True) -> None:
        self.polygon = polygon
        self.inside = inside

    def check_parameters(self) -> None:
        if not isinstance(self.inside, bool):
            raise InputError(f"inside is {self.inside!r}. Give True or False.")
        self._shape = _load(self.polygon)  # Once for a run: the copies for each track share it.

    def detect(self, track: Track) -> Detection:
        wkb, crs = getattr(self, "_shape", None) or _load(self.polygon)
        shapely.prepare(shape := shapely.from_wkb(wkb))  # Threads must not share a prepared one.
        x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(track.lon, track.lat)
        is_inside = shapely.intersects_xy(shape, x, y)
        for turn in (-360, 360) if crs.is_geographic else ():  # Across the antimeridian.
            is_inside |= shapely.intersects_xy(shape, x + turn, y)
        flag = is_inside != self.inside
        rule = "a position " + (
            "inside the study area" if self.inside else "outside an excluded area"
        )
        return Detection(2.0 * flag, flag, learned={"rule": rule})

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        return "outside the study area" if self.inside else "inside an excluded area"


def _load(given: Any) -> tuple[bytes, CRS]:
    if isinstance(given, str | PathLike):
        if not (path := Path(given).expanduser()).exists():
            raise InputError(f"There is no file {path}. Check the name and the folder.")
        try:
            is_parquet = path.suffix.lower() in (".parquet", ".geoparquet")
            if not is_parquet and len(layers := gpd.list_layers(path).dropna()) > 1:
                raise InputError(
                    f"{path} has the layers {', '.join(layers['name'])}. Save the area in a file "
                    "of its own, or give Area the layer, from geopandas.read_file."
                )
            given = gpd.read_parquet(path) if is_parquet else gpd.read_file(path)
        except (DataSourceError, DataLayerError) as error:
            raise InputError(f"{path} cannot be read as a GIS file ({error}).") from error
    shapes = gpd.GeoSeries([given], crs=4326) if isinstance(given, shapely.Geometry) else given
    if not isinstance(shapes, gpd.GeoSeries | gpd.GeoDataFrame) or shapes.crs is None:
        raise InputError("The area needs polygons with a CRS, as in a GeoPackage.")
    shapes = shapes.geometry[shapes.geom_type.isin(["Polygon", "MultiPolygon"])]
    if shapes.empty or (shapes.crs.is_geographic and abs(shapes.total_bounds[1::2]).max() > 90):
        raise InputError("The area holds no polygons, or not in the degrees that its CRS says.")
    return shapes.make_valid().union_all().wkb, shapes.crs
