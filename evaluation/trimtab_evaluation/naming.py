"""How good a collection's concepts are: whether they are alive, distinct, and fairly named."""

import numpy as np

from trimtab import Collection
from trimtab.errors import InvalidInput
from trimtab_evaluation.subject import Subject

PASSAGES = 20_000
CONCEPTS = 300
TOP = 10
TWINS = 0.8  # the cosine from which two atoms count as near twins


def concept_quality(subject: Subject, collection: Collection) -> dict[str, float]:
    """A name is judged by searching for it: its R-precision is the share of the first R results in which the
    concept is active, where R is the number of passages that have the concept, or 10 if there are more."""
    catalogue = collection.view.catch_up().catalogue
    sae, (_, vectors) = catalogue.frame.sae, collection.view.index.sample(PASSAGES)
    if not len(sae) or not len(vectors):
        raise InvalidInput(f"'{collection.name}' has no concepts or no passages. Index some documents first.")
    active = np.concatenate([sae.encode(vectors[i : i + 1024]) > 0 for i in range(0, len(vectors), 1024)])
    support, labels = active.sum(axis=0), [concept.label for concept in catalogue.concepts[: len(sae)]]
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(support))[:CONCEPTS]
    names = subject.encoder.queries([labels[j] for j in chosen])
    found = [
        active[np.argsort(-(vectors @ name))[: min(support[j], TOP)], j] for j, name in zip(chosen, names, strict=True)
    ]
    likeness = sae.atoms @ sae.atoms.T
    np.fill_diagonal(likeness, 0)
    return {
        "concepts": len(sae),
        "dead": int(np.sum(support == 0)),
        "near_twins": int(np.sum(likeness.max(axis=1) > TWINS)),
        "repeated_names": len(labels) - len(set(labels)),
        "active_in_a_passage": round(float(active.sum(axis=1).mean()), 1),
        "name_precision": round(float(np.mean([hits.mean() for hits in found])), 3),
        "chance_precision": round(float(active[:, chosen].mean()), 3),
    }
