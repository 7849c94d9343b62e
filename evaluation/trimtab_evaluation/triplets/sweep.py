"""Count what each method fixes and breaks, streaming the file twice, a block at a time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Dictionary
from trimtab.concepts.frame import Frame
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering
from trimtab.errors import InvalidInput
from trimtab.index.vectors import Index
from trimtab_evaluation.lossy import RATE, Ballot, reconstruct
from trimtab_evaluation.subject import Subject
from trimtab_evaluation.triplets.corrections import FalseRetrieval, Setting, right
from trimtab_indexer.judgements import Triplet, read_triplets

BY_REVISIONS = [Setting(revisions, RATE) for revisions in range(5)]  # the paper's Table 2
BY_RATE = [Setting(1, rate) for rate in (1 / 3, 1 / 2, 1, 2, 3)]  # its Table 3
SETTINGS = list(dict.fromkeys(BY_REVISIONS + BY_RATE))
METHODS = ("paper", "paper-global", "frame-scaled", "frame-added")

BLOCK = 512
SAMPLE = 10_000  # the triplets whose passages concepts are learned from
LISTED = 200  # the false retrievals that are kept for the report


@dataclass
class Tally:
    fixed: int = 0  # triplets that the plain model has wrong, and the method right
    broken: int = 0  # the reverse

    def count(self, before: NDArray[np.bool_], after: NDArray[np.bool_]) -> None:
        self.fixed += int(np.sum(~before & after))
        self.broken += int(np.sum(before & ~after))


@dataclass
class Sweep:
    dictionary: Dictionary
    triplets: int = 0
    false: int = 0
    listed: list[FalseRetrieval] = field(default_factory=list)
    tallies: dict[tuple[str, Setting], Tally] = field(default_factory=lambda: defaultdict(Tally))
    rule: Tally = field(default_factory=Tally)  # the product's whole rule, which has no setting

    def accuracy(self, tally: Tally) -> float:
        return 100 * (self.triplets - self.false + tally.fixed - tally.broken) / self.triplets

    def consistency(self, tally: Tally) -> float | None:
        """The share of the triplets that were right and stay right. The definition is ours; the paper gives none."""
        were_right = self.triplets - self.false
        return 100 * (1 - tally.broken / were_right) if were_right else None


def sweep_triplets(subject: Subject, path: Path, limit: int | None = None) -> Sweep:
    if not path.is_file():
        raise InvalidInput(f"There is no file '{path}'. Give a file of triplets; a pipe can't be read twice.")
    dictionary, passages = _learn(subject, path, min(limit or SAMPLE, SAMPLE))
    sweep, sae, frame = Sweep(dictionary), dictionary.sae, Frame(dictionary.sae)
    ballots = {setting.revisions: Ballot(setting.revisions) for setting in SETTINGS}

    for triplets, vectors in _blocks(subject, path, limit):
        before = right(vectors)
        # The paper steers only false retrievals, but it searches with reconstructions everywhere.
        unsteered = _right_when_lossy(sae, sae.encode(vectors[:, before]), Steering())
        for setting in SETTINGS:
            sweep.tallies["paper", setting].count(before[before], unsteered)
        for i in np.flatnonzero(~before):
            # A copy, because a view of the block would keep all of it in memory.
            case = FalseRetrieval(triplets[i], vectors[:, i].copy(), frame, passages, subject.encoder.background)
            _correct(sweep, case)
            for ballot in ballots.values():
                ballot.add(*case.codes)
        sweep.triplets += len(triplets)
        subject.progress("Correcting each false retrieval", sweep.triplets, None)
    subject.progress("Correcting each false retrieval", sweep.triplets, sweep.triplets)

    steerings, done = {setting: ballots[setting.revisions].steering(setting.rate) for setting in SETTINGS}, 0
    for triplets, vectors in _blocks(subject, path, sweep.triplets):
        before, codes = right(vectors), sae.encode(vectors)
        for setting, steering in steerings.items():
            sweep.tallies["paper-global", setting].count(before, _right_when_lossy(sae, codes, steering))
        subject.progress("Steering all triplets alike", done := done + len(triplets), sweep.triplets)
    return sweep


def _correct(sweep: Sweep, case: FalseRetrieval) -> None:
    sweep.false += 1
    if len(sweep.listed) < LISTED:
        sweep.listed.append(case)
    sweep.rule.fixed += bool(right(case.steered(case.rule)))
    for name, method in (("paper", case.paper), ("frame-scaled", case.scaled), ("frame-added", case.added)):
        for setting in SETTINGS:
            sweep.tallies[name, setting].fixed += bool(right(method(setting)))


def _right_when_lossy(sae: Sae, codes: Floats, steering: Steering) -> NDArray[np.bool_]:
    return right(np.stack([reconstruct(sae, side, steering) for side in codes]))


def _learn(subject: Subject, path: Path, triplets: int) -> tuple[Dictionary, Index]:
    texts = list(dict.fromkeys(text for triplet in islice(read_triplets(path), triplets) for text in triplet[1:]))
    if not texts:
        raise InvalidInput(
            f"{path} is empty. Each line should be a query, a positive and a negative, with tabs between."
        )
    vectors = subject.encoder.embed(texts, subject.encoder.identity.document_prefix, truncate=True)
    passages = Index(subject.encoder.dimensions)
    passages.apply([], [(np.arange(len(texts)), texts, vectors)])
    return subject.dictionary(texts, vectors), passages


def _blocks(subject: Subject, path: Path, limit: int | None) -> Iterator[tuple[list[Triplet], Floats]]:
    """Triplets, with their vectors (3, n, d)."""
    encoder, stream = subject.encoder, islice(read_triplets(path), limit)
    prefixes = (encoder.identity.query_prefix, *[encoder.identity.document_prefix] * 2)
    while block := list(islice(stream, BLOCK)):
        sides = zip(zip(*block, strict=True), prefixes, strict=True)
        yield block, np.stack([encoder.embed(texts, prefix, truncate=True) for texts, prefix in sides])
