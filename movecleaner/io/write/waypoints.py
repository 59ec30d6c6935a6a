"""The places of `status`, as waypoints for a handheld GPS."""

from pathlib import Path

import geopandas as gpd
import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.files import PathLike
from movecleaner.io.write.replacing import writing
from movecleaner.io.write.xml import NOT_XML


def check_waypoints_path(path: PathLike) -> PathLike:
    """Return the path, if it names a GPX file."""
    if Path(path).suffix.lower() != ".gpx":
        raise InputError(f"Waypoints are written as GPX, so {Path(path).name!r} must end in .gpx.")
    return path


def write_waypoints(status: pd.DataFrame, path: PathLike, overwrite: bool = False) -> None:
    """Write a waypoint for each tag that has a place, and is still out."""
    check_waypoints_path(path)
    out = status[(status["status"] != "ended") & status["lon"].notna()]
    about = [
        f"{row.status} since {row.since:%Y-%m-%d}: {row.evidence}"
        + f"; to within {row.error_m:.0f} m" * pd.notna(row.error_m)
        for row in out.itertuples()
    ]
    names = [NOT_XML.sub("\ufffd", name) for name in out.index]
    fields = pd.DataFrame({"name": names, "desc": about}, dtype="string")
    points = gpd.points_from_xy(out["lon"], out["lat"], crs=4326)
    with writing(path, overwrite) as draft:
        waypoints = gpd.GeoDataFrame(fields.assign(time=out["last_fix"].array), geometry=points)
        waypoints.to_file(draft, driver="GPX", geometry_type="Point")
