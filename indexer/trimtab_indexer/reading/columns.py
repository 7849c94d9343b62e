"""Which of a record's columns are a document's id, text and title. The rest is its metadata."""

import hashlib
import json
import logging
import re
from collections.abc import Sequence
from typing import Any

from trimtab.errors import InvalidInput
from trimtab_indexer.reading.layout import Layout, candidates, listed, named

log = logging.getLogger(__name__)

IDS = ("id", "doc_id", "document_id", "pid", "passage_id", "chunk_id", "uid", "uuid")
TEXTS = ("text", "content", "contents", "page_content", "body", "passage", "document", "description", "abstract")
MIN_DIMENSIONS = 64  # a list of that many floats is an embedding, not metadata


def has_document(columns: Sequence[str], layout: Layout) -> bool:
    """Whether there are columns that could be the id and the text."""
    ids = layout.make_ids or candidates(columns, [layout.id_column] if layout.id_column else IDS)
    return bool(ids and candidates(columns, layout.text_columns or TEXTS))


class Columns:
    """Chosen once for a file, from its header or first record."""

    def __init__(self, place: str, columns: Sequence[str], layout: Layout) -> None:
        def given(name: str, flag: str) -> str:
            if column := named(columns, name):
                return column
            raise InvalidInput(f"{place} has no column {name!r} for {flag}. Its columns are: {listed(columns)}.")

        def found(names: Sequence[str], otherwise: str) -> str:
            role, choice = names[0], candidates(columns, names)
            if len(choice) > 1:
                raise InvalidInput(
                    f"{place}: the {role} could be any of {listed(choice)}. Choose with --{role}-column."
                )
            if not choice:
                raise InvalidInput(
                    f"{place} has no '{role}' column. Its columns are: {listed(columns)}. Name it with "
                    f"--{role}-column{otherwise}. If the file holds no documents, --exclude it."
                )
            return choice[0]

        self.title = given(layout.title_column, "--title-column") if layout.title_column else "title"
        self.vector = given(layout.vector_column, "--vector-column") if layout.vector_column else "vector"
        self.texts = [given(name, "--text-column") for name in layout.text_columns]
        if not self.texts:
            titles_alone = len(columns) == 2 and named(columns, self.title) and not candidates(columns, TEXTS)
            self.texts = ["text" if titles_alone else found(TEXTS, ", or name a CSV file's columns with --header")]
        self.id = given(layout.id_column, "--id-column") if layout.id_column else None
        if not self.id and not layout.make_ids:
            self.id = found(IDS, ", or have ids made from the content with --make-ids")
        self._left_out: set[str] = set()

    def others(self, columns: Sequence[str]) -> list[str]:
        taken = {named(columns, name) for name in (self.id, self.title, *self.texts) if name}
        return [column for column in columns if column not in taken]

    def fields(self, place: str, record: dict[str, Any]) -> dict[str, Any]:
        """A record as the fields of a `Document`."""

        def value(name: str) -> Any:
            return record[column] if (column := named(record, name)) is not None else None

        rest = {name.strip(): record[name] for name in self.others(list(record))}
        texts = [text for text in map(value, self.texts) if text is not None and text != ""]
        if rest and not any(named(record, name) for name in self.texts):
            raise InvalidInput(f"{place} has no {self.texts[0]!r}. Its keys are: {listed(list(record))}.")
        fields = {
            "text": "\n\n".join(map(str, texts)) if len(texts) > 1 else next(iter(texts), ""),
            "title": value(self.title),
        }
        # Under these names, a text is a column like any other.
        for field, name in (("vector", self.vector), ("metadata", "metadata")):
            if (column := named(rest, name)) and not isinstance(rest[column], str):
                fields[field] = rest.pop(column)
        if isinstance(inner := fields.get("metadata") or {}, dict):
            fields["metadata"] = {name: item for name, item in rest.items() if self._keeps(place, name, item)} | inner
        fields["id"] = self._checked(place, value(self.id)) if self.id else _made_id(fields)
        return fields

    def _keeps(self, place: str, name: str, value: Any) -> bool:
        if not (isinstance(value, list) and len(value) >= MIN_DIMENSIONS and isinstance(value[0], float)):
            return True
        if name not in self._left_out:
            self._left_out.add(name)
            log.warning("%s: %r is left out. If it is this model's vector, name it with --vector-column.", place, name)
        return False

    def _checked(self, place: str, id: Any) -> Any:
        if id is None or id == "":
            raise InvalidInput(
                f"{place} has no {self.id!r}. Give it one, or remove the row if it is a total or a note."
            )
        if isinstance(id, str) and re.fullmatch(r"\d[.,]\d+E\+\d\d", id):
            raise InvalidInput(f"{place}: a spreadsheet has rounded the id to {id}. Export that column as text.")
        return int(id) if isinstance(id, float) and id.is_integer() and abs(id) < 2**53 else id


def _made_id(fields: dict[str, Any]) -> str:
    content = [fields["title"] or "", fields["text"], fields["metadata"]]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
