"""Carry a collection's concept over to a language model, through its passages."""

import numpy as np

from trimtab.arrays import unit
from trimtab.concepts.catalogue import locate
from trimtab.encoder.encoder import titled
from trimtab.errors import InvalidInput
from trimtab.filters import Filter
from trimtab.generation.exchange import Topic
from trimtab.view import View

PASSAGES = 8
OTHERS = 16
CHARACTERS = 400
STRONG = 0.4  # of the best passage's activation: weaker ones are often about something else


def passage_topic(view: View, concept: str, confined: Filter) -> tuple[Topic, str]:
    """The passages that activate a concept most, beside others of the collection, and the concept's label.

    The others cancel what all of its passages share, such as their style. All pass the caller's filter.
    """
    catalogue = view.catch_up().catalogue
    label, (dictionary, atom) = catalogue.get(concept).label, locate(concept)
    sae = catalogue.saes[dictionary]
    best = view.rank(unit(sae.detectors[atom]), PASSAGES, confined, each=PASSAGES)
    activations = {match.passage: float(sae.encode(match.vector)[atom]) for match in best}
    chosen = [id for id, activation in activations.items() if activation > STRONG * max(activations.values())]
    # The nearest passages to random directions are a sample that the index can filter, and the same each time.
    directions = unit(np.random.default_rng(0).normal(size=(OTHERS // 2, len(sae.bias))))
    drawn = [match.passage for x in directions for match in view.rank(x, 2, confined)]
    rows = view.texts([*chosen, *drawn])
    passages, others = (
        tuple(titled(rows[id].title, rows[id].text)[:CHARACTERS] for id in dict.fromkeys(ids) if id in rows)
        for ids in (chosen, [id for id in drawn if id not in activations])
    )
    if not passages:
        raise InvalidInput(
            f"No passage that you may read has the concept '{concept}', so it can't be carried over to the "
            "language model. Steer by a phrase.",
            "concept",
        )
    return Topic("", passages, others), label
