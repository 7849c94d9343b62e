"""How near a side's vectors are to those of sentence-transformers in fp32."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from trimtab.arrays import Floats
from trimtab.encoder import load_encoder
from trimtab.worker import Worker
from trimtab_evaluation.speed.material import Material
from trimtab_evaluation.speed.sides import Kind
from trimtab_evaluation.speed.stand import Tables


class Probe(NamedTuple):
    name: str
    kind: Kind
    texts: Sequence[str]


def expected(material: Material, probes: Sequence[Probe]) -> list[Floats]:
    """The reference's unit vectors for each probe."""
    identity = material.subject.encoder.identity
    model = identity.model, identity.revision, "cpu"
    with Worker(material.subject.settings.threads) as worker:
        return [worker.call("trimtab.encoder.reference:encode", *model, p.texts, _prefix(material, p)) for p in probes]


def check_encoder(material: Material, count: int) -> Tables:
    """Trimtab's encoder on each kind of text, with nothing cached."""
    words = list(dict.fromkeys(word for text in material.texts for word in text.split()))
    probes = [
        Probe("one word", "query", words[: count // 2]),
        Probe("queries", "query", material.queries(count // 2)),
        Probe("passages", "document", material.texts[: count // 4]),
        Probe(f"{material.subject.encoder.max_tokens} tokens", "document", material.long_texts(max(1, count // 32))),
    ]
    material.subject.progress("Comparing vectors", 0, None)
    encoder = load_encoder(material.subject.encoder.identity.model, material.subject.settings)
    made = [encoder.embed(probe.texts, _prefix(material, probe)) for probe in probes]
    encoder.runtime.close()
    cosines = [np.sum(a * b, axis=1) for a, b in zip(made, expected(material, probes), strict=True)]
    material.subject.progress("Comparing vectors", 1, 1)
    rows = zip(probes, cosines, strict=True)
    return {"fidelity": [{"texts": probe.name, "count": len(some), **summary(some)} for probe, some in rows]}


def summary(cosines: Floats) -> dict[str, object]:
    return {"mean_cosine": round(float(cosines.mean()), 4), "worst_cosine": round(float(cosines.min()), 4)}


def _prefix(material: Material, probe: Probe) -> str:
    identity = material.subject.encoder.identity
    return identity.query_prefix if probe.kind == "query" else identity.document_prefix
