"""Write a file whole or not at all, and never over the user's data."""

import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from movecleaner.errors import InputError
from movecleaner.io.files import PathLike, is_input

# From `kill` or a job's time limit, and from a terminal that closes. Windows has only the first.
ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def check_output(path: PathLike, overwrite: bool = False, inputs: Iterable[PathLike] = ()) -> Path:
    """Return `path`, or raise if it cannot or may not be written. Call this before long work."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    check_parent(path)
    if path.exists():
        sources = [*map(Path, inputs), *(met for met, read in is_input.items() if read)]
        if any(source.exists() and path.samefile(source) for source in sources):
            raise InputError(f"{path} is an input, which is never replaced. Choose another name.")
        check_overwrite(path, overwrite)
        if Path(f"{path}-wal").exists():  # SQLite would apply that log to the new GeoPackage.
            raise InputError(f"{path} is open in another program, such as QGIS. Close it there.")
    return path


def check_parent(path: Path) -> None:
    """Raise unless something can be made in the folder that holds `path`."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it first, or choose another.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"The folder {path.parent} cannot be written to. Choose another.")


def check_overwrite(path: Path, overwrite: bool) -> None:
    """Raise unless the user asked to replace `path`, which exists."""
    if not overwrite:
        raise InputError(
            f"{path} exists. Choose another name, or replace it with --overwrite "
            "(in Python, overwrite=True)."
        )


@contextmanager
def writing(
    path: PathLike, overwrite: bool = False, superseded: Iterable[Path] = (), faults: Any = ()
) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block ends without an error.

    It has the same name, in a folder of its own. Files written beside it, such as the parts of a
    Shapefile, move with it, and the files in `superseded` are deleted. `faults` are further
    exceptions that mean that the disk failed.

    >>> with writing("notes.txt") as draft:
    ...     _ = draft.write_text("whole")
    >>> Path("notes.txt").read_text()
    'whole'
    """
    path = check_output(path, overwrite)
    try:
        with locked(path), TemporaryDirectory(prefix=".movecleaner-", dir=path.parent) as drafts:
            yield Path(drafts, path.name)
            parts = sorted(Path(drafts).iterdir(), key=lambda part: part.name == path.name)
            for part in parts:  # Some disks say that they are full only now.
                with part.open("rb+") as file:
                    os.fsync(file.fileno())
            targets = [check_output(path.with_name(part.name), overwrite) for part in parts]
            for old in [check_output(old, overwrite) for old in superseded]:
                old.unlink(missing_ok=True)
            for part, target in zip(parts, targets, strict=True):
                part.replace(target)
                is_input[target.resolve()] = False
    except (OSError, *faults) as error:
        raise _not_written(path, error) from error


@contextmanager
def locked(*outputs: Path) -> Iterator[None]:
    """Keep other runs from writing these outputs meanwhile, and wait for any that is at them.

    Otherwise the kept rows could come from one run, and the removed rows from another.
    """
    from filelock import FileLock  # Runs that write nothing need not wait for its import.

    with tidy_on_termination(), ExitStack() as held:
        # In one order for all, so that two runs never wait for each other.
        for path in sorted({path.expanduser().parent.resolve() / path.name for path in outputs}):
            file = path.with_name(f".{path.name}.lock")
            try:
                lock = held.enter_context(FileLock(file, is_singleton=True))
            except OSError as error:
                raise _not_written(path, error) from error
            if lock.lock_counter == 1 and os.name == "posix":  # On Windows the library deletes it.
                held.callback(file.unlink, missing_ok=True)
        yield


def _not_written(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path} could not be written: {getattr(error, 'strerror', None) or error}. "
        "Check that the disk has room, and that no other program has the file open."
    )


@contextmanager
def tidy_on_termination() -> Iterator[None]:
    """Let a signal to end unwind the run as Ctrl-C does, which deletes drafts."""
    is_main = threading.current_thread() is threading.main_thread()  # No other can take signals.
    with ExitStack() as handlers:
        for ending in ENDINGS:
            if is_main and signal.getsignal(ending) == signal.SIG_DFL:  # A program's own stays.
                signal.signal(ending, lambda number, _: sys.exit(128 + number))
                handlers.callback(signal.signal, ending, signal.SIG_DFL)
        yield
