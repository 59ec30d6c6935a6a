"""JSON as tables of text: records, one record a line, columns, or records under each animal."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from movecleaner.errors import InputError
from movecleaner.io.cells import TEXT
from movecleaner.io.files import Allowance, NoFixesError
from movecleaner.io.read.grid import roles_of
from movecleaner.io.read.options import Options
from movecleaner.io.text import open_text
from movecleaner.tables.words import words

Cells: TypeAlias = dict[str, str]
MAX_NESTING = 20
CELL_BYTES = 8  # What even a blank takes.
FIX = {"time", "lat"}
LOOKED_AT = 50  # So many records of a collection show what kind it is.
FEW_FIELDS = 10  # A record may have this many parts that are records themselves.
LISTS_OF_FIXES = {"fixes", "locations", "positions", "points", "track", "gps", "data", "records"}
NOT_BLANK = re.compile(r"\S")


def json_tables(file: Path, options: Options) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each list of fixes under its keys. A row also has the values that stand above it."""
    rows: dict[str, list[Cells]] = defaultdict(list)
    allowance = Allowance(file)
    try:
        with open_text(file, options.encoding) as text:
            documents = _unkeyed(list(_documents(text.read())), 0)
        for keys, row in _rows(documents, (), {}):
            allowance.spend(sum(map(len, row.values())))
            rows[" ".join(keys)].append(row)
    except json.JSONDecodeError as error:
        raise InputError(f"It is not whole JSON ({error}). Download or save it again.") from error
    except RecursionError:
        raise InputError(f"It is nested more than {MAX_NESTING} deep. Save it as CSV.") from None
    if not rows:
        raise NoFixesError("It holds no list of records.")
    for name, records in rows.items():
        allowance.spend(CELL_BYTES * len(records) * len(set().union(*records)))
        yield name, pd.DataFrame(records, dtype=TEXT).fillna("")


def _documents(text: str) -> Iterator[Any]:
    # Numbers stay as they are spelled, and get their types as those of any text do.
    decoder, end = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str), 0
    while start := NOT_BLANK.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _unkeyed(node: Any, depth: int) -> Any:
    """Make lists of the records that each stand under a key of their own, and check the depth."""
    if depth > MAX_NESTING:
        raise RecursionError
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            node[key] = _unkeyed(value, depth + 1)
    if isinstance(node, list) or not all(isinstance(v, dict | None) for v in node.values()):
        return node
    some = [record for record in islice(node.values(), LOOKED_AT) if record]
    if not some or any(next(iter(record)).isdigit() for record in some):  # Columns, by their rows.
        return node
    roles = _roles(some)
    is_numbered = "lat" in roles and all(re.search(r"\d", key) for key in node)
    is_long = len(node) > FEW_FIELDS or (len(some) > 1 and all(_roles([r]) >= FIX for r in some))
    if not (is_numbered or is_long) or any(_lists_of_fixes(r, False) for r in some):
        return node
    name = "key" if "time" in roles else "timestamp"
    return [{name: key} | record for key, record in node.items() if record]


def _rows(
    node: Any, keys: tuple[str, ...], above: Cells, in_series: bool = False
) -> Iterator[tuple[tuple[str, ...], Cells]]:
    if isinstance(node, list):
        in_series = _is_series(node)
        for item in node:
            yield from _rows(item, keys, above, in_series)
    elif isinstance(node, dict):
        fields = dict(_flat(node))
        if records := _from_columns(node):
            yield from _rows(records, keys, above)
        elif lists := _lists_of_fixes(fields, in_series):
            own = {k: _text(v) for k, v in fields.items() if not isinstance(v, list)}
            for key, value in lists.items():
                # The animal's name passes down to its fixes, and a time only if they have none.
                passed = {"track", "time"} - (_roles(value) & {"time"})
                shared = {k: v for k, v in own.items() if roles_of(k) <= passed}
                yield from _rows(value, (*keys, key.replace(".", " ")), above | shared)
        else:
            row = {key: _text(value) for key, value in fields.items()}
            clashing = {f"record.{key}": row.pop(key) for key in above if key in row}
            yield keys, above | row | clashing


def _flat(record: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", cell) for inner, cell in _flat(value))
        else:
            yield key, value


def _roles(records: list[Any]) -> set[str]:
    """Return the roles of some records' own fields."""
    some = (record for record in records[:LOOKED_AT] if isinstance(record, dict))
    names = {k for one in some for k, v in _flat(one) if not isinstance(v, list)}
    return {role for name in names for role in roles_of(name)}


def _is_series(records: list[Any]) -> bool:
    """Tell a run of fixes from a list of animals, each with its latest fix."""
    some = [record for record in records[:LOOKED_AT] if isinstance(record, dict)]
    names = [key for record in some[:1] for key in record if "track" in roles_of(key)]
    are_animals = names and all(len({str(r.get(n)) for r in some}) == len(some) for n in names)
    return len(some) > 1 and not are_animals and _roles(some) >= FIX


def _lists_of_fixes(record: dict[str, Any], in_series: bool) -> dict[str, list[Any]]:
    """Return the lists in a record that hold the fixes. A fix may list cell towers, say."""
    lists = {key: value for key, value in _flat(record) if _holds(value, "lat")}
    if not lists or not _roles([record]) >= FIX:
        return lists
    keys = (key for key in lists if not in_series or LISTS_OF_FIXES & {*words(key)})
    return {key: lists[key] for key in keys if _holds(lists[key], "time")}


def _holds(node: Any, role: str) -> bool:
    """Say whether a value is a list in which, at any depth, a record has a field of some role."""
    return isinstance(node, list) and any(
        role in roles_of(key) or _holds(value, role)
        for item in node
        if isinstance(item, dict)
        for key, value in _flat(item)
    )


def _from_columns(node: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the records of a table that is stored by its columns, as pandas and R may do."""
    if isinstance(node.get("columns"), list) and isinstance(node.get("data"), list):
        rows = [row for row in node["data"] if isinstance(row, list)]
        return [dict(zip(map(str, node["columns"]), row, strict=False)) for row in rows]
    columns = {
        key: dict(enumerate(value)) if isinstance(value, list) else value
        for key, value in node.items()
        if isinstance(value, list | dict)
    }
    lats = next((cells for key, cells in columns.items() if "lat" in roles_of(key)), {})
    if not all(str(place).isdigit() for place in lats):
        return []
    return [
        {key: columns[key].get(place) if key in columns else node[key] for key in node}
        for place in lats
    ]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    return "" if value is None else json.dumps(value, ensure_ascii=False)
