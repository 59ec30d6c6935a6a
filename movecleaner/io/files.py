"""Find the files that a path means, and unpack archives within a limit."""

import bz2
import errno
import glob
import gzip
import lzma
import os
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from movecleaner.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

DELIMITED = (".csv", ".tsv", ".txt", ".tab", ".dat")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".geoparquet")
GIS = (".gpkg", ".shp", ".geojson", ".json", ".fgb", ".gpx", ".kml", ".kmz", ".gml", *PARQUET)
STREAMS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# Bare JSON in a folder is more often notes on a file than a file of fixes.
SOUGHT = {*DELIMITED, *WORKBOOKS, *GIS, *STREAMS, ".zip"} - {".json"}
ZIPPED_INSIDE = (".xlsx", ".xlsm", ".ods", ".kmz")

# Tracking data shrink 5 to 30 times, so these leave room for any study that fits in memory.
ALWAYS_UNPACKED_BYTES = 250_000_000
MAX_UNPACKED_RATIO = 100
MAX_UNPACKED_BYTES = 20_000_000_000
MAX_DEPTH = 3
CHUNK_BYTES = 1 << 20
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
DAMAGE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)

# Whether each file that this process has met is an input, or one that it wrote itself.
# A table's `attrs` cannot hold this: `concat` drops them all if two tables' differ.
is_input: dict[Path, bool] = {}


def protect(path: PathLike) -> None:
    """Note that a file was read, so that not even ``overwrite=True`` replaces it."""
    is_input.setdefault(Path(path).expanduser().resolve(), True)


class NoFixesError(InputError):
    """A file or a sheet is empty, or holds something else than fixes."""


@contextmanager
def about(shown: object) -> Iterator[None]:
    """Start any complaint with the name of its file."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{shown}: {error}") from error.__cause__


def list_files(path: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return the files meant by a file, a folder, a pattern, or a list of those."""
    return list(find_files(path))


def find_files(path: PathLike | Iterable[PathLike]) -> dict[Path, bool]:
    """Return the files that `path` means, each once, and whether it was given by its name."""
    is_one = isinstance(path, str | Mapping) or hasattr(path, "columns") or hasattr(path, "read")
    paths = [_path(one) for one in (path if isinstance(path, Iterable) and not is_one else [path])]
    files = {file.resolve(): (file, file == one) for one in paths for file in _expand(one)}
    if not files:
        raise InputError("The list of files is empty.")
    return dict(files.values())


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(given).__name__}.")
    return Path(given).expanduser()


def _expand(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        if found := [file for file in sorted(path.iterdir()) if _may_hold_fixes(file)]:
            return found
        raise InputError(
            f"The folder {path} holds no CSV, Excel, GPX or GIS file. "
            f"To look in the folders under it, give a pattern such as {path / '**' / '*.csv'}."
        )
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    wanted = SOUGHT | {path.suffix.lower()}
    if found := [file for file in matches if _may_hold_fixes(file, wanted)]:
        return found
    raise InputError(f"There is no file {path}. Check the name and the folder.")


def _may_hold_fixes(file: Path, suffixes: set[str] = SOUGHT) -> bool:
    """Leave out hidden files, Excel's locks, and the notes that come with a download."""
    aside = file.name.lower().startswith((".", "~$", "readme", "license", "citation"))
    return file.is_file() and file.suffix.lower() in suffixes and not aside


def stem(file: Path) -> str:
    """Return a file's name without its format and compression.

    >>> stem(Path("tags/ada.2024.csv.gz"))
    'ada.2024'
    """
    return Path(file.stem).stem if file.suffix.lower() in STREAMS else file.stem


@contextmanager
def unpacked(file: Path) -> Iterator[dict[Path, Path]]:
    """Yield a file, or the data files in an archive: the name to show, and where each now lies."""
    with ExitStack() as cleanup:
        try:
            found = _Unpacker(file, cleanup).unpack(file, file)
        except DAMAGE as error:
            if getattr(error, "errno", None) in NO_ROOM or "temporary directory" in str(error):
                raise InputError(
                    f"There is no room in the temporary folder to unpack {file}. Free some space, "
                    "or name another folder in the environment variable TMPDIR."
                ) from error
            raise InputError(
                f"{file} is damaged, locked or not what its name says ({error}). "
                "Download or save it again."
            ) from error
        if not found:
            raise InputError(f"{file} holds no CSV, Excel, GPX or GIS file.")
        yield found


class _Unpacker:
    """Unpacks one file, and the archives in it, on one allowance of bytes."""

    def __init__(self, file: Path, cleanup: ExitStack) -> None:
        by_ratio = max(MAX_UNPACKED_RATIO * file.stat().st_size, ALWAYS_UNPACKED_BYTES)
        self.file, self.cleanup = file, cleanup
        self.limit_bytes, self.spent_bytes = min(by_ratio, MAX_UNPACKED_BYTES), 0

    def unpack(self, shown: Path, file: Path, depth: int = 0) -> dict[Path, Path]:
        suffix = file.suffix.lower()
        if suffix in (".zip", *ZIPPED_INSIDE):
            with zipfile.ZipFile(file) as archive:  # It never reads past the declared sizes.
                self._spend(sum(member.file_size for member in archive.infolist()))
        if suffix != ".zip" and suffix not in STREAMS:
            return {shown: file}
        if depth == MAX_DEPTH:
            raise InputError(f"{self.file} holds archives within archives. Unpack it first.")
        folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory("", "movecleaner-")))
        if suffix in STREAMS:
            with STREAMS[suffix](file) as source, (folder / file.stem).open("wb") as target:
                self._copy(source, target)
            return self.unpack(shown, folder / file.stem, depth + 1)
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
        found: dict[Path, Path] = {}
        for member in filter(_may_hold_fixes, sorted(folder.rglob("*"))):
            found |= self.unpack(shown / member.relative_to(folder), member, depth + 1)
        return found

    def _copy(self, source: IO[bytes], target: IO[bytes]) -> None:
        while chunk := source.read(CHUNK_BYTES):
            self._spend(len(chunk))
            target.write(chunk)

    def _spend(self, n_bytes: int) -> None:
        self.spent_bytes += n_bytes
        if self.spent_bytes > self.limit_bytes:
            raise InputError(
                f"{self.file} unpacks to more than {self.limit_bytes / 1e6:,.0f} MB, the limit "
                "for an archive of its size. If you trust it, unpack it yourself, or save it as "
                "CSV, and read that."
            )
