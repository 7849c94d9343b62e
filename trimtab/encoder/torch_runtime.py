"""Run a model with sentence-transformers in a worker: on a GPU, or where it can't be exported."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from trimtab.arrays import Floats
from trimtab.encoder.encoder import Input
from trimtab.encoder.spec import Identity
from trimtab.worker import Worker


class TorchRuntime:
    def __init__(self, identity: Identity, device: str, worker: Worker) -> None:
        self.name = f"torch-{device}"
        self._model = (identity.model, identity.revision, device)
        self._worker = worker

    def run(self, inputs: Sequence[Input]) -> Floats:
        return np.concatenate(
            [
                self._worker.call("trimtab.encoder.reference:encode", *self._model, [i.text for i in run], prefix)
                for prefix, run in groupby(inputs, lambda item: item.prefix)
            ]
        )

    def close(self) -> None:
        self._worker.close()
