"""What every benchmark starts from: a model, real documents, and as many distinct queries as it wants."""

import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from trimtab import Collection, Document, Settings, Trimtab
from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Dictionary
from trimtab.encoder.encoder import Input, Runtime, titled
from trimtab.errors import Conflict, InvalidInput, Unsatisfiable
from trimtab.rules.wording import canonical
from trimtab_evaluation.subject import Subject

COLLECTION = "bench"
PATH = f"/v1/collections/{COLLECTION}"
PASSAGES = 1000  # that have their vectors made, and concepts learned from them
FEWEST = 20


class _Lent:
    """A runtime that outlives whoever closes it."""

    def __init__(self, runtime: Runtime) -> None:
        self.name, self._runtime = runtime.name, runtime

    def run(self, inputs: Sequence[Input]) -> Floats:
        return self._runtime.run(inputs)

    def close(self) -> None:
        pass


@dataclass(frozen=True)
class Material:
    command: Sequence[str]
    """What starts Trimtab's command line."""
    subject: Subject
    scratch: Path
    documents: list[Document]
    asked: list[str]

    @cached_property
    def passages(self) -> list[Document]:
        """A sample of the documents that are one passage each, since no peer splits a longer one."""
        shuffled = random.Random(0).sample(self.documents, len(self.documents))
        distinct = {titled(document.title, document.text): document for document in shuffled}.values()
        short = list(islice((d for d in distinct if self.subject.encoder.fits(d.title, d.text)), PASSAGES))
        if len(short) < FEWEST:
            raise InvalidInput(f"A benchmark takes {FEWEST} different documents that are short enough to embed whole.")
        return short

    @cached_property
    def texts(self) -> list[str]:
        return [titled(document.title, document.text) for document in self.passages]

    @cached_property
    def vectors(self) -> Floats:
        return self.subject.encoder.documents(self.texts)

    @cached_property
    def dictionary(self) -> Dictionary:
        return self.subject.dictionary(self.texts, self.vectors)

    def queries(self, count: int) -> list[str]:
        """The set's own queries, shuffled, and when those run out, runs of a few words from its passages."""
        found: dict[str, str] = {}
        shuffled = random.Random(0).sample(self.asked, len(self.asked))
        for query in chain(shuffled, islice(self._phrases(), 20 * count)):
            found.setdefault(canonical(query), query)
            if len(found) == count:
                return list(found.values())
        raise InvalidInput(f"This takes {count:,} different queries, and the texts give {len(found):,}. Use more text.")

    def long_texts(self, count: int) -> list[str]:
        """Passages run together, each up to the last word that the model takes."""
        rng, encoder, made = random.Random(0), self.subject.encoder, []
        for _ in range(count):
            words = " ".join(rng.choices(self.texts, k=encoder.max_tokens)).split()[: encoder.max_tokens]
            fit = bisect_left(range(len(words)), True, key=lambda n: not encoder.fits("", " ".join(words[: n + 1])))
            made.append(" ".join(words[:fit]))
        return made

    def settings(self, folder: str) -> Settings:
        """For a data folder of that name in the scratch folder."""
        apart = self.subject.settings.apart(self.scratch / folder)
        return apart.model_copy(update={"model": self.subject.encoder.identity.model})

    def open(self, settings: Settings) -> Trimtab:
        """The library, for getting a data folder ready. It shares the encoder whose vectors are cached."""
        encoder = copy(self.subject.encoder)
        encoder.runtime = _Lent(encoder.runtime)
        return Trimtab(settings, loader=lambda *_: encoder)

    def collection(self, trimtab: Trimtab, name: str) -> Collection:
        """One that holds the passages and their concepts."""
        collection = trimtab.create(name)
        collection.add(self.passages)
        self.give_concepts(collection)
        return collection

    def give_concepts(self, collection: Collection) -> None:
        """They are marked as pretrained, which a server never replaces, so that no learning starts during a timing."""
        collection.concepts.install(self.dictionary, pretrained=True)

    def _phrases(self) -> Iterator[str]:
        rng = random.Random(0)
        while True:
            words, length = rng.choice(self.texts).split(), rng.randint(3, 9)
            start = rng.randrange(max(1, len(words) - length + 1))
            yield " ".join(words[start : start + length])[:100]


def correct(collection: Collection, query: str) -> None:
    """Make a rule that puts a query's tenth hit before its first, unless that can't be done."""
    hits = collection.search(query, rules=False).hits
    with suppress(Unsatisfiable, Conflict):
        collection.correct(query, prefer=[hits[-1].id], avoid=[hits[0].id])
