"""Run the lessons, and write each into docs/lessons/ with its output and figures.

    python vignettes/render.py [NAME ...]

Links in a lesson are relative to its page, and stay inside docs/, which is all that the site holds.
"""

import contextlib
import io
import logging
import re
import sys
import textwrap
import warnings
from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib import pyplot
from PIL import Image

from movecleaner.errors import MovecleanerWarning

FOLDER = Path(__file__).resolve().parent
PAGES = FOLDER.parent / "docs" / "lessons"
DOTS_PER_INCH = 90
COLUMNS = 78  # What the site shows of a line without scrolling.


def scripts():
    return sorted(path for path in FOLDER.glob("*.py") if path.name != "render.py")


def render(script, target=PAGES):
    """Run one lesson from the project's root, and write it into the folder `target`."""
    (target / "figures").mkdir(exist_ok=True)
    parts, names, n_figures = [], {"__name__": "__main__"}, 0
    _, *cells = re.split(r"^# %%(.*)\n", script.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for kind, cell in zip(cells[::2], cells[1::2], strict=True):
        if "markdown" in kind:
            parts.append(re.sub(r"^# ?", "", cell.strip(), flags=re.MULTILINE))
            continue
        parts.append(f"```python\n{cell.strip()}\n```")
        if output := _run(cell, script, names):
            parts.append(f"```text\n{output}\n```")
        for number in pyplot.get_fignums():
            n_figures += 1
            picture = f"figures/{script.stem}_{n_figures}.png"
            _save(pyplot.figure(number), target / picture)
            parts.append(f"![The figure that this code draws]({picture})")
        pyplot.close("all")
    command = f"python vignettes/{script.name}"
    parts.append(f"*To run this lesson yourself, run `{command}` in the folder of movecleaner.*")
    page = target / f"{script.stem}.md"
    page.write_text("\n\n".join(parts) + "\n", encoding="utf-8")
    return page


def _run(cell, script, names):
    """Return what a cell prints, with movecleaner's warnings, whatever the terminal's width."""
    printed = io.StringIO()
    logger, handler = logging.getLogger("movecleaner"), logging.StreamHandler(printed)
    handler.setLevel(logging.WARNING)
    with (
        contextlib.chdir(FOLDER.parent),
        contextlib.redirect_stdout(printed),
        pd.option_context("display.width", COLUMNS, "display.max_columns", None),
        warnings.catch_warnings(action="ignore"),  # Other libraries' come and go with versions.
    ):
        warnings.simplefilter("always", MovecleanerWarning)
        warnings.showwarning = lambda text, kind, *_, **__: print(f"{kind.__name__}: {text}")
        logger.addHandler(handler)
        try:
            exec(compile(cell, script, "exec"), names)
        finally:
            logger.removeHandler(handler)
    return "\n".join(map(_wrap, printed.getvalue().rstrip().splitlines()))


def _wrap(line):
    is_table_row = len(re.findall(" {2,}", line)) > 1
    return line.rstrip() if is_table_row else textwrap.fill(line, COLUMNS, break_on_hyphens=False)


def _save(figure, path):
    figure.savefig(path, dpi=DOTS_PER_INCH)
    Image.open(path).convert("RGB").quantize(dither=Image.Dither.NONE).save(path, optimize=True)


if __name__ == "__main__":
    matplotlib.use("Agg")
    for script in scripts():
        if script.stem in sys.argv[1:] or len(sys.argv) == 1:
            print(render(script).name)
