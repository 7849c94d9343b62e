"""What an evaluation measures: a model alone, or a collection's model with its concepts and rules."""

import logging
from dataclasses import dataclass

import numpy as np

from trimtab import Collection, Settings
from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Dictionary
from trimtab.encoder import Encoder
from trimtab.errors import InvalidInput
from trimtab.progress import Progress, silent
from trimtab_evaluation.dictionaries import cached_dictionary
from trimtab_indexer.dictionary import MAX_PASSAGES
from trimtab_indexer.learning import MIN_PASSAGES

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Subject:
    encoder: Encoder
    settings: Settings
    collection: Collection | None = None
    progress: Progress = silent

    def __str__(self) -> str:
        concepts = f", with the collection '{self.collection.name}'" if self.collection else ""
        return f"{self.encoder.identity.model} ({self.encoder.runtime.name}){concepts}"

    def dictionary(self, texts: list[str], vectors: Floats) -> Dictionary:
        """The collection's concepts, or else ones learned from these texts as indexing them would."""
        if self.collection:
            catalogue = self.collection.view.catch_up().catalogue
            if concepts := catalogue.concepts[: len(catalogue.frame.sae)]:
                return Dictionary(catalogue.frame.sae, [c.label for c in concepts], [c.share for c in concepts])
            log.warning("'%s' has no concepts yet, so they are learned from the texts at hand.", self.collection.name)
        if len(texts) < MIN_PASSAGES:
            raise InvalidInput(
                f"Learning concepts takes {MIN_PASSAGES} different texts, and there are {len(texts)}. "
                "Give more, or use a collection's concepts with --collection."
            )
        sample = np.sort(np.random.default_rng(0).permutation(len(texts))[:MAX_PASSAGES])
        return cached_dictionary(
            self.encoder, [texts[i] for i in sample], vectors[sample], self.settings, self.progress
        )
