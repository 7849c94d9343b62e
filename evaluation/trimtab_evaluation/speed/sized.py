"""A data folder of any size, and the inputs that routes and commands are timed with."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from trimtab import Settings
from trimtab_evaluation.speed.filling import fill
from trimtab_evaluation.speed.material import COLLECTION, Material, correct
from trimtab_evaluation.speed.overhead import add_copies
from trimtab_evaluation.speed.stand import Rows

PASSAGES_TO_A_RULE = 100
SOLVED = 100  # of the rules; the rest copy their edits

Times = dict[tuple[str, str], float]
"""Seconds, by route or command and by input."""


@dataclass(frozen=True)
class Sized:
    """Its documents' ids are "0" and up, and their metadata a `group` from 0 to 99."""

    material: Material
    settings: Settings
    rule: str
    concept: str
    queries: list[str]
    """None has a rule or has been searched for."""

    def documents(self, count: int, tag: str) -> list[dict[str, str]]:
        """Real passages under new ids."""
        texts = self.material.texts
        return [{"id": f"{tag}-{n}", "text": texts[n % len(texts)]} for n in range(count)]

    def documents_file(self, count: int, tag: str) -> str:
        return "\n".join(map(json.dumps, self.documents(count, tag)))

    def triplets_file(self, count: int) -> str:
        """Made-up judgements: each query prefers one passage to another, whatever they say."""
        texts = self.material.texts
        triplets = zip(self.queries[:count], texts, reversed(texts), strict=False)
        return "\n".join(json.dumps({"query": q, "positive": p, "negative": n}) for q, p, n in triplets)


def by_size(material: Material, sizes: Sequence[int], kept: Path | None, measure: Callable[[Sized], Times]) -> Rows:
    """A column of milliseconds for each size, each from a data folder of its own."""
    rows: dict[tuple[str, str], dict[str, object]] = {}
    for size in dict.fromkeys(sizes):
        sized = _prepare(material, size, kept)
        for (task, input), seconds in measure(sized).items():
            rows.setdefault((task, input), {"task": task, "input": input})[f"ms at {size:,}"] = round(1000 * seconds, 1)
        shutil.rmtree(sized.settings.data.parent)
    return list(rows.values())


def _prepare(material: Material, size: int, kept: Path | None) -> Sized:
    settings, rules = material.settings("sized/data"), max(5, size // PASSAGES_TO_A_RULE)
    queries = material.queries(2000 + rules)
    if kept and (kept / str(size)).is_dir():
        shutil.copytree(kept / str(size), settings.data)  # since the timings change it
    with material.open(settings) as trimtab:
        collection = trimtab.create(COLLECTION)
        fill(collection, material.passages, material.vectors, size, material.subject.progress)
        material.give_concepts(collection)
        for query in queries[: min(SOLVED, rules)]:
            correct(collection, query)
        add_copies(collection, queries[SOLVED:rules])
        rule, concept = collection.rules.find(limit=1)[0][0], collection.concepts.find("", 0, 1)[0][0]
        return Sized(material, settings, rule.id, concept.id, queries[rules:])
