"""Find the files that a path means, and unpack archives within a limit."""

import bz2
import errno
import glob
import gzip
import logging
import lzma
import os
import re
import tarfile
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from movecleaner.errors import InputError, MovecleanerWarning
from movecleaner.wording import say_names

PathLike: TypeAlias = str | os.PathLike[str]

DELIMITED = (".csv", ".tsv", ".txt", ".tab", ".dat", ".nmea", ".nma", ".pos")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = (".parquet", ".geoparquet")
FEATHER = (".feather", ".arrow")
JSON = (".json", ".jsonl", ".ndjson")
R_FILES = (".rds", ".rda", ".rdata")
GIS = (".gpkg", ".shp", ".geojson", ".fgb", ".gpx", ".kml", ".kmz", ".gml", *PARQUET, *FEATHER)
STREAMS: dict[str, Callable[[Path], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SHORT_TARS = {".tgz": ".gz", ".tbz2": ".bz2", ".txz": ".xz"}
OTHER_PACKS = (".7z", ".rar", ".zst")
STREAM_STARTS = {b"\x1f\x8b": ".gz", b"BZ": ".bz2", b"\xfd7": ".xz"}  # R's files are packed too.
FRAME_STARTS = (0x184D2204, 0xFD2FB528)  # Of LZ4 and Zstandard, which pack Feather's columns.
SOUGHT = {*DELIMITED, *WORKBOOKS, *GIS, *JSON, *R_FILES, *STREAMS, *SHORT_TARS, ".zip", ".tar"}
# Hidden files, Excel's locks, what systems leave behind, and the parts of a Shapefile or an export.
UNSEEN = re.compile(
    r"(?i)\.|~\$|(__MACOSX|thumbs\.db|desktop\.ini|_removed|_provenance\.json)$"
    r"|.*\.(csv\.json|shp\.json|shp\.xml|shx|prj|cpg|qml|qmd|qix|sbn|sbx)$"
)
NOTES = re.compile(r"(?i)readme|licen[cs]e|citation")  # They come with a download.
# Wildlife Computers' portal writes a tag's positions again beside its dives and its messages.
PORTAL_FILE = re.compile(r"(.+?)(?:-\d{1,2})?(?:-([A-Z][A-Za-z0-9]*))?\.(?:csv|km[lz])")
PORTAL_FIXES, PORTAL_SIGNS = {"Locations", "FastGPS"}, {"Argos", "RawArgos", "Summary", "Status"}
ZIPPED_INSIDE = (".xlsx", ".xlsm", ".ods", ".kmz")

# Tracking data shrink 5 to 30 times, so these leave room for any study that fits in memory.
ALWAYS_UNPACKED_BYTES = 250_000_000
MAX_UNPACKED_RATIO = 100
MAX_UNPACKED_BYTES = 20_000_000_000
MAX_DEPTH = 3
CHUNK_BYTES = 1 << 20
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
BAD_PACKS = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
NAMES_IN_WARNING = 20

logger = logging.getLogger("movecleaner")

# Whether each file that this process has met is an input, or one that it wrote itself.
# A table's `attrs` cannot hold this: `concat` drops them all if two tables' differ.
is_input: dict[Path, bool] = {}


def protect(*paths: PathLike) -> None:
    """Note that files were read, so that not even ``overwrite=True`` replaces them."""
    for path in paths:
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


def find_files(path: PathLike | Iterable[PathLike], tell: bool = False) -> dict[Path, bool]:
    """Return the files that `path` means, each once, and whether it was given by its name.

    With `tell`, name those in its folders that are passed over.
    """
    is_one = isinstance(path, str | Mapping) or hasattr(path, "columns") or hasattr(path, "read")
    files: dict[Path, tuple[Path, bool]] = {}
    contents: list[Path] = []
    for one in path if isinstance(path, Iterable) and not is_one else [path]:
        if not isinstance(one, str | os.PathLike):
            raise InputError(f"Give the path of a file, not a {type(one).__name__}.")
        found, covered = _expand(given := Path(one).expanduser())
        files |= {file.resolve(): (file, file == given) for file in found}
        contents += set(covered) - set(found)
    if not files:
        raise InputError("The list of files is empty.")
    if tell and (others := {file for file in contents if file.resolve() not in files}):
        if doubtful := sorted(others & _worth_a_look([*contents, *dict(files.values())])):
            warnings.warn(f"Left out {name_ignored(doubtful)}", MovecleanerWarning, stacklevel=4)
        if rest := sorted(others - {*doubtful[:NAMES_IN_WARNING]}):
            logger.info(f"Passed over {', '.join(map(str, rest))}.")
    return dict(files.values())


def name_ignored(files: list[Path]) -> str:
    """Name some files that were passed over, and say how to have them read."""
    names = say_names(list(map(str, files)), NAMES_IN_WARNING)
    return f"{names}. If one of these holds fixes, give its own name."


def _expand(path: Path) -> tuple[list[Path], list[Path]]:
    """Return the data files that one path means, and all the files that it covers."""
    if path.is_file():
        return [path], []
    if path.is_dir():
        contents = list(_contents(path, set()))
        found = _outermost(sorted(f for f in _worth_a_look(contents) if f.suffix.lower() in SOUGHT))
        fault = f"The folder {path} holds no CSV, Excel, GPX, GIS or other data file."
    else:
        matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
        contents = [file for file in matches if _is_seen(file)]
        contents = [file for file in contents if file.is_file() or "**" not in str(path)]
        found = [file for file in contents if file.suffix.lower() in {*SOUGHT, path.suffix.lower()}]
        found = [file for file in found if file.is_file() and not NOTES.match(file.name)]
        fault = f"There is no file {path}. Check the name and the folder."
    if not found:
        raise InputError(fault)
    return found, contents


def _contents(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Yield the files at any depth. Links are followed, but not in a circle."""
    visited.add(folder.resolve())
    for path in filter(_is_seen, sorted(folder.iterdir())):
        if path.is_file():
            yield path
        elif path.is_dir() and os.access(path, os.R_OK) and path.resolve() not in visited:
            yield from _contents(path, visited)


def _is_seen(path: Path) -> bool:
    is_shapefile_table = path.suffix.lower() == ".dbf" and path.with_suffix(".shp").exists()
    return not (UNSEEN.match(path.name) or is_shapefile_table)


def _outermost(files: list[Path]) -> list[Path]:
    """Leave out a data folder's subfolders, often of results, but for files with its header."""
    folders = {file.parent for file in files}
    outer = [file for file in files if folders.isdisjoint(file.parent.parents)]
    if len(outer) == len(files):
        return files
    starts = set(map(_first_line, outer)) - {b""}
    return sorted({*outer, *(file for file in files if _first_line(file) in starts)})


def _first_line(file: Path) -> bytes:
    """Return the header or title of a text file, less the digits that may name its tag."""
    if file.suffix.lower() not in DELIMITED:
        return b""
    return re.sub(rb"\d|\W", b"", re.split(rb"[\r\n]", head(file, 1 << 12).lstrip())[0])


def removed_path(path: Path) -> Path:
    """Return the file of an export's removed rows, for a format that holds one table."""
    return path.with_stem(f"{path.stem}_removed")


def record_path(path: Path) -> Path:
    """Return the file of an export's record, for a format that holds no metadata."""
    return path.with_name(f"{path.name}.json")


def head(file: Path, n_bytes: int) -> bytes:
    """Return the start of a file."""
    with file.open("rb") as raw:
        return raw.read(n_bytes)


def _worth_a_look(files: list[Path]) -> set[Path]:
    """Leave out notes, and the files of a Wildlife Computers download that repeat its positions."""
    parts = {file: part for file in files if (part := PORTAL_FILE.fullmatch(file.name))}
    kinds: dict[Path, set[str]] = {}
    for file, part in parts.items():
        kinds.setdefault(file.parent / part[1], set()).add(part[2])
    tags = {tag for tag, own in kinds.items() if "Locations" in own and own & PORTAL_SIGNS}
    copies = {f for f, p in parts.items() if f.parent / p[1] in tags and p[2] not in PORTAL_FIXES}
    return {file for file in files if not NOTES.match(file.name)} - copies


@contextmanager
def unpacked(file: Path) -> Iterator[tuple[dict[Path, Path], list[Path]]]:
    """Yield an archive's data files, with where each now lies, and its files of other kinds.

    They are named from within it. A file that is no archive holds only itself, as ``Path()``.
    """
    with ExitStack() as cleanup:
        try:
            members = dict(_unpack(file, Path(), Allowance(file), cleanup, 0))
        except (OSError, EOFError, RuntimeError, *BAD_PACKS) as error:
            if getattr(error, "errno", None) in NO_ROOM or "temporary directory" in str(error):
                raise InputError(
                    f"There is no room in the temporary folder to unpack {file}. Free some space, "
                    "or name another folder in the environment variable TMPDIR."
                ) from error
            raise InputError(
                f"{file} is damaged, locked or not what its name says ({error}). "
                "Download or save it again."
            ) from error
        if not (found := {name: member for name, member in members.items() if member}):
            raise InputError(f"{file} holds no CSV, Excel, GPX, GIS or other data file.")
        yield found, [name for name in members if name not in found]


class Allowance:
    """The bytes to which one file may grow as it is unpacked."""

    def __init__(self, file: Path) -> None:
        by_ratio = max(MAX_UNPACKED_RATIO * file.stat().st_size, ALWAYS_UNPACKED_BYTES)
        self.file, self.limit_bytes, self.spent_bytes = file, min(by_ratio, MAX_UNPACKED_BYTES), 0

    def spend(self, n_bytes: int) -> None:
        """Count some bytes, and raise once there are too many."""
        self.spent_bytes += n_bytes
        if self.spent_bytes > self.limit_bytes:
            raise InputError(
                f"{self.file.name} unpacks to more than {self.limit_bytes / 1e6:,.0f} MB, the "
                "limit for a file of its size. If you trust it, unpack it yourself, or save it as "
                "CSV, and read that."
            )


def _unpack(
    file: Path, name: Path, allowance: Allowance, cleanup: ExitStack, depth: int
) -> Iterator[tuple[Path, Path | None]]:
    """Yield the members of a file and of the archives in it, with None for those of no data."""
    suffix, inner = file.suffix.lower(), file.stem
    if suffix in (".zip", *ZIPPED_INSIDE):
        with zipfile.ZipFile(file) as archive:  # It never reads past the declared sizes.
            allowance.spend(sum(member.file_size for member in archive.infolist()))
    elif suffix in FEATHER:
        allowance.spend(_feather_bytes(file))
    elif suffix in R_FILES:
        suffix, inner = STREAM_STARTS.get(head(file, 2), suffix), file.name
    elif suffix in SHORT_TARS:
        suffix, inner = SHORT_TARS[suffix], f"{file.stem}.tar"
    elif suffix in OTHER_PACKS:
        shown = allowance.file / name
        raise InputError(f"{shown} is packed in a way that cannot be read. Unpack it first.")
    if suffix not in (".zip", ".tar", *STREAMS):
        yield name, file
        return
    if depth == MAX_DEPTH:
        raise InputError(f"{allowance.file} holds archives within archives. Unpack it first.")
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory("", "movecleaner-")))
    if suffix in STREAMS:
        with STREAMS[suffix](file) as source, (folder / inner).open("wb") as target:
            while chunk := source.read(CHUNK_BYTES):
                allowance.spend(target.write(chunk))
        yield from _unpack(folder / inner, name, allowance, cleanup, depth + (inner[-4:] != ".tar"))
        return
    if suffix == ".tar":
        with tarfile.open(file, "r:") as tar:  # Links and devices stay behind.
            plain = [member for member in tar if member.isfile()]
            allowance.spend(max(sum(member.size for member in plain) - file.stat().st_size, 0))
            tar.extractall(folder, plain, filter="data")
    else:
        with zipfile.ZipFile(file) as archive:
            archive.extractall(folder)
    for member in sorted(_worth_a_look(list(_contents(folder, set())))):
        own = name / member.relative_to(folder)
        is_data = member.suffix.lower() in SOUGHT
        yield from _unpack(member, own, allowance, cleanup, depth + 1) if is_data else [(own, None)]


def _feather_bytes(file: Path) -> int:
    """Return a Feather file's size when unpacked. Each packed buffer states its own before it."""
    total, before = 0, np.zeros(1, "<u8")
    with file.open("rb") as raw:
        while len(chunk := np.fromfile(raw, "<u8", CHUNK_BYTES)):  # Buffers align to 8 bytes.
            sizes = np.append(before, chunk[:-1])[np.isin(chunk.astype("<u4"), FRAME_STARTS)]
            # Other data can look like a frame's start, but hardly follow a believable size too.
            total, before = total + int(sizes[sizes < 1 << 44].sum()), chunk[-1:]
    return total
