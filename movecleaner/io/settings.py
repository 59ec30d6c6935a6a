"""A run's settings, in a TOML file. Its keys are a stored format: see docs/command.md."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np
import tomli_w

from movecleaner.cleaning.cascade import Cascade
from movecleaner.cleaning.provenance import VERSION
from movecleaner.detectors.area import Area
from movecleaner.detectors.base import Detector
from movecleaner.detectors.catalogue import DETECTORS, default_detectors
from movecleaner.detectors.limit import Limit
from movecleaner.errors import InputError
from movecleaner.io.files import PathLike
from movecleaner.io.write.replacing import writing
from movecleaner.tables.columns import plain_name
from movecleaner.tables.labels import track_name
from movecleaner.weighing.model import open_model

FORMAT_VERSION = 1
HEADING = f"""\
# Saved by movecleaner {VERSION}. What is not set here has its default.
# v_max, mass and mode take one value, or one for each animal: v_max = {{ Ada = 30, Bo = 25 }}
"""
DEFAULT = "default"  # Among detectors, it stands for the whole default list.
LIMIT = re.compile(r"\s*(.+?)\s*(<=|>=|==?|<|>)\s*(.+?)\s*")
TABLES = ("reference", "overrides", "deployments")
FILES = (*TABLES, "model")
CASCADE = ("detectors", "consensus", "v_max", "mass", "mode", "max_p_error")
# Each key's types. `Cascade` checks the values of its own.
KEYS: dict[str, dict[str, Any]] = {
    "read": dict.fromkeys(("track", "lon", "lat", "tz", "encoding"), str)
    | {"time": str | list, "crs": str | int, "dayfirst": bool, "yearfirst": bool}
    | {"names": list, "columns": dict},
    "clean": dict.fromkeys(CASCADE, object)
    | dict.fromkeys(("state", "pool_by", *FILES), str)
    | {"detectors": list, "overrides": str | list}
    | {"off_animal": bool, "deployment_options": dict},
}


@dataclass(frozen=True)
class Settings:
    """The settings of a run, to save and to use again, here or with ``--settings``.

    Parameters
    ----------
    read : dict, optional
        Arguments of `read`.
    clean : dict, optional
        Arguments of `clean_track`. Give ``state`` as a column's name, and ``reference``,
        ``overrides``, ``deployments`` and ``model`` as paths.

    Examples
    --------
    >>> _ = mc.Settings(clean={"v_max": {"ada": 5, "bo": 8}}).save("run.toml")
    >>> settings = mc.Settings.load("run.toml")
    >>> len(gdf.move.clean_track(**settings.clean))
    399
    """

    read: dict[str, Any] = field(default_factory=dict)
    clean: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a TOML file. The paths in it start from its own folder."""
        path = Path(path).expanduser()
        try:
            stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
        except ValueError as error:
            raise InputError(
                f"{path} is not TOML in UTF-8: {error}. Put text in quotes, write decimals with "
                "a point, and paths with forward slashes."
            ) from error
        if str(version := stored.pop("format", FORMAT_VERSION)) != str(FORMAT_VERSION):
            raise InputError(f"{path} is in format {version!r}. Upgrade movecleaner to read it.")
        _check_keys(stored)
        clean = stored.get("clean", {})
        if "detectors" in clean:
            clean["detectors"] = make_detectors(clean["detectors"])
        settings = cls(stored.get("read", {}), clean)
        return settings.with_files(lambda name: path.parent / name.expanduser())

    def save(self, path: PathLike, overwrite: bool = False) -> Path:
        """Write a TOML file, and return its path."""
        path = Path(path).expanduser()
        clean = self.with_files(lambda name: _relative(name, path.parent)).clean
        usual = default_detectors()
        if repr(list(clean.get("detectors") or [])[: len(usual)]) == repr(usual):
            clean["detectors"] = [DEFAULT, *clean["detectors"][len(usual) :]]
        stored = {"read": _plain(self.read, "read"), "clean": _plain(clean, "clean")}
        _check_keys(stored)
        with writing(path, overwrite) as draft:
            text = tomli_w.dumps({"format": FORMAT_VERSION, **stored})
            draft.write_text(HEADING + text, encoding="utf-8")
        return path

    def check(self) -> None:
        """Raise `InputError` if a parameter of the cascade is out of range."""
        self.cascade().check_parameters()

    def cascade(self) -> Cascade:
        """Return the cascade that the settings describe."""
        given = {key: self.clean[key] for key in CASCADE if key in self.clean}
        return Cascade(**given, model=open_model(self.clean.get("model")))

    def with_files(self, change: Callable[[Path], Any]) -> Self:
        """Return the settings with `change` of each file that they name."""
        clean = dict(self.clean)
        for key in FILES:
            if isinstance(names := clean.get(key), list | tuple):
                clean[key] = [change(Path(str(name))) for name in names]
            elif isinstance(names, str | os.PathLike):
                clean[key] = change(Path(names))
        if isinstance(detectors := clean.get("detectors"), list | tuple):
            clean["detectors"] = [
                Area(change(Path(one.polygon)), one.inside)
                if type(one) is Area and isinstance(one.polygon, str | os.PathLike)
                else one
                for one in detectors
            ]
        return type(self)(self.read, clean)

    def files(self) -> list[Path]:
        """Return the files that the settings name."""
        found: list[Path] = []
        self.with_files(found.append)
        return found


def make_detectors(entries: Iterable[str | Mapping[str, Any]]) -> list[Detector]:
    """Return `make_detector` of each entry, and the default list for "default"."""
    lists = (default_detectors() if e == DEFAULT else [make_detector(e)] for e in entries)
    return [detector for own in lists for detector in own]


def make_limit(rule: str) -> Limit:
    """Return the limit that a rule states.

    >>> make_limit("hdop <= 5"), make_limit("fix type=3D,2D")
    (Limit(column='hdop', max=5.0), Limit(allowed=['3D', '2D'], column='fix type'))
    """
    with suppress(ValueError):
        if (parts := LIMIT.fullmatch(rule)) and not parts[1].endswith("!"):
            column, sign, value = parts.groups()
            if sign.startswith("="):
                return Limit(column, allowed=[one.strip() for one in value.split(",")])
            low, high = (None, float(value)) if sign.startswith("<") else (float(value), None)
            return Limit(column, low, high, inclusive=sign.endswith("="))
    raise InputError(
        f"The limit {rule!r} cannot be read. Write what a fix must have, as in 'hdop<=5', "
        "'satellites>3' or 'fix_type=3D,2D', with a decimal point."
    )


def make_detector(entry: str | Mapping[str, Any]) -> Detector:
    """Return the detector of a name, or of a table of its ``class`` and its parameters.

    >>> make_detector("speed-cap"), make_detector({"class": "Detour", "k": 2})
    (SpeedCap(), Detour(k=2))
    """
    if isinstance(entry, str) and LIMIT.fullmatch(entry):
        return make_limit(entry)
    parameters = dict(entry) if isinstance(entry, Mapping) else {"class": entry}
    name = parameters.pop("class", None)
    public = {own.lower(): own for own in DETECTORS}.get(plain_name(name).replace("_", ""))
    if public is None:
        raise InputError(f"There is no detector {name!r}. Give one of {', '.join(DETECTORS)}.")
    allowed = signature(DETECTORS[public]).parameters
    if unknown := set(parameters) - set(allowed):
        raise InputError(
            f"{public} has no parameter {unknown.pop()!r}. It has {', '.join(allowed)}."
        )
    if missing := [n for n, p in allowed.items() if p.default is p.empty and n not in parameters]:
        raise InputError(f"{public} needs its {missing[0]}. See --limit and --area.")
    return DETECTORS[public](**parameters)


def _check_keys(stored: Mapping[str, Any]) -> None:
    for section, values in stored.items():
        if section not in KEYS or not isinstance(values, dict):
            raise InputError(f"The settings have {section!r} outside [read] and [clean]. Move it.")
        for key, value in values.items():
            if key not in KEYS[section]:
                raise InputError(
                    f"[{section}] has no setting {key!r}. It has {', '.join(KEYS[section])}."
                )
            if not isinstance(value, KEYS[section][key]):
                kinds = {bool: "true or false", list: "a list", dict: "a table"}
                kind = kinds.get(KEYS[section][key], "text")
                raise InputError(f"The setting {key} is {value!r}. Give {kind}.")


def _relative(name: Path, folder: Path) -> str:
    """Return a path from `folder`, so that a project can be moved or shared."""
    path = name.expanduser().resolve()
    with suppress(ValueError):  # On another drive.
        path = Path(os.path.relpath(path, folder.resolve()))
    return path.as_posix()


def _plain(value: Any, key: str) -> Any:
    """Return `value` in the types of TOML."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple | set):
        return [_plain(item, key) for item in value]
    if type(value) in DETECTORS.values():
        return {"class": type(value).__name__, **_plain(value.get_params(deep=False), key)}
    if hasattr(value, "items") and key not in ("state", "polygon", *FILES):
        return {track_name(k): _plain(item, k) for k, item in value.items() if item is not None}
    if key == "model":
        raise InputError("Settings hold a model's path. Save it first, with model.save(path).")
    raise InputError(
        f"The setting {key} holds a {type(value).__name__}, which a file cannot. Settings hold "
        "numbers, names, paths and movecleaner's own detectors."
    )
