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
from movecleaner.io.read.header import roles_named
from movecleaner.io.text import open_text
from movecleaner.tables.words import words

Cells: TypeAlias = dict[str, str]
MAX_NESTING = 20
GEOJSON = re.compile(rb'"type"\s*:\s*"Feature|"features"\s*:\s*\[')
CELL_BYTES = 8  # What even a blank takes.
FIX = {"time", "lat"}
LOOKED_AT = 50  # So many records of a collection show what kind it is.
FEW_FIELDS = 10  # A record may have this many parts that are records themselves.
LISTS_OF_FIXES = {"fixes", "locations", "positions", "points", "track", "gps", "data", "records"}
NOT_BLANK = re.compile(r"\S")


def is_geojson(file: Path) -> bool:
    """Say whether a JSON file holds a GIS's features."""
    with file.open("rb") as raw:
        return bool(GEOJSON.search(raw.read(1 << 16)))


def json_tables(file: Path, encoding: str | None = None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each list of fixes under its keys. A row also has the values that stand above it."""
    rows: dict[str, list[Cells]] = defaultdict(list)
    allowance = Allowance(file)
    try:
        with open_text(file, encoding) as text:
            documents = list(_documents(text.read()))
        for keys, row in _rows(documents, (), {}, 0):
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
    decoder = json.JSONDecoder(
        object_hook=_unkeyed, parse_float=str, parse_int=str, parse_constant=str
    )
    end = 0
    while start := NOT_BLANK.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _unkeyed(node: dict[str, Any]) -> Any:
    """Return records that each stand under a key of their own as a list. Anything else stays."""
    if not node or not all(isinstance(value, dict | None) for value in node.values()):
        return node
    some = [record for record in islice(node.values(), LOOKED_AT) if record]
    if not some or any(next(iter(record)).isdigit() for record in some):  # Columns, by their rows.
        return node
    roles = _roles(some, 0)
    is_numbered = "lat" in roles and all(re.search(r"\d", key) for key in node)
    is_long = len(node) > FEW_FIELDS or (len(some) > 1 and all(_roles([r], 0) >= FIX for r in some))
    if not (is_numbered or is_long) or any(_lists_of_fixes(r, False, 0) for r in some):
        return node
    name = "key" if "time" in roles else "timestamp"
    return [{name: key} | record for key, record in node.items() if record]


def _rows(
    node: Any, keys: tuple[str, ...], above: Cells, depth: int, in_series: bool = False
) -> Iterator[tuple[tuple[str, ...], Cells]]:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(node, list):
        in_series = _is_series(node, depth)
        for item in node:
            yield from _rows(item, keys, above, depth + 1, in_series)
    elif isinstance(node, dict):
        fields = dict(_flat(node, depth))
        if records := _from_columns(node):
            yield from _rows(records, keys, above, depth + 1)
        elif lists := _lists_of_fixes(fields, in_series, depth):
            own = {k: _text(v) for k, v in fields.items() if not isinstance(v, list)}
            for key, value in lists.items():
                # The animal's name passes down to its fixes, and a time only if they have none.
                passed = {"track", "time"} - (_roles(value, depth) & {"time"})
                shared = {k: v for k, v in own.items() if roles_named((k,)) <= passed}
                yield from _rows(value, (*keys, key.replace(".", " ")), above | shared, depth + 1)
        else:
            row = {key: _text(value) for key, value in fields.items()}
            clashing = {f"record.{key}": row.pop(key) for key in above if key in row}
            yield keys, above | row | clashing


def _flat(record: dict[str, Any], depth: int) -> Iterator[tuple[str, Any]]:
    if depth > MAX_NESTING:
        raise RecursionError
    for key, value in record.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", cell) for inner, cell in _flat(value, depth + 1))
        else:
            yield key, value


def _roles(records: list[Any], depth: int) -> set[str]:
    """Return the roles of some records' own fields."""
    some = (record for record in records[:LOOKED_AT] if isinstance(record, dict))
    names = {k for one in some for k, v in _flat(one, depth + 1) if not isinstance(v, list)}
    return {role for name in names for role in roles_named((name,))}


def _is_series(records: list[Any], depth: int) -> bool:
    """Tell a run of fixes from a list of animals, each with its latest fix."""
    some = [record for record in records[:LOOKED_AT] if isinstance(record, dict)]
    names = [key for record in some[:1] for key in record if "track" in roles_named((key,))]
    are_animals = names and all(len({str(r.get(n)) for r in some}) == len(some) for n in names)
    return len(some) > 1 and not are_animals and _roles(some, depth) >= FIX


def _lists_of_fixes(record: dict[str, Any], in_series: bool, depth: int) -> dict[str, list[Any]]:
    """Return the lists in a record that hold the fixes. A fix may list cell towers, say."""
    lists = {key: value for key, value in _flat(record, depth) if _holds(value, "lat", depth)}
    if lists and _roles([record], depth) >= FIX:
        return {
            key: value
            for key, value in lists.items()
            if _holds(value, "time", depth) and (not in_series or LISTS_OF_FIXES & {*words(key)})
        }
    return lists


def _holds(node: Any, role: str, depth: int) -> bool:
    """Say whether a value is a list in which, at any depth, a record has a field of some role."""
    return isinstance(node, list) and any(
        role in roles_named((key,)) or _holds(value, role, depth + 1)
        for item in node
        if isinstance(item, dict)
        for key, value in _flat(item, depth + 1)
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
    lats = next((cells for key, cells in columns.items() if "lat" in roles_named((key,))), {})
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
