"""The system of the coordinates. A UTM zone may stand in a column, and change along the track."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pyproj import CRS, Transformer
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import UTMConversion

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.io.cells import as_text
from movecleaner.io.read.coordinates import Pair, read_xy
from movecleaner.tables.columns import ALIASES, named, plain_name

CRS_OPTION = "crs= (--crs), as in crs='EPSG:32632' for UTM zone 32 north"
ZONE_COLUMNS = ("utm_zone", "gps_utm_zone", "zone_utm", "zone", "zone_number")
ZONE = r"^(?:UTM\s*)?(\d\d?)(?:\.0)?\s*([C-HJ-NP-X]?)(ORTH|OUTH)?$"
BAND_S_M = (3.5e6, 4.5e6)  # The northings of band S. Elsewhere, S can only mean south.
EASTING_M = (1e5, 9e5)


def find_system(
    table: pd.DataFrame, xy: Pair | None, run_together: bool, given: CRS | None
) -> tuple[CRS, Hashable | None]:
    """Return the system of the coordinates, and the column of their UTM zones if it matters."""
    if xy is None:
        x, y = table.geometry.array.bounds[:, :2].T
        # GeoJSON claims degrees whatever it holds.
        if table.crs is None or (table.crs.is_geographic and (np.abs(y) > 90).any()):
            return _checked(x, y, given or table.crs, None), None
        if given and not given.equals(table.crs, ignore_axis_order=True):
            raise InputError(
                f"crs= (--crs) is {given.name}, but the file says {table.crs.name}. Leave it out. "
                "Then use to_crs to change the system, or set_crs if the file is wrong."
            )
        return table.crs, None
    x, y = read_xy(table, xy, run_together, strict=True)
    if (zone := _zone_column(table, x, y, given)) is not None:
        return given or CRS(4326), zone
    crs = _checked(x, y, given, xy)
    if given is None and re.search("easting|utm", plain_name(xy[0])):
        raise InputError(f"{xy[0]!r} and {xy[1]!r} name a grid. Give its system with {CRS_OPTION}.")
    in_degrees = xy[0] in named(table, *ALIASES["lon"]) and not (np.abs(x) > 360).any()
    if in_degrees and not crs.is_geographic:
        raise InputError(
            f"crs= (--crs) is {crs.name}, but {xy[0]!r} and {xy[1]!r} hold degrees. It says "
            "what the file's coordinates are: leave it out, and use to_crs afterwards."
        )
    return crs, None


def _checked(x: Floats, y: Floats, crs: CRS | None, xy: Pair | None) -> CRS:
    """Return `crs`, or WGS 84 if none is given, unless the coordinates speak against it."""
    located = np.isfinite(x) & np.isfinite(y) & ((x != 0) | (y != 0))
    x, y = x[located], y[located]
    fits = (np.abs(x) <= 360) & (np.abs(y) <= 90)
    if crs and not crs.is_geographic:
        return crs
    # Some tags write one impossible position, such as 999, 999, for every failed fix.
    if len(np.unique(y[~fits])) > fits.sum() or (len(x) and not fits.any()):
        found = f"Coordinates such as {x[~fits][0]:.8g}, {y[~fits][0]:.8g}"
        if xy and (np.abs(x) <= 90).all() and (np.abs(y) <= 360).all():
            raise InputError(
                f"{found} seem to have the latitude first. Give lon={xy[1]!r}, lat={xy[0]!r} "
                f"(--lon and --lat), or, if they are not degrees, their system with {CRS_OPTION}."
            )
        raise InputError(
            f"{found} are not degrees of longitude and latitude. If they are on a grid, give its "
            f"system with {CRS_OPTION}. If not, write them as in -47.25."
        )
    return crs or CRS(4326)


def _zone_column(table: pd.DataFrame, x: Floats, y: Floats, crs: CRS | None) -> Hashable | None:
    """Return the column of UTM zones, if the positions cannot be placed without it."""
    names = [n for n in named(table, *ZONE_COLUMNS) if _zones(table[n])["number"].notna().any()]
    are_eastings = ((x > EASTING_M[0]) & (x < EASTING_M[1])).any()
    if not (names and are_eastings) or (crs and not crs.utm_zone):
        return None
    cells = table[names[0]]
    moved, given = from_zones(x, y, cells, crs or CRS(4326)), set(_zones(cells)["number"].dropna())
    # A table can keep its tags' zones after all its positions have been brought into one.
    moved_m, written_m = (np.nansum(np.hypot(*np.diff(xy))) for xy in (moved, (x, y)))
    if not crs or (len(given) > 1 and moved_m < written_m):
        return names[0]
    if int(str(crs.utm_zone)[:-1]) not in given and "utm" in str(cells.name).lower():
        raise InputError(
            f"crs= (--crs) is {crs.name}, but {cells.name!r} says zone {min(given):.0f}. "
            "Give the system of that zone, or delete the column if it is wrong."
        )
    return None


def from_zones(x: Floats, y: Floats, cells: pd.Series, crs: CRS) -> tuple[Floats, Floats]:
    """Return each row's position in `crs`, which also gives the datum of the zones."""
    zones, located = _zones(cells), np.isfinite(x) & np.isfinite(y) & (x != 0)
    # The letter is a band of latitude, or N or S for the hemisphere.
    letter, in_band = zones["letter"].to_numpy(str), (y > BAND_S_M[0]) & (y < BAND_S_M[1])
    may_be_south = (letter == "S") & ~np.isin(letter, ["R", "T"]).any()
    is_south = ((letter != "") & (letter < "N")) | (letter == "SOUTH") | may_be_south
    unclear = ((letter == "") | (may_be_south & in_band)) & located & zones["number"].notna()
    if unclear.any() and not crs.utm_zone:
        number = int(zones["number"][row := unclear.idxmax()])
        raise InputError(
            f"The zone {cells.iloc[row]!r} in {cells.name!r} does not show the hemisphere. "
            f"Give crs='EPSG:326{number:02}' (--crs) for north, or 'EPSG:327{number:02}' for south."
        )
    is_south = np.where(unclear, str(crs.utm_zone).endswith("S"), is_south)
    moved = np.full((2, len(x)), np.nan)
    groups = zones[located].assign(south=is_south[located]).groupby(["number", "south"])
    for (number, south), rows in groups.groups.items():
        conversion = UTMConversion(str(int(number)), "S" if south else "N")
        own = ProjectedCRS(conversion, geodetic_crs=crs.geodetic_crs)
        moved[:, rows] = Transformer.from_crs(own, crs, always_xy=True).transform(x[rows], y[rows])
    return moved[0], moved[1]


def _zones(cells: pd.Series) -> pd.DataFrame:
    codes, labels = pd.factorize(as_text(cells).str.upper())
    parts = pd.Series(labels, dtype=object).str.extract(ZONE).fillna("")
    number = pd.to_numeric(parts[0], errors="coerce").where(lambda n: n.between(1, 60))
    zones = pd.DataFrame({"number": number, "letter": parts[1] + parts[2]})
    return zones.take(codes).reset_index(drop=True)
