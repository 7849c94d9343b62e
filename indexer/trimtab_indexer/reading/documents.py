"""Documents from a file of any kind."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from trimtab.documents import Document
from trimtab.errors import InvalidInput
from trimtab.inputs import validated
from trimtab_indexer.reading.cells import typed_rows
from trimtab_indexer.reading.columns import Columns, has_document
from trimtab_indexer.reading.files import READABLE, kind_of, located
from trimtab_indexer.reading.layout import Layout
from trimtab_indexer.reading.objects import records
from trimtab_indexer.reading.pages import PAGE_READERS
from trimtab_indexer.reading.parquet import parquet_rows
from trimtab_indexer.reading.tables import open_table
from trimtab_indexer.reading.text import lines

log = logging.getLogger(__name__)

PAGE_TITLE_BYTES = 120  # it goes before each passage, and nobody chose it for that
_FOUND = Layout()


def read_documents(path: Path, layout: Layout = _FOUND) -> Iterator[tuple[str, Document]]:
    """Each document after its place."""
    kind, blank = kind_of(path), 0
    if kind is None:
        raise InvalidInput(f"{path} is not a known kind of file. {READABLE}.")
    for place, fields in _page(path, kind, layout) if kind in PAGE_READERS else _rows(path, kind, layout):
        if not any(str(fields[name]).strip() for name in ("text", "title") if fields[name] is not None):
            if not layout.skip_blank:
                raise InvalidInput(f"{place} is blank. Give it a text or a title, or leave it out with --skip-blank.")
            blank += 1
            continue
        if layout.metadata and isinstance(own := fields.get("metadata") or {}, dict):
            fields["metadata"] = {**layout.metadata, **own}
        try:
            document = validated(Document, fields)
        except InvalidInput as error:
            raise InvalidInput(f"{place}: {error}", error.field) from None
        yield place, document
    if blank:
        log.warning("%s: %d blank, and left out.", path, blank)


def read_queries(path: Path) -> dict[str, str]:
    """Queries by id, from BEIR's JSONL or from a text file with one on each line."""
    if kind_of(path) == "jsonl":
        return {query.id: query.text for _, query in read_documents(path)}
    return dict(lines(path))


def _rows(path: Path, kind: str, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    recognised = partial(has_document, layout=layout)
    if kind in ("csv", "tsv"):
        table = open_table(path, layout.encoding, recognised, ("id", "text"), layout.header)
        if table is None:
            return
        columns = Columns(str(path), table.columns, layout)
        rows = typed_rows(table, columns.others(table.columns), layout)
    else:
        rows = parquet_rows(path) if kind == "parquet" else records(path, layout.encoding, recognised)
        if not (first := next(rows, None)):
            return
        columns, rows = Columns(first[0], list(first[1]), layout), chain([first], rows)
    for place, row in rows:
        yield place, columns.fields(place, row)


def _page(path: Path, kind: str, layout: Layout) -> Iterator[tuple[str, dict[str, Any]]]:
    """Nothing for a file without text, such as a scan."""
    id = located(path)
    if layout.root:
        if not id.is_relative_to(root := layout.root.resolve()):
            raise InvalidInput(f"{path} is not under --root {layout.root}. Give a folder that holds all of the files.")
        id = id.relative_to(root)
    page = PAGE_READERS[kind](path, layout.encoding)
    title = " ".join(page.title.split()).encode(errors="ignore")[:PAGE_TITLE_BYTES].decode(errors="ignore")
    if page.text:
        yield str(path), {"id": id.as_posix(), "text": page.text, "title": title, "metadata": page.metadata}
