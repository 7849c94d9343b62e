"""What an operator does with a collection's concepts."""

import secrets
from collections.abc import Iterable

import numpy as np
from pydantic import BaseModel

from trimtab.arrays import largest, unit
from trimtab.concepts.catalogue import Catalogue, Concept, Dictionary, concept_id, locate
from trimtab.errors import InvalidInput, NotFound
from trimtab.rules.book import Rulebook
from trimtab.rules.review import recheck
from trimtab.store import concepts as stored
from trimtab.view import View

MAX_LABEL = 200


class Example(BaseModel):
    id: str
    title: str
    text: str
    activation: float


class ConceptInfo(Concept, frozen=True):
    examples: list[Example]


class Concepts:
    def __init__(self, view: View) -> None:
        self._view = view

    def find(self, query: str = "", offset: int = 0, limit: int = 50) -> tuple[list[Concept], int]:
        """A page of concepts, and their number: the most used first, or with a query, first those whose id or
        label has it and then the rest by meaning."""
        catalogue, words = self._view.catch_up().catalogue, query.strip().casefold()
        concepts = catalogue.concepts
        if words and concepts:
            encoder = self._view.encoder
            meaning = catalogue.frame.atoms @ unit(encoder.queries([query])[0] - encoder.neutral)
            order = meaning + [2 * (words in c.label.casefold() or words == c.id) for c in concepts]
        else:
            order = np.array([concept.share for concept in concepts])
        return [concepts[j] for j in largest(order, offset + limit)[offset:]], len(concepts)

    def get(self, id: str, examples: int = 5) -> ConceptInfo:
        """A concept with the passages, as of now, that activate it most."""
        catalogue = self._view.catch_up().catalogue
        concept, (dictionary, atom) = _find(catalogue, id), locate(id)
        sae = catalogue.saes[dictionary]
        matches = self._view.index.search(unit(sae.detectors[atom]), examples)
        rows = self._view.texts(match.passage for match in matches)
        found = [
            Example(id=match.document, title=row.title, text=row.text, activation=activation)
            for match in matches
            if (row := rows.get(match.passage)) and (activation := float(sae.encode(match.vector)[atom]))
        ]
        return ConceptInfo(**dict(concept), examples=found)

    def labels(self, ids: Iterable[str]) -> dict[str, str]:
        catalogue = self._view.catch_up().catalogue
        return {id: catalogue.get(id).label for id in ids if id in catalogue}

    def rename(self, id: str, label: str) -> ConceptInfo:
        """Give a concept the operator's own label, which also keeps it through relearning."""
        if not 0 < len(label.strip()) <= MAX_LABEL:
            raise InvalidInput(f"A label has from 1 to {MAX_LABEL} characters.", "label")
        with self._view.store.write(self._view.collection) as tx:
            _find(self._view.catch_up().catalogue, id)
            stored.rename(tx, id, label.strip())
        return self.get(id)

    def install(self, dictionary: Dictionary, *, pretrained: bool = False) -> None:
        """Switch to a new dictionary, with new ids, and to rules solved in it, in one transaction."""
        view, name = self._view, f"c{secrets.token_hex(3)}"
        with view.store.write(view.collection) as tx:
            old = view.catch_up()
            wanted = {id for rule in old.rules.values() for id in rule.concepts}
            kept = [concept for concept in old.catalogue.concepts if concept.renamed or concept.id in wanted]
            saes = {source: old.catalogue.saes[source] for source, _ in (locate(concept.id) for concept in kept)}
            new = [
                Concept(id=concept_id(name, atom), label=label, share=share)
                for atom, (label, share) in enumerate(zip(dictionary.labels, dictionary.shares, strict=True))
            ]
            catalogue = Catalogue(name, {**saes, name: dictionary.sae}, new + kept)
            stored.switch(tx, catalogue, pretrained=pretrained, passages=len(view.index))
            book = Rulebook(catalogue, old.rules, old.known, old.paused)
            recheck(tx, view, book, [rule for rule in old.rules.values() if rule.solved], afresh=True)


def _find(catalogue: Catalogue, id: str) -> Concept:
    try:
        return catalogue.get(id)
    except InvalidInput as error:
        raise NotFound(str(error), "id") from None
