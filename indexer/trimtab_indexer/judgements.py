"""Read relevance judgements: MS MARCO's triplets, and BEIR's queries and qrels."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from trimtab.documents import Document
from trimtab.errors import InvalidInput
from trimtab_indexer.reading import Layout, lines, read_documents, read_queries
from trimtab_indexer.reading.files import kind_of
from trimtab_indexer.reading.layout import candidates, listed
from trimtab_indexer.reading.objects import items
from trimtab_indexer.reading.parquet import parquet_rows
from trimtab_indexer.reading.tables import open_table

_ROLES = (
    ("query", "anchor", "question", "query_text"),
    ("positive", "pos", "positives", "positive_passage", "positive_text", "positive_document", "relevant"),
    ("negative", "neg", "negatives", "negative_passage", "negative_text", "negative_document", "irrelevant"),
)


class Triplet(NamedTuple):
    query: str
    positive: str
    negative: str


class Judged(NamedTuple):
    id: str
    query: str
    grades: dict[str, int]  # by document id


def read_triplets(path: Path) -> Iterator[Triplet]:
    """Stream a CSV, TSV, JSON, JSONL or Parquet file. Without names, the order is query, positive, negative."""
    for place, record in _triplet_records(path):
        values = (
            [record[name] for name in _triplet_columns(place, list(record))] if isinstance(record, dict) else record
        )
        if not isinstance(values, list) or len(values) != 3:
            raise InvalidInput(f"{place} should be a query, a positive and a negative passage.")
        # Training sets often list several positives and negatives for a query.
        choices = [value if isinstance(value, list) else [value] for value in values]
        if all(str(text).isdecimal() for texts in choices for text in texts) and all(choices):
            raise InvalidInput(f"{place} holds ids. Give the texts of the query and the passages.")
        for role, texts in zip(Triplet._fields, choices, strict=True):
            if not texts or not all(type(text) in (str, int) and str(text).strip() for text in texts):
                raise InvalidInput(f"{place} has no text for the {role}. Give it one, or remove the row.")
        yield from (Triplet(*(str(text).strip() for text in texts)) for texts in product(*choices))


def _triplet_records(path: Path) -> Iterable[tuple[str, Any]]:
    kind = kind_of(path)
    if kind in ("json", "jsonl"):
        return items(path, None, _has_triplet)
    if kind == "parquet":
        return parquet_rows(path)
    table = open_table(path, None, _has_triplet, Triplet._fields)
    if table:
        _triplet_columns(str(path), table.columns)
    return table or []


def _has_triplet(columns: Sequence[str]) -> bool:
    return all(candidates(columns, names) for names in _ROLES)


def _triplet_columns(place: str, columns: Sequence[str]) -> list[str]:
    choices = [candidates(columns, names) for names in _ROLES]
    if any(len(choice) != 1 for choice in choices):
        raise InvalidInput(
            f"{place} needs one column each named 'query', 'positive' and 'negative', or just those three without a "
            f"header. Its columns are: {listed(columns)}."
        )
    return [choice[0] for choice in choices]


def read_qrels(path: Path, split: str = "test", queries: Path | None = None) -> list[Judged]:
    """The judged queries of a BEIR folder's split, or of one qrels file, whose queries are found beside it."""
    file = beir_file(path / "qrels", f"{split}.tsv") if path.is_dir() else path
    folder = file.parent.parent if file.parent.name == "qrels" else file.parent
    texts = read_queries(queries or beir_file(folder, "queries.jsonl"))
    grades: dict[str, dict[str, int]] = {}
    for number, (place, line) in enumerate(lines(file)):
        columns = line.split("\t") if "\t" in line else line.split()
        if len(columns) not in (3, 4) or not columns[-1].strip().removeprefix("-").isdecimal():
            if number == 0:  # the header
                continue
            raise InvalidInput(f"{place} should be a query id, a document id and a whole-number grade.")
        if columns[0] not in texts:
            raise InvalidInput(f"{place} judges the query '{columns[0]}', which isn't among the queries.")
        grades.setdefault(columns[0], {})[columns[-2]] = int(columns[-1])
    if not grades:
        raise InvalidInput(f"{file} holds no judgements.")
    return [Judged(id, texts[id], judged) for id, judged in grades.items()]


def read_corpus(folder: Path) -> list[Document]:
    """A BEIR folder's documents, less the blank ones that several published sets have."""
    return [document for _, document in read_documents(beir_file(folder, "corpus.jsonl"), Layout(skip_blank=True))]


def beir_file(folder: Path, name: str) -> Path:
    """A file of the BEIR layout, gzipped or not."""
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise InvalidInput(f"There is no {folder / name}. A BEIR folder has corpus.jsonl, queries.jsonl and qrels/.")
