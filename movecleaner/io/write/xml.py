"""KML and GPX: fixes, in degrees and with every column as text, and waypoints for a handheld GPS.

Fixes are written here, as GDAL's drivers turn an empty point into 0, 0, and hold no metadata.
"""

import re
from collections.abc import Callable, Iterator
from html import escape
from itertools import groupby
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
from shapely import get_coordinates

from movecleaner.arrays import Ints
from movecleaner.errors import InputError
from movecleaner.io.field_names import free_name, xml_name
from movecleaner.io.files import PathLike
from movecleaner.io.read.exports import GPX, KML, OURS
from movecleaner.io.record import FIXES, RECORD_KEY, REMOVED, TRACKS, dump_record, flatten, layers
from movecleaner.io.spreadsheet import ARROW_TEXT, ROWS_AT_ONCE, joined, to_cells
from movecleaner.io.write.replacing import writing
from movecleaner.study.lines import to_lines
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.positions import lon_lat

XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# KML's colours run opacity, blue, green, red.
KML_COLOURS = {FIXES: "ffe9b456", REMOVED: "ff005ed5", TRACKS: "ffe9b456"}
# A balloon is a web page. It shows only the description, which is escaped for that as well.
KML_STYLE = (
    '<Style id="{layer}"><IconStyle><color>{colour}</color><scale>0.5</scale></IconStyle>'
    "<LineStyle><color>{colour}</color><width>2</width></LineStyle>"
    "<BalloonStyle><text>$[description]</text></BalloonStyle></Style>\n"
)


class _Fixes:
    """A table's rows, ready to be written as elements."""

    def __init__(self, table: gpd.GeoDataFrame, spell: Callable[[str], str]) -> None:
        flat, record = flatten(table, spell)
        self.lon, self.lat = lon_lat(table)
        self.height = flat.geometry.z.to_numpy()
        self.track, names = track_codes(columns.track_ids(table))
        self.name = np.array([*names, ""], dtype=object)[self.track]
        self.time = columns.utc_times(table).reset_index(drop=True)
        record["key"] = free_name("row", flat.columns)
        self.record = _text(dump_record(record))
        self.cells = flat.drop(columns="geometry").assign(**{record["key"]: flat.index + 1})

    def each(self, rows: Ints, element: str) -> Iterator[tuple[int, str, str]]:
        """Yield each row's number, time, and fields in the template `element`."""
        for start in range(0, len(rows), ROWS_AT_ONCE):
            some = rows[start : start + ROWS_AT_ONCE]
            elements = []
            for field, values in self.cells.iloc[some].items():
                start_tag, end_tag = (t.format(name=_text(field)) for t in element.split("{value}"))
                elements.append(joined(start_tag, _escaped(values), end_tag).fill_null(""))
            times = to_cells(self.time.iloc[some]).fillna("").tolist()
            yield from zip(some.tolist(), times, joined(*elements).to_pylist(), strict=True)


def _escaped(values: pd.Series) -> pa.Array:
    cells = to_cells(values)
    if values.dtype.kind in "biufM":
        return pa.array(cells).cast(ARROW_TEXT)
    codes, texts = pd.factorize(cells)
    return pa.array(map(_text, texts.tolist()), ARROW_TEXT).take(pa.array(codes, mask=codes < 0))


def write_kml(table: gpd.GeoDataFrame, path: Path) -> None:
    """Write a folder for each layer of points, and one of lines."""
    fixes, reasons = _Fixes(table, str), _reasons(table)
    data = '<Data name="{name}"><value>{value}</value></Data>'
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{XML}<kml xmlns="{KML}"><Document><name>{_text(path.stem)}</name>\n')
        file.writelines(KML_STYLE.format(layer=n, colour=c) for n, c in KML_COLOURS.items())
        stored = data.format(name=RECORD_KEY, value=fixes.record)
        file.write(f"<ExtendedData>{stored}</ExtendedData>\n")
        for layer, rows in layers(table).items():
            file.write(f"<Folder><name>{layer}</name>\n")
            for row, time, fields in fixes.each(np.flatnonzero(rows), data):
                about = ", ".join(filter(None, [fixes.name[row], time, reasons[row]]))
                when = time and f"<TimeStamp><when>{time}</when></TimeStamp>"
                file.write(
                    f"<Placemark>{_description(about)}{when}<styleUrl>#{layer}</styleUrl>"
                    f"<ExtendedData>{fields}</ExtendedData>{_kml_point(fixes, row)}</Placemark>\n"
                )
            file.write("</Folder>\n")
        file.write(f"<Folder><name>{TRACKS}</name>\n")
        file.writelines(_kml_lines(to_lines(table.to_crs(4326))))
        file.write("</Folder></Document></kml>\n")


def write_gpx(table: gpd.GeoDataFrame, path: Path) -> None:
    """Write a track for each animal. Other rows go into an extension, which devices skip."""
    fixes = _Fixes(table, xml_name)
    field = "<mc:{name}>{value}</mc:{name}>"
    shown = layers(table)[FIXES] & np.isfinite(fixes.lon)
    rows = np.lexsort([fixes.time.dt.tz_localize(None), fixes.track])
    with path.open("w", encoding="utf-8") as file:
        file.write(
            f'{XML}<gpx version="1.1" creator="movecleaner" xmlns="{GPX}" xmlns:mc="{OURS}">\n'
            f"<metadata><extensions><mc:{RECORD_KEY}>{fixes.record}</mc:{RECORD_KEY}>"
            "</extensions></metadata>\n"
        )
        for name, own in groupby(fixes.each(rows[shown[rows]], field), lambda f: fixes.name[f[0]]):
            file.write(f"<trk><name>{_text(str(name))}</name><trkseg>\n")
            file.writelines(_gpx_point("trkpt", fixes, *fix) for fix in own)
            file.write("</trkseg></trk>\n")
        file.write("<extensions>\n")
        for fix in fixes.each(np.flatnonzero(~shown), field):
            file.write(_gpx_point(f"mc:{REMOVED}", fixes, *fix))
        file.write("</extensions></gpx>\n")


def write_waypoints(status: pd.DataFrame, path: PathLike, overwrite: bool = False) -> None:
    """Write a waypoint for each tag that has a place, and is still out."""
    if Path(path).suffix.lower() != ".gpx":
        raise InputError(f"Waypoints are written as GPX, so {Path(path).name!r} must end in .gpx.")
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


def _reasons(table: pd.DataFrame) -> np.ndarray:
    """Return why each row was removed, and "" if it was not."""
    removed = ~layers(table)[FIXES]
    reasons = np.full(len(table), "", dtype=object)
    for name in ("fix_status", "outlier_reason"):
        if name in table:
            given = removed & table[name].notna().to_numpy()
            reasons[given] = table[name][given].astype(str)
    return reasons


def _kml_point(fixes: _Fixes, row: int) -> str:
    if np.isnan(fixes.lon[row]):
        return ""
    height = "" if np.isnan(fixes.height[row]) else f",{fixes.height[row]}"
    degrees = f"{fixes.lon[row]:.7f},{fixes.lat[row]:.7f}"
    return f"<Point><coordinates>{degrees}{height}</coordinates></Point>"


def _kml_lines(lines: gpd.GeoDataFrame) -> Iterator[str]:
    for name, line in zip(lines["track_id"], lines.geometry, strict=True):
        yield f"<Placemark><name>{_text(name)}</name>{_description(name)}"
        yield f"<styleUrl>#{TRACKS}</styleUrl><MultiGeometry>"
        for part in line.geoms:
            degrees = get_coordinates(part).tolist()
            points = " ".join(f"{lon:.7f},{lat:.7f}" for lon, lat in degrees)
            yield f"<LineString><tessellate>1</tessellate><coordinates>{points}</coordinates>"
            yield "</LineString>"
        yield "</MultiGeometry></Placemark>\n"


def _gpx_point(tag: str, fixes: _Fixes, row: int, time: str, fields: str) -> str:
    lon, lat, height = fixes.lon[row], fixes.lat[row], fixes.height[row]
    where = "" if np.isnan(lon) else f' lat="{lat:.7f}" lon="{lon:.7f}"'
    elevation = "" if np.isnan(height) else f"<ele>{height}</ele>"
    when = time and f"<time>{time}</time>"
    return f"<{tag}{where}>{elevation}{when}<extensions>{fields}</extensions></{tag}>\n"


def _description(text: str) -> str:
    return f"<description>{_text(escape(text))}</description>"


def _text(text: str) -> str:
    return escape(NOT_XML.sub("\ufffd", text)).replace("\r", "&#13;")
