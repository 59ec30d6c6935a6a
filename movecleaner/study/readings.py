"""What tags say of themselves: their battery, and whether they sense a death."""

import numpy as np
import pandas as pd

from movecleaner.arrays import Floats
from movecleaner.tables import columns

BATTERY = """
    tag_voltage eobs_battery_voltage battery_voltage battery_voltage_v battery_v battery_mv battery
    main_v main_vol main_voltage voltage voltage_v volts data_voltage battery_charge_percent
""".split()  # noqa: SIM905
FLAGS = ("mortality", "mortality_flag", "mort")
# In these, each maker has its own numbers: Vectronic's 1 is "normal". So only words are read.
STATUSES = ("mortality_status", "mort_status")
DEAD, ALIVE = r"mortality.*|dead|yes|y|true", r"normal|alive|nothing.*|no|n|false|0(\.0)?"


def battery(table: pd.DataFrame) -> Floats:
    """Return each row's battery in the tag's own unit, or NaN."""
    found = np.full(len(table), np.nan)
    for name in reversed(columns.named(table, *BATTERY)):  # A study may hold several makes.
        values = pd.to_numeric(table[name], errors="coerce").to_numpy(float, na_value=np.nan)
        found = np.where(values > 0, values, found)
    return found


def mortality(table: pd.DataFrame) -> Floats:
    """Return 1 for each row that signals a death, 0 if it signals none, or else NaN."""
    found = np.full(len(table), np.nan)
    for name in columns.named(table, *FLAGS, *STATUSES):
        codes, labels = pd.factorize(table[name])
        words = pd.Series([*labels, ""], dtype=object).map(str).str.strip().str.lower()
        dead = DEAD + r"|1(\.0)?" * bool(columns.matching([name], *FLAGS))
        said = np.select([words.str.fullmatch(dead), words.str.fullmatch(ALIVE)], [1, 0], np.nan)
        found = np.fmax(found, said[codes])
    return found
