"""Read a folder as the data of an MTEB task. Its files show which of the six kinds it is. Belongs in the worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from datasets import Dataset, DatasetDict
from mteb import abstasks
from pydantic import BaseModel, Field

from trimtab.errors import InvalidInput
from trimtab.inputs import validated
from trimtab_indexer.judgements import read_corpus, read_qrels
from trimtab_indexer.reading import records


class _Labelled(BaseModel, coerce_numbers_to_str=True):
    text: str
    label: str


class _Pair(BaseModel):
    sentence1: str
    sentence2: str
    label: Literal[0, 1]


class _Scored(BaseModel, allow_inf_nan=False):
    sentence1: str
    sentence2: str
    score: float


class _Candidates(BaseModel):
    query: str
    positive: Annotated[list[str], Field(min_length=1)]
    negative: list[str]


@dataclass(frozen=True)
class Local:
    category: str
    base: Any  # the mteb class that scores it
    metric: str
    split: str
    sizes: dict[str, int]  # by split, counted as in mteb's statistics
    dataset: Any


def read_local(folder: Path, split: str | None) -> Local:
    split = split or "test"
    if (folder / "qrels").is_dir():
        return _retrieval(folder, split)
    file = _split_file(folder, split)
    if file is None:
        raise InvalidInput(f"'{folder}' has neither {split}.jsonl nor the BEIR layout, so it can't be read as a task.")
    keys = next((record.keys() for _, record in records(file)), {}.keys())
    if "query" in keys:
        return _reranking(_rows(file, _Candidates), split)

    if "score" in keys and "sentence1" in keys:
        kind, splits = ("STS", abstasks.AbsTaskSTS, "cosine_spearman"), {split: _table(file, _Scored, "score")}
    elif "sentence1" in keys:
        kind = ("PairClassification", abstasks.AbsTaskPairClassification, "max_ap")
        splits = {split: _table(file, _Pair, "label").rename_column("label", "labels")}
    elif train := _split_file(folder, "train"):
        kind = ("Classification", abstasks.AbsTaskClassification, "accuracy")
        splits = {split: _table(file, _Labelled, "label"), "train": _table(train, _Labelled, "label")}
    else:
        kind = ("Clustering", abstasks.AbsTaskClustering, "v_measure")
        splits = {split: _table(file, _Labelled, "label").rename_columns({"text": "sentences", "label": "labels"})}
    return Local(*kind, split, {name: len(rows) for name, rows in splits.items()}, DatasetDict(splits))


def _split_file(folder: Path, split: str) -> Path | None:
    return next((path for end in ("jsonl", "jsonl.gz") if (path := folder / f"{split}.{end}").is_file()), None)


def _rows(file: Path, form: type[BaseModel]) -> list[dict[str, Any]]:
    rows = []
    for place, record in records(file):
        try:
            rows.append(validated(form, record).model_dump())
        except InvalidInput as error:
            raise InvalidInput(f"{place}: {error}. Each line needs {', '.join(form.model_fields)}.") from None
    return rows


def _table(file: Path, form: type[BaseModel], target: str) -> Any:
    rows = _rows(file, form)
    if len({row[target] for row in rows}) < 2:
        raise InvalidInput(f"{file} needs lines with at least two different values of '{target}' to be scored.")
    return Dataset.from_list(rows)


def _retrieval(folder: Path, split: str) -> Local:
    judged = read_qrels(folder, split)
    corpus = [{"id": d.id, "title": d.title, "text": d.text} for d in read_corpus(folder)]
    if not {row["id"] for row in corpus} & {id for query in judged for id in query.grades}:
        raise InvalidInput(f"{folder} has none of the documents that the qrels judge. Check that their ids agree.")
    queries, grades = {q.id: q.query for q in judged}, {q.id: q.grades for q in judged}
    return _ranking("Retrieval", "ndcg_at_10", split, corpus, queries, grades, None)


def _reranking(rows: list[dict[str, Any]], split: str) -> Local:
    corpus, grades = [], {}
    for i, row in enumerate(rows):
        # Ties break by id, so the negatives get the earlier ones: a tie is never a win.
        texts = {f"{i}-{n:06}": text for n, text in enumerate(row["negative"] + row["positive"])}
        corpus += [{"id": id, "title": "", "text": text} for id, text in texts.items()]
        grades[f"q{i}"] = {id: int(n >= len(row["negative"])) for n, id in enumerate(texts)}
    queries = {f"q{i}": row["query"] for i, row in enumerate(rows)}
    return _ranking("Reranking", "map_at_1000", split, corpus, queries, grades, {q: [*g] for q, g in grades.items()})


def _ranking(
    category: str,
    metric: str,
    split: str,
    corpus: list[dict[str, str]],
    queries: dict[str, str],
    grades: dict[str, dict[str, int]],
    candidates: dict[str, list[str]] | None,
) -> Local:
    data = {
        "corpus": Dataset.from_list(corpus),
        "queries": Dataset.from_dict({"id": list(queries), "text": list(queries.values())}),
        "relevant_docs": grades,
        "top_ranked": candidates,
    }
    sizes = {split: len(corpus) + len(queries)}
    return Local(category, abstasks.AbsTaskRetrieval, metric, split, sizes, {"default": {split: data}})
