"""The types of a CSV file's metadata. A whole column has one type, so that a filter treats all rows alike."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

from trimtab_indexer.reading.layout import Layout, named
from trimtab_indexer.reading.tables import Table

log = logging.getLogger(__name__)

MAX_DIGITS = 15  # more than a float holds, and so a code
_BOOLEANS = {"true": True, "false": False}
_MISSING = {"", "n/a", "#n/a", "na", "nan", "null", "none", "-"}
_CODES = {"id", "code", "zip", "zipcode", "postcode", "sku", "isbn", "ean", "upc", "phone", "version"}
_LOCAL_DATE = re.compile(r"(\d\d?[./ -](\d\d?|[A-Z][a-z]{2})[./ -]\d{4}|\d{4}/\d\d?/\d\d?)( .*)?")
_THOUSAND_OR_FRACTION = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def typed_rows(table: Table, metadata: Sequence[str], layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    """The table's rows, with numbers and booleans in those `metadata` columns that hold nothing else."""
    open_to = [name for name in metadata if not _is_code(name) and not named(layout.string_columns, name)]
    numbers, booleans = _survey(table, open_to, layout.decimal) if open_to else (set(), set())
    for place, cells in table:
        row: dict[str, Any] = dict(cells)
        for name in metadata:
            if name in numbers:
                row[name] = _number(cells[name], layout.decimal)
            elif name in booleans:
                row[name] = _BOOLEANS.get(cells[name].lower())
            if row[name] is None or row[name] == "":
                del row[name]
        yield place, row


def _survey(table: Table, columns: Sequence[str], decimal: str | None) -> tuple[set[str], set[str]]:
    """The columns of numbers, and those of booleans. One that has numbers and still stays text is reported."""
    numbers: set[str] = set()
    booleans: set[str] = set()
    not_boolean: set[str] = set()
    obstacles: dict[str, tuple[str, str]] = {}  # each column's first cell that isn't surely a number
    doubts: dict[str, tuple[str, str]] = {}
    fractions: set[str] = set()
    for place, row in table:
        for name in columns:
            if (cell := row[name]).lower() in _MISSING:
                continue
            (booleans if cell.lower() in _BOOLEANS else not_boolean).add(name)
            if _number(cell, decimal) is None:
                obstacles.setdefault(name, (place, cell))
                continue
            numbers.add(name)
            # Where semicolons separate cells, a point often groups thousands.
            if not decimal and table.separator == ";" and _THOUSAND_OR_FRACTION.fullmatch(cell):
                doubts.setdefault(name, (place, cell))
            elif "." in cell:
                fractions.add(name)
    obstacles = {name: doubt for name, doubt in doubts.items() if name not in fractions} | obstacles
    for name, (place, cell) in obstacles.items():
        if not decimal and any(_number(cell, mark) is not None for mark in ".,"):
            mend = "To read it as numbers, give the decimal mark with --decimal ',' or --decimal '.'."
        elif name in numbers and not cell.isdecimal():
            mend = "To filter on it as numbers, mend that cell."
        elif _LOCAL_DATE.fullmatch(cell):
            mend = "To filter on a range of dates, write them as 2020-03-04."
        else:
            continue
        log.warning("%s: the column %r stays text because of %r. %s", place, name, cell[:40], mend)
    return numbers - obstacles.keys(), booleans - not_boolean


def _number(cell: str, decimal: str | None) -> float | None:
    """None for anything else, such as a code with a leading zero."""
    if decimal:
        group = "[" + {".": ",", ",": "."}[decimal] + " \u00a0\u202f']"
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}({group}\d{{3}})+([{decimal}]\d+)?", cell):
            cell = re.sub(group, "", cell)
        if decimal == ",":
            cell = cell.translate(str.maketrans(",.", ".,"))
    match = re.fullmatch(rf"-?(0|[1-9]\d{{0,{MAX_DIGITS - 1}}})(\.\d+)?([eE][+-]\d\d?)?", cell, re.ASCII)
    return match and (float(cell) if match[2] or match[3] else int(cell))


def _is_code(column: str) -> bool:
    """Whether a name ends in a word such as "id": "user_id", "userID", "Zip Code"."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column)
    return bool(words) and words[-1].lower() in _CODES
