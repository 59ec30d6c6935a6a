"""Eastings and northings whose UTM zone stands in a column, and may change along the track."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pyproj import CRS, Transformer
from pyproj.crs import ProjectedCRS
from pyproj.crs.coordinate_operation import UTMConversion

from movecleaner.arrays import Floats
from movecleaner.errors import InputError
from movecleaner.io.cells import as_text
from movecleaner.tables.columns import named

ZONE_COLUMNS = ("utm_zone", "gps_utm_zone", "zone_utm", "zone", "zone_number")
ZONE = r"^(?:UTM\s*)?(\d\d?)(?:\.0)?\s*([C-HJ-NP-X]?)(ORTH|OUTH)?$"
BAND_S_NORTHING_M = (3.5e6, 4.5e6)  # 32 to 40 degrees north. Elsewhere, S can only mean south.
EASTING_M = (1e5, 9e5)


def zone_column(table: pd.DataFrame, x: Floats, y: Floats, crs: CRS | None) -> Hashable | None:
    """Return the column of UTM zones, if the positions cannot be placed without it."""
    names = [n for n in named(table, *ZONE_COLUMNS) if _zones(table[n])["number"].notna().any()]
    are_eastings = ((x > EASTING_M[0]) & (x < EASTING_M[1])).any()
    if not (names and are_eastings) or (crs and not crs.utm_zone):
        return None
    cells = table[names[0]]
    moved, given = from_zones(x, y, cells, crs or CRS(4326)), set(_zones(cells)["number"].dropna())
    # A table can keep its tags' zones after all its positions have been brought into one.
    if not crs or (len(given) > 1 and _path_m(*moved) < _path_m(x, y)):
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
    is_south = _is_south(zones, y, located, crs.utm_zone, cells)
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


def _is_south(
    zones: pd.DataFrame, y: Floats, located: np.ndarray, given: str | None, cells: pd.Series
) -> np.ndarray:
    """Read the letter as a band of latitude, or as N or S for the hemisphere."""
    letter = zones["letter"].to_numpy(str)
    is_south = ((letter != "") & (letter < "N")) | (letter == "SOUTH")
    in_band = (y > BAND_S_NORTHING_M[0]) & (y < BAND_S_NORTHING_M[1])
    has_bands = np.isin(letter, ["R", "T"]).any()
    is_south |= (letter == "S") & ~(in_band | has_bands)
    unclear = (letter == "") | ((letter == "S") & in_band & ~has_bands)
    if (unclear := unclear & located & zones["number"].notna().to_numpy()).any() and not given:
        number = int(zones["number"][unclear].iloc[0])
        raise InputError(
            f"The zone {cells[unclear].iloc[0]!r} in {cells.name!r} does not show the hemisphere. "
            f"Give crs='EPSG:326{number:02}' (--crs) for north, or 'EPSG:327{number:02}' for south."
        )
    return np.where(unclear, str(given).endswith("S"), is_south)


def _path_m(x: Floats, y: Floats) -> float:
    return float(np.nansum(np.hypot(np.diff(x), np.diff(y))))
