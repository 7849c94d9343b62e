"""Score MTEB tasks under each variant."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field

from trimtab.arrays import Floats
from trimtab.concepts.sae import Sae
from trimtab.encoder import Identity
from trimtab.encoder.prefixes import NOMIC
from trimtab.errors import InvalidInput
from trimtab.filters import parse_filter
from trimtab.rules.book import Selection
from trimtab.view import View
from trimtab.worker import Worker
from trimtab_evaluation.mteb_tasks import variants
from trimtab_evaluation.mteb_tasks.exchange import Answers, Questions, Role, Source, Task, Text
from trimtab_evaluation.mteb_tasks.ranking import search
from trimtab_evaluation.subject import Subject

_EXAMINER = "trimtab_evaluation.mteb_tasks.examiner"
_MEASURED = 32  # texts from which a model's raw length is taken


class Score(BaseModel):
    task: str
    variant: str
    score: float = Field(description="Out of 100.")
    category: str
    metric: str
    standing: str = Field(description='"MTEB", or why the score is not an MTEB score.')
    note: str = ""
    fired: float | None = Field(
        None, description="The share of queries on which a rule fired.", exclude_if=lambda value: value is None
    )


def score_tasks(
    subject: Subject, sources: Sequence[Source], chosen: Sequence[str] = (), *, unit_length: bool = False
) -> Iterator[Score]:
    """Each task under the `chosen` variants, or under all that the subject allows."""
    allowed = [name for name in variants.VARIANTS if subject.collection or name != "frame-rules"]
    if unknown := [name for name in chosen if name not in allowed]:
        mend = "Give --collection" if unknown[0] == "frame-rules" else f"Use {', '.join(allowed)}"
        raise InvalidInput(f"The variant '{unknown[0]}' isn't available. {mend}.")
    wanted = [name for name in allowed if name in chosen or not chosen]
    with Worker(subject.settings.threads) as worker:
        # All are loaded first, so that a mistake in the last doesn't show only after hours.
        tasks: dict[Task, Source] = {worker.call(f"{_EXAMINER}:describe", source): source for source in sources}
        for task, source in tasks.items():
            subject.progress(task.name, 0, len(wanted))
            exam = _Exam(subject, worker, source, task, unit_length)
            for done, variant in enumerate(wanted, 1):
                yield exam.sit(variant)
                subject.progress(task.name, done, len(wanted))


def prefix_for(identity: Identity, category: str, role: Role) -> str:
    """The prefix under which a model's published scores were made."""
    query, document = identity.query_prefix, identity.document_prefix
    if (query, document) == NOMIC and "Retrieval" not in category:
        return "clustering: " if "Clustering" in category else "classification: "
    # A model that marks both sides, as E5 does, takes other texts as queries.
    return {"query": query, "document": document, "text": query if document else ""}[role]


class _Exam:
    """One task's texts and vectors, which every variant starts from."""

    def __init__(self, subject: Subject, worker: Worker, source: Source, task: Task, unit_length: bool) -> None:
        self._subject, self._worker, self._source, self._task = subject, worker, source, task
        questions: Questions = worker.call(f"{_EXAMINER}:ask", source)
        self._texts, self._rankings = list(questions.texts), questions.rankings
        self._vectors = np.empty((len(self._texts), subject.encoder.dimensions), np.float32)
        for role in ("query", "document", "text"):
            rows = self._rows(role)
            prefix = prefix_for(subject.encoder.identity, task.category, role)
            self._vectors[rows] = subject.encoder.embed(self._strings(rows), prefix, truncate=True)
        self._length = 1.0 if unit_length else self._published_length()

    def sit(self, variant: str) -> Score:
        vectors, notes, view, fired = self._vectors, [], None, None
        selections: dict[Text, Selection] = {}
        if variant in variants.REVISIONS:
            steering = variants.unlabelled_steering(self._sae, vectors[self._learned], variants.REVISIONS[variant])
            vectors = variants.through_sae(self._sae, vectors, steering)
            notes.append(f"{len(steering.scale)} of {len(self._sae):,} concepts scaled")
        elif variant != "base":
            vectors = variants.through_frame(self._sae, vectors)
            if variant == "frame-rules" and self._subject.collection:
                view = self._subject.collection.view
                selections = self._apply_rules(view, vectors)
                count = sum(bool(selection.fired) for selection in selections.values())
                fired = count / len(selections)
                notes.append(f"rules fired on {count:,} of {len(selections):,}")
            else:
                notes.append(f"largest error {abs(vectors - self._vectors).max():.0e}")
        if self._length != 1:
            notes.append(f"at length {self._length:.1f}")

        by_text = dict(zip(self._texts, vectors, strict=True))
        runs = [search(ranking, by_text, selections, view) for ranking in self._rankings]
        answers = Answers(runs, vectors[:0] if runs else vectors * np.float32(self._length))
        return Score(
            task=self._task.name,
            variant=variant,
            score=self._worker.call(f"{_EXAMINER}:score", self._source, [] if runs else self._texts, answers),
            category=self._task.category,
            metric=self._task.metric,
            standing=self._task.standing,
            note="; ".join(notes),
            fired=fired,
        )

    @cached_property
    def _learned(self) -> list[int]:
        """The rows that concepts are learned from. Of a search task that is its corpus, as a collection holds it."""
        rows = {text: i for i, text in enumerate(self._texts)}
        corpus = dict.fromkeys(document for ranking in self._rankings for document in ranking.documents.items())
        return [rows["document", text] for _, text in corpus] or list(rows.values())

    @cached_property
    def _sae(self) -> Sae:
        return self._subject.dictionary(self._strings(self._learned), self._vectors[self._learned]).sae

    def _apply_rules(self, view: View, vectors: Floats) -> dict[Text, Selection]:
        """Steer `vectors` in place. Every text but a document is taken as a search, which is the worst case."""
        book, rows, encoder = view.catch_up(), self._rows("query", "text"), self._subject.encoder
        # Triggers are query vectors, so they are matched with those whatever the task's own prefix.
        as_queries = encoder.embed(self._strings(rows), encoder.identity.query_prefix, truncate=True)
        selections = {}
        for i, x in zip(rows, as_queries, strict=True):
            selection = selections[self._texts[i]] = book.select(self._texts[i][1], x, parse_filter(None))
            vectors[i] = book.steered(vectors[i], [], book.steering(x, selection.steering))
        return selections

    def _published_length(self) -> float:
        """Nomic scores classification on vectors that aren't normalised. MTEB's classifier has a fixed penalty, so
        it underfits unit vectors, and their score would say more about that than about the encoder."""
        identity, category = self._subject.encoder.identity, self._task.category
        nomic = (identity.query_prefix, identity.document_prefix) == NOMIC
        if not nomic or category not in ("Classification", "MultilabelClassification"):
            return 1.0
        texts = self._strings(self._learned[:: len(self._learned) // _MEASURED + 1])
        with Worker(self._subject.settings.threads) as worker:  # its own, so that the model's memory is given back
            return worker.call(f"{_EXAMINER}:raw_length", identity, texts, prefix_for(identity, category, "text"))

    def _rows(self, *roles: str) -> list[int]:
        return [i for i, (role, _) in enumerate(self._texts) if role in roles]

    def _strings(self, rows: list[int]) -> list[str]:
        return [self._texts[i][1] for i in rows]
