"""Judgements of either kind, as vectors beside a collection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from trimtab.arrays import Floats
from trimtab.encoder.encoder import titled
from trimtab.errors import InvalidInput
from trimtab.filters import NO_FILTER
from trimtab.progress import Progress
from trimtab.rules.intent import Target
from trimtab.store import documents
from trimtab.view import View
from trimtab_indexer.judgements import Judged, Triplet
from trimtab_indexer.relevance import TOP, least_relevant

CANDIDATES = 50  # of each judged query's plain results, how many join the pool


@dataclass
class Case:
    query: str
    gains: dict[int, float] = field(default_factory=dict)  # how relevant each relevant passage of the pool is
    pairs: list[tuple[int, int]] = field(default_factory=list)  # passages that should be (higher, lower)


@dataclass
class Evidence:
    cases: list[Case]
    queries: Floats  # (cases, d)
    targets: list[Target]  # how a rule refers to each passage of the pool
    passages: Floats  # (targets, d)
    within: int | None  # what a rule made from it should ask for

    def right(self, i: int, query: Floats) -> list[bool]:
        """Whether a vector for case `i` puts each of its pairs in order."""
        return [bool((self.passages[high] - self.passages[low]) @ query > 0) for high, low in self.cases[i].pairs]

    def top(self, query: Floats) -> list[int]:
        """The best ten of the pool."""
        cosines = self.passages @ query
        best = np.argpartition(-cosines, min(TOP, len(cosines) - 1))[:TOP]
        return best[np.argsort(-cosines[best])].tolist()


def from_triplets(view: View, triplets: Iterable[Triplet], progress: Progress) -> Evidence:
    """A passage that the collection holds is that document, with its stored vector. Any other is a free text."""
    view.catch_up()
    cases: dict[str, Case] = {}
    rows: dict[str, int] = {}
    for query, *texts in triplets:
        high, low = (rows.setdefault(text, len(rows)) for text in texts)
        case = cases.setdefault(query, Case(query))
        case.gains[high] = 1
        case.pairs.append((high, low))
    if not cases:
        raise InvalidInput("The file holds no triplets.")

    targets = [Target.model_construct(id=None, text=text) for text in rows]
    passages = np.zeros((len(rows), view.encoder.dimensions), np.float32)
    held: dict[str, tuple[int, str]] = {}
    with view.store.read(view.collection) as tx:
        for passage, document, text, title in documents.all_texts(tx):
            for form in (text.strip(), titled(title, text)):
                if form in rows:
                    held[form] = passage, document
    ids, vectors = documents.vectors_of(
        view.store, view.collection, np.array([id for id, _ in held.values()], np.int64)
    )
    stored = dict(zip(ids.tolist(), vectors, strict=True))
    for text, (passage, document) in held.items():
        if passage in stored:
            targets[rows[text]], passages[rows[text]] = Target(id=document), stored[passage]
    free = [i for i, target in enumerate(targets) if target.id is None]
    identity, embed = view.encoder.identity, view.encoder.embed_many
    passages[free] = embed(
        [str(targets[i].text) for i in free], identity.document_prefix, progress, "Embedding passages"
    )
    queries = embed(list(cases), identity.query_prefix, progress, "Embedding queries")
    return Evidence(list(cases.values()), queries, targets, passages, within=None)


def from_qrels(view: View, judged: Sequence[Judged], progress: Progress) -> Evidence:
    """A query's pair is its best-ranked relevant document over its best-ranked other one."""
    view.catch_up()
    least = least_relevant(judged)
    prefix = view.encoder.identity.query_prefix
    vectors = view.encoder.embed_many([query.query for query in judged], prefix, progress, "Embedding queries")
    rows: dict[int, int] = {}
    targets: list[Target] = []
    passages, cases, used = [], [], []
    for i, (query, x) in enumerate(zip(judged, vectors, strict=True)):
        progress("Searching", i + 1, len(judged))
        grades = {id: grade for id, grade in query.grades.items() if grade >= least}
        relevant = [match for id in grades for match in view.index.passages(id, x, limit=1)]
        others = [match for match in view.rank(x, CANDIDATES, NO_FILTER) if match.document not in grades]
        for match in relevant + others:
            if rows.setdefault(match.passage, len(rows)) == len(targets):
                targets.append(Target(id=match.document))
                passages.append(match.vector)
        if relevant:
            best = max(relevant, key=lambda match: match.score)
            gains = {rows[match.passage]: float(grades[match.document]) for match in relevant}
            cases.append(Case(query.query, gains, [(rows[best.passage], rows[other.passage]) for other in others[:1]]))
            used.append(i)
    if not cases:
        raise InvalidInput("None of the relevant documents is in the collection. Index the judged corpus first.")
    return Evidence(cases, vectors[used], targets, np.stack(passages), within=5)
