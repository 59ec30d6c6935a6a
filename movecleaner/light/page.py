"""The light profile as a page: one file, from the template and script in `profile/`."""

import base64
import json
from html import escape
from importlib.resources import files
from os import PathLike
from pathlib import Path
from string import Template

import numpy as np
import pandas as pd
from matplotlib import colormaps

from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output, writing
from movecleaner.light.drawing import PROFILE_COLOURS, profile
from movecleaner.light.record import to_record
from movecleaner.plotting.pages import script_digest


def write_profile_page(
    readings: pd.DataFrame, path: str | PathLike[str], overwrite: bool = False
) -> Path:
    """See `light.profile_page`."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The profile is a web page, but {path} does not end in .html.")
    path = check_output(path, overwrite)
    record = to_record(readings)
    light, start, low, high = profile(record)
    unit = readings.attrs.get("light_unit", "the logger's units")
    data = {
        "light": base64.b64encode(light.astype("<f4").tobytes()).decode(),
        "slots": light.shape[1],
        "startMs": start.timestamp() * 1000,
        "unit": unit,
        "low": low,
        "high": high,
        "colours": colormaps[PROFILE_COLOURS](np.arange(256), bytes=True).tolist(),
    }
    parts = files("movecleaner.light") / "profile"
    script = (parts / "profile.js").read_text(encoding="utf-8")
    page = Template((parts / "profile.html").read_text(encoding="utf-8")).substitute(
        title=escape(str(record.name)),
        unit=escape(unit),
        digest=script_digest(script),
        data=json.dumps(data).replace("<", "\\u003c"),
        script=script,
    )
    with writing(path, overwrite) as draft:
        draft.write_text(page, encoding="utf-8")
    return path
