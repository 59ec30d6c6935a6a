"""What the review page and the light profile share: one file, with its data and one script."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from movecleaner.errors import InputError


def check_page_name(path: Path) -> Path:
    """Return `path`, or raise unless it is the name of a web page."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"This is a web page, but {path} does not end in .html.")
    return path


def fill_page(
    package: str,
    scripts: Sequence[str],
    data: Mapping[str, Any],
    servers: Sequence[str] = (),
    **blanks: str,
) -> str:
    """Fill in ``page/page.html`` of a package. Its scripts find `data` under that name.

    The browser is told to refuse any other script, and any request but for images from `servers`.
    """
    folder = files(package) / "page"
    parts = [files("movecleaner.plotting") / "pages.js", *(folder / f"{s}.js" for s in scripts)]
    script = "\n".join(part.read_text("utf-8") for part in parts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        blanks,
        policy=f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"img-src data: {' '.join(servers)}",
        style=(folder / "page.css").read_text("utf-8"),
        script=script,
        # Small, and in letters that cannot end their element.
        data=base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode(),
    )
