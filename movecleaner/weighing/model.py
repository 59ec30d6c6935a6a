"""The fitted model, and its file of plain arrays. The file is a stored format: docs/training.md."""

import hashlib
import re
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from movecleaner.errors import InputError
from movecleaner.weighing.network import Network, Table

SHIPPED = Path(__file__).with_name("model.npz")
FORMAT_VERSION = 1
ROLES = ("screen", "judge", "radius")
LAYERS = Network._fields[1:]
NAME = r"(cascade-[0-9a-f]{8})?"
MOST_BYTES = 20_000_000  # Unpacked. A model has a twentieth of that.


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """All that was learned from simulated studies.

    Attributes
    ----------
    screen : Network
        A run's log odds at a first look, from its shape and speed.
    judge : Network
        A run's log odds from all the evidence, followed by a score for each class.
    radius : Network
        The log of the distance that holds 95% of the errors of fixes like this one.
    taught_from : str
        The name of the model that a user's data were added to, if any.
    """

    screen: Network
    judge: Network
    radius: Network
    taught_from: str = field(default="", kw_only=True)

    @cached_property
    def name(self) -> str:
        """Made from the weights, so that the provenance says exactly which they were."""
        weights = b"".join(table.tobytes() for _, table in sorted(self._arrays().items()))
        return f"cascade-{hashlib.sha256(weights).hexdigest()[:8]}"

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    def write(self, path: Path) -> None:
        """Write the weights."""
        with path.open("wb") as file:  # Given a name, NumPy would add an ending to it.
            about: dict[str, Any] = {"format": FORMAT_VERSION, "taught_from": self.taught_from}
            np.savez_compressed(file, allow_pickle=False, **about, **self._arrays())

    def _arrays(self) -> dict[str, Table]:
        arrays: dict[str, Table] = {}
        for role in ROLES:
            network = getattr(self, role)
            arrays |= {f"{role}.first.{topic}": w for topic, w in network.first.items()}
            arrays |= {f"{role}.{layer}": getattr(network, layer) for layer in LAYERS}
        return arrays


@cache
def shipped_model() -> Model:
    """Return the model that comes with movecleaner."""
    return _of_arrays(*_read(SHIPPED))


def open_model(model: Any) -> Model | None:
    """Return the model that a setting gives: itself, or that of a file."""
    if isinstance(model, Model | None):
        return model
    if not isinstance(model, str | PathLike):
        raise InputError(f"model is {model!r}. Give what train returned, or its file.")
    found, taught_from = _read(path := Path(model).expanduser())
    with suppress(KeyError, IndexError):
        opened, usual = _of_arrays(found, taught_from), shipped_model()
        if all(_is_like(getattr(opened, role), getattr(usual, role)) for role in ROLES):
            return opened
    raise InputError(f"{path} does not hold the weights of a model. Make one with train.")


def _is_like(network: Network, usual: Network) -> bool:
    """Compiled loops do not check their bounds, so only the hidden layers may differ in width."""
    lower, upper = network.second.shape[1], network.second.shape[2]
    families, outputs = usual.last_bias.shape
    wanted: list[tuple[Table, tuple[int, ...]]] = [
        (network.first[topic], (own.shape[1], lower)) for topic, own in usual.first.items()
    ]
    shapes = (lower,), (lower, upper), (upper,), (upper, outputs), (outputs,)
    wanted += [(getattr(network, name), shape) for name, shape in zip(LAYERS, shapes, strict=True)]
    return all(w.shape == (families, *shape) and np.isfinite(w).all() for w, shape in wanted)


def _read(path: Path) -> tuple[dict[str, Table], str]:
    """Return a file's weights and `taught_from`. Nothing is unpickled, so no code can run."""
    try:
        with zipfile.ZipFile(path) as packed:
            if sum(part.file_size for part in packed.infolist()) > MOST_BYTES:
                raise ValueError("It is too large.")
        with np.load(path, allow_pickle=False) as file:
            version = float(file["format"].item())
            arrays = {n: file[n].astype("f4", order="C") for n in file if n.startswith(ROLES)}
            if not re.fullmatch(NAME, taught_from := str(file.get("taught_from", ""))):
                raise ValueError("That is no model's name.")
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, AttributeError) as error:
        raise InputError(f"{path} is not a model, or is damaged. Make one with train.") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} is in format {version:g}. Upgrade movecleaner to read it.")
    return arrays, taught_from


def _of_arrays(arrays: Mapping[str, Table], taught_from: str) -> Model:
    def network(role: str) -> Network:
        prefix = f"{role}.first."
        first = {n.removeprefix(prefix): w for n, w in arrays.items() if n.startswith(prefix)}
        return Network(first, *(arrays[f"{role}.{layer}"] for layer in LAYERS))

    return Model(*map(network, ROLES), taught_from=taught_from)
