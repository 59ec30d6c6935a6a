"""The folder of a cleaned archive, which appears whole or not at all."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from movecleaner.errors import InputError
from movecleaner.io.files import PARQUET, PathLike
from movecleaner.io.write.export import LAYERED, SINGLE
from movecleaner.io.write.replacing import check_overwrite, check_parent, tidy_on_termination

# Readers of partitioned Parquet pass over names that start with an underscore.
REMOVED_FOLDER, PROVENANCE_FILE = "_removed", "_provenance.json"
OURS = re.compile(rf"part-\d+\.parquet|{REMOVED_FOLDER}|{PROVENANCE_FILE}|\.DS_Store")


def check_folder(path: PathLike, overwrite: bool, inputs: Iterable[Path] = ()) -> Path:
    """Return `path`, or raise if an archive cannot or may not be written there."""
    path = Path(path).expanduser().resolve()
    if path.suffix.lower() in {*LAYERED, *SINGLE} - {*PARQUET} or path.is_file():
        raise InputError(
            f"An archive is written as a folder of GeoParquet files, and {path} names a file. "
            "Give the name of a new folder."
        )
    check_parent(path)
    if os.path.ismount(path) or path == Path.cwd():
        raise InputError(f"{path} itself cannot be replaced. Name a new folder in it.")
    if not path.exists() or not any(path.iterdir()):
        return path
    if any(file.resolve().is_relative_to(path) for file in inputs):
        raise InputError(f"{path} holds an input, which is never replaced. Choose another name.")
    is_ours = all(OURS.fullmatch(file.name) for file in path.rglob("*"))
    if not (is_ours and (path / PROVENANCE_FILE).exists()):
        raise InputError(
            f"{path} holds other files than a cleaned archive, and is never replaced. "
            "Choose another name."
        )
    check_overwrite(path, overwrite)
    return path


@contextmanager
def scratch_folder(output: Path) -> Iterator[Path]:
    """Yield a folder beside the output, which only its owner can open, and delete it afterwards."""
    prefix = f"{output.name}.unfinished-"
    try:
        with (
            tidy_on_termination(),
            TemporaryDirectory("", prefix, output.parent, ignore_cleanup_errors=True) as folder,
        ):
            yield Path(folder)
    except OSError as error:
        raise InputError(
            f"{output} could not be written: {error}. Check that the disk has room, and that "
            "every worker can reach the input and the output."
        ) from error


def publish(parts: list[tuple[Path, Path]], provenance: str, scratch: Path, output: Path) -> None:
    """Give the files of kept and of removed rows their names, and move them all in one step."""
    draft = scratch / "draft"
    (draft / REMOVED_FOLDER).mkdir(parents=True)
    for number, (kept, removed) in enumerate(parts):
        name = f"part-{number:05}.parquet"
        kept.rename(draft / name)
        removed.rename(draft / REMOVED_FOLDER / name)
    (draft / PROVENANCE_FILE).write_text(provenance, encoding="utf-8")
    earlier = scratch / "replaced"
    try:
        if output.exists():
            output.rename(earlier)
        draft.rename(output)
    finally:  # After an error or Ctrl-C, the earlier result must not go with the scratch folder.
        if earlier.exists() and not output.exists():
            earlier.rename(output)
