"""Read a BEIR folder as information needs: what is typed, and which documents are right and wrong for it."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from trimtab.errors import InvalidInput
from trimtab.inputs import Model, Query, validated
from trimtab_indexer.judgements import Judged, read_qrels
from trimtab_indexer.reading import records
from trimtab_indexer.relevance import least_relevant

LEAST_RESULTS = 5  # a rarer sense leaves too few other documents to score


@dataclass(frozen=True)
class Need:
    id: str
    query: str
    grades: dict[str, int]
    relevant: frozenset[str]
    wrong: frozenset[str] | None  # None: all that aren't relevant
    peers: Sequence[Judged]  # the queries, its own among them, that a correction could harm

    def is_wrong(self, document: str) -> bool:
        return document not in self.relevant and (self.wrong is None or document in self.wrong)


@dataclass(frozen=True)
class JudgedSet:
    folder: Path
    by_sense: bool
    needs: Sequence[Need]

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def sample(self, queries: int | None, seed: int) -> list[Need]:
        """The needs of up to so many distinct queries, in a seeded random order."""
        distinct = sorted({need.query for need in self.needs})
        random.Random(seed).shuffle(distinct)
        places = {query: place for place, query in enumerate(distinct[:queries])}
        return sorted((need for need in self.needs if need.query in places), key=lambda need: places[need.query])


class Rewording(NamedTuple):
    text: str
    kind: str


class _Topic(BaseModel):
    query: Query
    results: list[str]


class _Variation(BaseModel):
    original: Query
    variation: Query
    type: str = "rewording"
    valid: bool = True


def read_set(folder: Path, split: str = "test") -> JudgedSet:
    """With a topics.jsonl, each judged query is a sense of the bare query whose `results` hold its documents."""
    if not folder.is_dir():
        raise InvalidInput(f"There is no folder '{folder}'. Give one with corpus.jsonl, queries.jsonl and qrels/.")
    judged = read_qrels(folder, split)
    # On a scale that goes to 3, grade 1 means "on the topic, but no answer".
    least = least_relevant(judged)
    relevant = {query.id: frozenset(id for id, grade in query.grades.items() if grade >= least) for query in judged}
    if not (folder / "topics.jsonl").is_file():
        return JudgedSet(folder, False, [Need(q.id, q.query, q.grades, relevant[q.id], None, judged) for q in judged])
    needs = []
    for topic in _read(folder / "topics.jsonl", _Topic):
        senses = [sense for sense in judged if not relevant[sense.id].isdisjoint(topic.results)]
        labelled = frozenset(id for sense in senses for id in relevant[sense.id])
        needs += [
            Need(sense.id, topic.query, sense.grades, relevant[sense.id], labelled, senses)
            for sense in senses
            if len(relevant[sense.id]) >= LEAST_RESULTS
        ]
    return JudgedSet(folder, True, needs)


def read_variations(path: Path, sets: Sequence[JudgedSet]) -> dict[str, list[Rewording]]:
    """The valid rewordings of each query's text."""
    listed: dict[str, list[Rewording]] = {}
    for row in _read(path, _Variation):
        if row.valid:
            listed.setdefault(_letters(row.original), []).append(Rewording(row.variation, row.type))
    queries = {need.query for judged in sets for need in judged.needs}
    found = {query: listed[_letters(query)] for query in queries if _letters(query) in listed}
    if not found:
        raise InvalidInput(f"{path} rewords none of the judged queries. Each 'original' must be a query's text.")
    return found


def _letters(query: str) -> str:
    """Published rewordings quote their originals with other case and punctuation."""
    return "".join(filter(str.isalnum, query.casefold()))


def _read(path: Path, model: type[Model]) -> list[Model]:
    rows = []
    for place, record in records(path):
        try:
            rows.append(validated(model, record))
        except InvalidInput as error:
            raise InvalidInput(f"{place}: {error}", error.field) from None
    return rows
