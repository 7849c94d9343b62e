"""Read relevance judgements: MS MARCO's triplets, and BEIR's queries and qrels."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from trimtab.errors import InvalidInput
from trimtab_indexer.reading import lines, read_queries


class Triplet(NamedTuple):
    query: str
    positive: str
    negative: str


class Judged(NamedTuple):
    id: str
    query: str
    grades: dict[str, int]  # by document id


def read_triplets(path: Path) -> Iterator[Triplet]:
    """Stream lines of `query TAB positive TAB negative`."""
    for place, line in lines(path):
        texts = [text.strip() for text in line.split("\t")]
        if len(texts) != 3 or not all(texts):
            raise InvalidInput(f"{place} should be a query, a positive and a negative passage, with tabs between.")
        yield Triplet(*texts)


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


def beir_file(folder: Path, name: str) -> Path:
    """A file of the BEIR layout, gzipped or not."""
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise InvalidInput(f"There is no {folder / name}. A BEIR folder has corpus.jsonl, queries.jsonl and qrels/.")
