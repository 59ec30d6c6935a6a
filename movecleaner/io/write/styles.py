"""The default styles that QGIS finds inside a GeoPackage."""

import re
from collections.abc import Mapping
from colorsys import hls_to_rgb
from html import escape

import pandas as pd

from movecleaner.io.record import FIXES, REMOVED, TRACKS, Record
from movecleaner.plotting.style import INK, MUTED, TRACK_COLOURS, class_colour, class_marker
from movecleaner.tables.columns import ONLY_TRACK
from movecleaner.tables.labels import track_name
from movecleaner.tables.verdicts import class_dtype, has_verdicts, is_kept

STYLES_TABLE = "layer_styles"
STYLES_COLUMNS = """
    f_table_catalog f_table_schema f_table_name f_geometry_column styleName styleQML styleSLD
    useAsDefault description owner ui update_time
""".split()  # noqa: SIM905
QGIS_VERSION = "3.22.0"  # The oldest in which the styles have been looked at.
VERDICTS = ["fix_status", "error_class"]
GOLDEN_TURN = 0.381966  # Of the circle of hues: no two animals in a row look alike.
# matplotlib's markers, as QGIS calls them.
SHAPES = {
    "s": "square",
    "P": "cross_fill",
    "^": "triangle",
    "D": "diamond",
    "p": "pentagon",
    "h": "hexagon",
    "X": "cross_fill",
    "*": "star",
}
Symbol = dict[str, str]


def layer_styles(flat: pd.DataFrame, record: Record, geometry: str) -> pd.DataFrame:
    """Return the table in which QGIS looks for each layer's style."""
    field = {column["name"]: column["field"] for column in record["columns"]}
    track = field.get(record["track"])
    labels = flat[track].dropna().unique() if track else [ONLY_TRACK]
    labels = sorted(labels, key=track_name)
    names = dict.fromkeys(map(track_name, labels))
    colours = dict(zip(names, animal_colours(len(names)), strict=True))
    dots = {_stored(label): _dot(colours[track_name(label)]) for label in labels}
    lines = {name: {"line_color": colour, "line_width": "0.3"} for name, colour in colours.items()}
    styles = {
        FIXES: _style(_quoted(track) if track else f"'{ONLY_TRACK}'", dots, _dot(MUTED)),
        TRACKS: _style(_quoted("track_id"), lines, {"line_color": MUTED}),
    }
    if has_verdicts(flat):
        styles[REMOVED] = _removed_style(flat.filter(VERDICTS)[~is_kept(flat)].drop_duplicates())
    table = pd.DataFrame("", range(len(styles)), STYLES_COLUMNS)
    return table.assign(
        f_table_name=list(styles),
        f_geometry_column=["geom" if layer == TRACKS else geometry for layer in styles],
        styleName=list(styles),
        styleQML=list(styles.values()),
        useAsDefault=True,
        update_time=pd.Series(pd.NaT, table.index, "datetime64[ms, UTC]"),
    )


def animal_colours(n_animals: int) -> list[str]:
    """Return the colours of the figures' tracks, and more of their kind for a larger study."""
    more = range(max(n_animals - len(TRACK_COLOURS), 0))
    shades = (hls_to_rgb(n * GOLDEN_TURN % 1, 0.32 + 0.1 * (n % 3), 0.45) for n in more)
    spelled = ("#" + bytes(round(255 * part) for part in shade).hex() for shade in shades)
    return [*TRACK_COLOURS[:n_animals], *spelled]


def _removed_style(removed: pd.DataFrame) -> str:
    """Outliers go by their class, and other rows by their status."""
    classes = removed.get("error_class", pd.Series(None, removed.index, "string"))
    found = set(classes.dropna())
    symbols = {
        name: _mark(class_colour(name), class_marker(name))
        for name in class_dtype(found).categories
        if name in found
    }
    hollow = _mark("255,255,255,0", "o") | {"outline_color": MUTED, "size": "2"}
    symbols |= dict.fromkeys(sorted(set(removed["fix_status"][classes.isna()])), hollow)
    by = 'coalesce("error_class", "fix_status")' if "error_class" in removed else '"fix_status"'
    return _style(by, symbols, hollow)


def _dot(colour: str) -> Symbol:
    return {"name": "circle", "color": colour, "outline_style": "no", "size": "1.2"}


def _mark(colour: str, marker: str) -> Symbol:
    shape = {"name": SHAPES.get(marker, "circle"), "angle": "45" if marker == "X" else "0"}
    shape |= {"name": "triangle", "angle": "180"} if marker == "v" else {}
    return shape | {"color": colour, "outline_color": INK, "outline_width": "0.2", "size": "3.2"}


def _stored(label: object) -> str:
    """Return a value as QGIS spells it when it looks for the category."""
    return label if isinstance(label, str) else track_name(label)


def _quoted(field: str) -> str:
    return '"' + field.replace('"', '""') + '"'


def _style(by: str, symbols: Mapping[str, Symbol], others: Symbol) -> str:
    """Return a style with a symbol for each value of an expression, and one for all others."""
    categories, drawn = [], []
    for number, (value, symbol) in enumerate([*symbols.items(), ("", others)]):
        categories.append(
            f'<category value="{_text(value)}" label="{_text(value or "other")}" '
            f'symbol="{number}" render="true" />'
        )
        kind = "line" if "line_color" in symbol else "marker"
        options = (f'<Option type="QString" name="{k}" value="{v}" />' for k, v in symbol.items())
        drawn.append(
            f'<symbol type="{kind}" name="{number}" alpha="1">'
            f'<layer class="Simple{kind.title()}" enabled="1">'
            f'<Option type="Map">{"".join(options)}</Option></layer></symbol>'
        )
    return (
        f'<qgis version="{QGIS_VERSION}" styleCategories="Symbology">'
        f'<renderer-v2 type="categorizedSymbol" attr="{_text(by)}">'
        f"<categories>{''.join(categories)}</categories><symbols>{''.join(drawn)}</symbols>"
        "</renderer-v2></qgis>"
    )


def _text(text: str) -> str:
    """XML cannot hold control characters, and one would cost the whole style."""
    return escape(re.sub("[\x00-\x1f]", "\ufffd", text))
