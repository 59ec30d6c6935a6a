"""What a notebook shows for ``gdf.move``: the study at a glance."""

from html import escape

import pandas as pd

from movecleaner.cleaning.run_record import record_of_rows
from movecleaner.errors import InputError
from movecleaner.tables import columns
from movecleaner.tables.labels import track_codes
from movecleaner.tables.quality import class_columns, quality_columns
from movecleaner.tables.verdicts import PROVENANCE, STATUSES, has_verdicts

NAMES_SHOWN = 12
CELL = "text-align: left; vertical-align: top; padding: 0.2em 0.8em"


def overview(table: pd.DataFrame) -> dict[str, str]:
    """Return a line on the animals, the period, the recognised columns and the verdicts."""
    try:
        names, times = track_codes(columns.track_ids(table))[1], columns.utc_times(table).dropna()
    except InputError as error:
        return {"No tracks": str(error)}
    more = f" and {len(names) - NAMES_SHOWN:,} more" * (len(names) > NAMES_SHOWN)
    period = (
        f"{times.min():%Y-%m-%d %H:%M} to {times.max():%Y-%m-%d %H:%M} UTC" if len(times) else ""
    )
    return {
        "Rows": f"{len(table):,}",
        "Animals": f"{len(names):,}: {', '.join(names[:NAMES_SHOWN])}{more}",
        "Period": period or "no times",
        "CRS": getattr(getattr(table, "crs", None), "name", "none"),
        "Columns": "; ".join(f"{role}: {name}" for role, name in _roles(table).items()),
        **_verdicts(table),
    }


def _roles(table: pd.DataFrame) -> dict[str, str]:
    found = {role: list(quality_columns(table, role)) for role in columns.QUALITY_ROLES}
    found["argos_class"] = list(dict.fromkeys(class_columns(table)))
    return {
        "time": str(columns.time_column(table) or "the index"),
        "track": str(columns.track_column(table) or "none"),
        **{role: ", ".join(map(str, names)) for role, names in found.items() if names},
    }


def _verdicts(table: pd.DataFrame) -> dict[str, str]:
    if not has_verdicts(table):
        if PROVENANCE not in table.attrs:
            return {"Verdicts": "none yet: see clean_track()"}
        counts = (record_of_rows(table) or {}).get("counts", {})
        return {"Verdicts": _counted({name: counts.get(name, 0) for name in STATUSES})}
    lines = {"Verdicts": _counted(table["fix_status"].value_counts().to_dict())}
    if "error_class" in table and table["error_class"].notna().any():
        lines["Outliers"] = _counted(table["error_class"].value_counts().to_dict())
    return lines


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def overview_text(table: pd.DataFrame) -> str:
    """Return the overview for a console."""
    return "\n".join(f"{name:<10}{text}" for name, text in overview(table).items())


def overview_html(table: pd.DataFrame) -> str:
    """Return the overview as a table. The classes keep a notebook from reading $ as a formula."""
    rows = (
        f'<tr><th style="{CELL}">{name}</th><td style="{CELL}">{escape(text)}</td></tr>'
        for name, text in overview(table).items()
    )
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'
