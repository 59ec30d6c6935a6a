"""Cut files into tables that fit in memory, with their cells still as the file has them."""

import codecs
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from movecleaner.archive import witnesses
from movecleaner.archive.scratch import store
from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.files import GIS, PARQUET, WORKBOOKS, unpacked
from movecleaner.io.fixes import Options
from movecleaner.io.header import TITLE_ROWS
from movecleaner.io.read import Part, about, file_parts, with_track
from movecleaner.io.tables import NoFixesError
from movecleaner.tracks.columns import CHOSEN
from movecleaner.tracks.verdicts import PROVENANCE

PIECE_BYTES = 32_000_000  # Reading takes about ten times as much memory.
CELL_BYTES = 16  # For Parquet, whose size on disk says little.
MAX_CELL_LINES = 1000  # A quotation mark that stays open for longer is a stray, as in 30'15".


class Piece(NamedTuple):
    """Some rows of a source, in a scratch file."""

    path: Path
    n_rows: int


@dataclass
class Source:
    """A file, a sheet or a DataFrame: its pieces, and what the reader must know of the whole."""

    shown: Path
    pieces: list[Piece] = field(default_factory=list)
    samples: list[pd.DataFrame] = field(default_factory=list)
    labels: dict[Hashable, pd.Series] = field(default_factory=dict)
    attrs: dict[Hashable, Any] = field(default_factory=dict)

    def add(self, table: pd.DataFrame, folder: Path) -> None:
        """Store the next rows."""
        if table.empty:
            return
        # Categories differ from piece to piece, and so do the records of an earlier run.
        table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
        table.attrs.pop(PROVENANCE, None)
        self.pieces.append(Piece(store(table, folder), len(table)))
        self.samples.append(witnesses.column_witnesses(table))
        self.labels = witnesses.add_counts(self.labels, witnesses.count_labels(table))

    def extend(self, other: "Source") -> None:
        """Take over rows that another task has stored."""
        self.pieces += other.pieces
        self.samples += other.samples
        self.labels = witnesses.add_counts(self.labels, other.labels)

    def close(self, options: Options) -> None:
        """Choose the track column, now that all the labels are known."""
        sample = witnesses.column_witnesses(pd.concat(self.samples, ignore_index=True))
        labels = witnesses.label_witnesses(self.labels)
        is_given = options.track or sample.attrs.get(CHOSEN["track"]) in sample.columns
        with about(self.shown):
            chosen = with_track(sample.copy() if is_given else labels, "", options).attrs
        self.samples, self.labels, self.attrs = [sample], {}, sample.attrs | chosen


def cut_file(
    file: Path, options: Options, piece_bytes: int, folder: Path
) -> tuple[list[Source], list[NoFixesError]]:
    """Return the tables of fixes in a file, and why any others were passed over."""
    sources: dict[Path, Source] = {}
    passed_over = []
    with unpacked(file) as members, TemporaryDirectory(dir=folder) as cuttings:
        for shown, member in members.items():
            try:
                with about(shown):
                    for part in _parts(shown, member, options, piece_bytes, Path(cuttings)):
                        sources.setdefault(part.path, Source(part.path)).add(part.table, folder)
            except NoFixesError as error:
                if shown in sources:  # Half a file must not pass for the whole.
                    raise
                passed_over.append(error)
    filled = [source for source in sources.values() if source.pieces]
    for source in filled:
        source.close(options)
    return filled, passed_over


def cut_partition(table: pd.DataFrame, shown: Path, folder: Path) -> Source:
    """Store a partition of a DataFrame. A named index becomes a column."""
    table = table.reset_index(drop=not any(table.index.names) or table.index.name in table)
    # The reader would turn this kind of text into numbers, but these columns have their types.
    text = [name for name, dtype in table.dtypes.items() if dtype == TEXT]
    source = Source(shown)
    source.add(table.astype(dict.fromkeys(text, pd.StringDtype("python"))), folder)
    return source


def _parts(
    shown: Path, file: Path, options: Options, piece_bytes: int, folder: Path
) -> Iterator[Part]:
    """Yield a file's tables, a large one in several parts. Each is read as a file of its own."""
    suffix, cutting = file.suffix.lower(), folder / file.name
    if suffix in PARQUET and _parquet_bytes(file) > piece_bytes:
        for rows in _parquet_rows(file, piece_bytes):
            pq.write_table(rows, cutting, compression="none", use_dictionary=False)
            yield from file_parts(shown, cutting, options)
    elif suffix not in (*GIS, *WORKBOOKS) and file.stat().st_size > piece_bytes:
        blocks = _text_blocks(file, piece_bytes)
        cutting.write_bytes(next(blocks))
        [head] = file_parts(shown, cutting, options)
        yield head
        for block in blocks:
            cutting.write_bytes(block)
            [part] = file_parts(shown, cutting, options)
            yield Part(shown, part.table.iloc[len(head.table) :])
    else:
        yield from file_parts(shown, file, options)


def _parquet_bytes(file: Path) -> int:
    try:
        metadata = pq.read_metadata(file)
    except (pa.ArrowException, OSError):
        return 0  # The reader says what is wrong with it.
    return metadata.num_rows * metadata.num_columns * CELL_BYTES


def _parquet_rows(file: Path, piece_bytes: int) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(file, buffer_size=piece_bytes // 100, pre_buffer=False) as parquet:
            n_rows = piece_bytes // (CELL_BYTES * parquet.metadata.num_columns)
            for batch in parquet.iter_batches(n_rows, use_threads=False):
                yield pa.Table.from_batches([batch], parquet.schema_arrow)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It cannot be read as a Parquet file ({error}).") from error


def _text_blocks(file: Path, piece_bytes: int) -> Iterator[bytes]:
    """Yield the head of a file, which settles its header, and then that head with each block."""
    with file.open("rb") as raw:
        is_wide = raw.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding = "utf-16" if is_wide else "latin-1"  # Latin-1 hands on any bytes as they are.
    with file.open(encoding=encoding, errors="replace", newline="") as text:
        head = _whole_rows("".join(islice(text, TITLE_ROWS + 1)), text)
        yield head.encode(encoding)
        while block := text.read(piece_bytes):
            yield (head + _whole_rows(block + text.readline(), text)).encode(encoding)


def _whole_rows(lines: str, text: IO[str]) -> str:
    """Read on if the lines end inside a quoted cell."""
    more: list[str] = []
    n_quotes = lines.count('"')
    while n_quotes % 2 and len(more) < MAX_CELL_LINES:
        more.append(text.readline())
        n_quotes += more[-1].count('"')
    return lines + "".join(more)
