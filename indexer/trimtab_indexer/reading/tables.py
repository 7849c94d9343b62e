"""Rows from CSV and TSV, as people and spreadsheets save them."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from trimtab.errors import InvalidInput
from trimtab_indexer.reading.layout import Recogniser, listed, named
from trimtab_indexer.reading.text import open_text

if TYPE_CHECKING:
    from _csv import Reader

log = logging.getLogger(__name__)
csv.field_size_limit(2**31 - 1)  # the default is less than a long document

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
HEAD_LINES = 50  # among which the header is looked for
SENTENCE = 30  # characters, more than a column's name has
QUOTE_LINES = 100_000  # among which a TSV file's first quoted cell is looked for
QUOTE_SAMPLE = 1000  # lines from there on, which show what its quotes mean


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped of spaces

    @property
    def width(self) -> int:
        """Without the empty cells that a spreadsheet leaves at the end."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell), default=0)

    def fits(self, columns: int) -> bool:
        return self.width <= columns <= len(self.cells)


@dataclass(frozen=True)
class Table:
    path: Path
    encoding: str | None
    separator: str
    quoted: bool
    columns: Sequence[str]
    header_line: int  # 0 where there is none

    def __iter__(self) -> Iterator[tuple[str, dict[str, str]]]:
        """Stream each row after its place."""
        with open_text(self.path, self.encoding) as file:
            for _ in islice(file, self.header_line):
                pass
            last, width = self.header_line, len(self.columns)
            reader = _reader(file, self.separator, self.quoted)
            try:
                for cells in reader:
                    row = Row(last + 1, [cell.strip() for cell in cells])
                    last = self.header_line + reader.line_num
                    place = f"{self.path}, line {row.line}"
                    if not row.width or (self.header_line and row.cells[:width] == self.columns):
                        continue  # empty, or the header again where files were joined
                    if not row.fits(width):
                        raise InvalidInput(self._ragged(place, row.width if row.width > width else len(cells)))
                    yield place, dict(zip(self.columns, row.cells, strict=False))
            except csv.Error as error:
                raise InvalidInput(
                    f"{self.path}, line {last + 1} has a stray or unclosed quote ({error}). Put quotes around the "
                    'whole cell, and write each quote inside it as "".'
                ) from None

    def _ragged(self, place: str, cells: int) -> str:
        marks = SEPARATORS[self.separator]
        mend = f"A cell with {marks} or line breaks must " + ("be in quotes." if self.quoted else "lose them.")
        if not self.header_line:
            mend += " A file without a header can't have a title."
        return (
            f"{place} has {cells} cell{'s' * (cells != 1)}, with {marks} between, for the {len(self.columns)} "
            f"columns {listed(self.columns)}. {mend}"
        )


def open_table(
    path: Path, encoding: str | None, recognised: Recogniser, usual: Sequence[str], given: Sequence[str] = ()
) -> Table | None:
    """Find the separator and the header, below any title. None stands for an empty file.

    A file without a header has the `given` columns, or the `usual` ones if it has as many.
    """
    with open_text(path, encoding) as file:
        head = list(islice(file, HEAD_LINES))
    readings = {separator: _leading_rows(head, separator) for separator in SEPARATORS}
    if not all(readings.values()):
        return None

    def table(separator: str, columns: Sequence[str], line: int) -> Table:
        quoted = separator != "\t" or _tabs_are_quoted(path, encoding, len(columns), line)
        return Table(path, encoding, separator, quoted, columns, line)

    headers = [(separator, row) for separator, rows in readings.items() for row in rows if recognised(row.cells)]
    if headers:
        separator, header = max(headers, key=lambda found: sum(map(bool, found[1].cells)))
        return table(separator, _names(path, header), header.line)

    def regularity(separator: str) -> int:
        full = _full_rows(readings[separator])
        return len(full) if full[0].width > 1 else 0

    separator = max(
        readings, key=lambda mark: (_full_rows(readings[mark])[0].width == len(given) > 1, regularity(mark))
    )
    if regularity("\t") * 2 >= len(readings["\t"]):  # tabs are no accident, as commas in sentences are
        separator = "\t"
    rows = _full_rows(readings[separator])
    if given:
        return table(separator, list(given), 0)
    if rows[0].width == len(usual) and not _is_backwards(rows):
        if _is_data(rows[0]):
            return table(separator, list(usual), 0)
        if separator == "\t" and not any(map(_is_data, rows)) and not any(named(rows[0].cells, n) for n in usual):
            log.warning("%s seems to have no header, so its columns are read as %s.", path, listed(usual))
            return table(separator, list(usual), 0)
    # The caller will find none of its columns, and say which there are.
    return table(separator, rows[0].cells[: rows[0].width], rows[0].line)


def _reader(lines: Iterable[str], separator: str, quoted: bool) -> "Reader":
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )


def _leading_rows(head: Sequence[str], separator: str) -> list[Row]:
    """The rows that aren't empty, each numbered by its last line. A bad quote spoils only its own line."""
    rows, start = [], 0
    while start < len(head):
        reader = _reader(head[start:], separator, quoted=True)
        try:
            cells, taken = next(reader), reader.line_num
        except csv.Error:
            cells, taken = head[start].split(separator), 1
        if separator == "\t" and taken > 1 and head[start].count("\t") >= len(cells):  # a lone quote
            cells, taken = head[start].split(separator), 1
        start += taken
        rows.append(Row(start, [cell.strip() for cell in cells]))
    return [row for row in rows if row.width]


def _full_rows(rows: Sequence[Row]) -> list[Row]:
    """Those of the most common width, which leaves out titles and notes."""
    counts = Counter(row.width for row in rows)
    width = max(counts, key=lambda width: (counts[width], width))
    return [row for row in rows if row.width == width]


def _is_backwards(rows: Sequence[Row]) -> bool:
    """Whether the passages come first, where an id or a query should."""
    first, last = (fmean(len(row.cells[column]) for row in rows) for column in (0, rows[0].width - 1))
    return first > max(2 * last, SENTENCE) and " " in rows[-1].cells[0]


def _is_data(row: Row) -> bool:
    """Whether a row holds a numbered id or a sentence, as a header wouldn't."""
    numbered = re.search(r"\d", row.cells[0]) and not re.fullmatch(r"[A-Za-z_]+\d", row.cells[1])
    return bool(numbered) or any(len(cell) > SENTENCE or len(cell.split()) > 3 for cell in row.cells)


def _names(path: Path, header: Row) -> list[str]:
    names = [name or f"column {number}" for number, name in enumerate(header.cells[: header.width], 1)]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InvalidInput(f"{path}, line {header.line} has two columns named {twice[0]!r}. Rename one.")
    return names


def _tabs_are_quoted(path: Path, encoding: str | None, width: int, header_line: int) -> bool:
    """Spreadsheets quote a TSV file's cells as they do a CSV file's. To MS MARCO, a quote is just a character."""
    with open_text(path, encoding) as file:
        rest = dropwhile(lambda line: not re.search(r'(^|\t) *"', line), islice(file, header_line, QUOTE_LINES))
        sample = [line for line in islice(rest, QUOTE_SAMPLE) if line.strip()]
        cut_short = next(rest, None) is not None
    reader, rows = _reader(sample, "\t", quoted=True), []
    try:
        for cells in reader:
            rows.append(Row(0, cells))
    except csv.Error:
        if not (cut_short and rows and reader.line_num == len(sample)):
            return False
    unquoted = [Row(0, line.rstrip("\n").split("\t")) for line in sample]
    if not all(row.fits(width) and (len(rows) == len(sample) or row.cells[0].strip()) for row in unquoted):
        return bool(header_line) or all(row.fits(width) for row in rows)
    if len(rows) < len(sample):  # either a lone quote swallows good rows, or one cell's lines look like rows
        if header_line:
            log.warning("%s: each line is read as a row, and quotes as text. If cells span lines, use CSV.", path)
        return False
    doubled = any(re.search(r'(^|\t)"[^\t]*""', line) for line in sample)
    all_quoted = bool(sample) and all(cell.startswith('"') for line in sample for cell in line.strip().split("\t"))
    return bool(header_line) or doubled or all_quoted
