"""A judged corpus as a real collection in a temporary data folder, on which rules are made and taken back."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from trimtab import Collection, Settings, Trimtab
from trimtab.arrays import Floats
from trimtab.encoder.encoder import titled
from trimtab.errors import Conflict, InvalidInput, Unsatisfiable
from trimtab.filters import NO_FILTER, parse_filter
from trimtab.progress import Progress, silent
from trimtab.rules.authoring import Saved
from trimtab.rules.book import fires
from trimtab_evaluation.subject import Subject
from trimtab_evaluation.vectors import cached_encoder
from trimtab_indexer.indexing import BATCH_DOCUMENTS
from trimtab_indexer.judgements import read_corpus
from trimtab_indexer.learning import MIN_PASSAGES

Among = tuple[str, ...] | None
Ranker = Callable[[str, int, Among], list[str]]
"""The ids of a query's best k documents: of all, or only among the given ones."""


@dataclass(frozen=True)
class Attempt:
    rule: Saved | None
    refusal: str | None
    seconds: float


class Testbed:
    def __init__(self, collection: Collection) -> None:
        self.collection = collection
        self.plain: Ranker = cache(partial(self.search, rules=False))
        self.vector: Callable[[str], Floats] = cache(lambda query: collection.view.encoder.queries([query])[0])

    def search(self, query: str, k: int, among: Among = None, **options: Any) -> list[str]:
        # New rules are checked against recent searches, so recording ours would slow each rule more than the last.
        return [hit.id for hit in self.collection.search(query, k=k, filter=_only(among), record=False, **options).hits]

    def nearest(self, vector: Floats, k: int, among: Among = None) -> list[str]:
        return [match.document for match in self.collection.view.rank(vector, k, parse_filter(_only(among)))]

    def passage(self, id: str, query: str) -> Floats:
        return self.collection.view.index.passages(id, self.vector(query))[0].vector

    def fires(self, attempt: Attempt, query: str) -> bool:
        """Whether a search would fire the rule. Most wouldn't, and this is far quicker than making them."""
        return attempt.rule is not None and fires(
            [self.collection.view.catch_up()], attempt.rule.id, query, self.vector(query), NO_FILTER
        )

    def correct(self, query: str, **fields: Any) -> Attempt:
        start = time.perf_counter()
        try:
            return Attempt(self.collection.correct(query, **fields), None, time.perf_counter() - start)
        except (Unsatisfiable, Conflict) as error:
            return Attempt(None, str(error), time.perf_counter() - start)

    @contextmanager
    def corrected(self, query: str, **fields: Any) -> Iterator[Attempt]:
        attempt = self.correct(query, **fields)
        yield attempt
        if attempt.rule:
            self.collection.rules.delete(attempt.rule.id)


@contextmanager
def open_testbed(folder: Path, settings: Settings, progress: Progress = silent) -> Iterator[Testbed]:
    """Each document is one passage, cut at the model's limit as in published scores."""
    documents = list({d.id: d for d in read_corpus(folder)}.values())
    if len(documents) < MIN_PASSAGES:
        raise InvalidInput(f"Learning concepts takes {MIN_PASSAGES} documents, and '{folder}' has {len(documents)}.")
    texts = [titled(document.title, document.text) for document in documents]
    with (
        TemporaryDirectory(prefix="trimtab-eval-") as data,
        Trimtab(settings.apart(Path(data)), partial(cached_encoder, progress=progress)) as trimtab,
    ):
        collection = trimtab.create("testbed")
        encoder = collection.view.encoder
        vectors = encoder.embed(texts, encoder.identity.document_prefix, truncate=True)
        for start in range(0, len(documents), BATCH_DOCUMENTS):
            batch = slice(start, start + BATCH_DOCUMENTS)
            collection.add(
                [
                    document.model_copy(update={"vector": vector, "metadata": {"id": document.id}})
                    for document, vector in zip(documents[batch], vectors[batch].tolist(), strict=True)
                ]
            )
        collection.concepts.install(Subject(encoder, settings, progress=progress).dictionary(texts, vectors))
        yield Testbed(collection)


def _only(ids: Sequence[str] | None) -> dict[str, Any] | None:
    return None if ids is None else {"id": {"$in": list(ids)}}
