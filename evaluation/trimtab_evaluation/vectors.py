"""A cache of vectors on disk, so that an interrupted evaluation resumes and a repeated one is quick."""

import hashlib
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from trimtab.arrays import Floats
from trimtab.encoder import Encoder, Runtime, load_encoder
from trimtab.encoder.encoder import Input
from trimtab.encoder.loading import RECIPE
from trimtab.progress import Progress, silent
from trimtab.settings import Settings

BATCH = 64  # texts between commits


class CachedRuntime:
    """Wraps a runtime, and keeps each vector under a hash of its tokens."""

    def __init__(self, runtime: Runtime, path: Path, progress: Progress) -> None:
        self.name = runtime.name
        self._runtime, self._progress = runtime, progress
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._db.execute("PRAGMA journal_mode=WAL")
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")

    def run(self, inputs: Sequence[Input]) -> Floats:
        keys = [hashlib.sha256(np.array(item.tokens, "<i4").tobytes()).digest()[:16] for item in inputs]
        with self._lock:
            select = "SELECT key, vector FROM vectors WHERE key = ?"
            found = dict(row for key in set(keys) for row in self._db.execute(select, (key,)))
        missing = list({key: item for key, item in zip(keys, inputs, strict=True) if key not in found}.items())
        for start in range(0, len(missing), BATCH):
            batch = dict(missing[start : start + BATCH])
            vectors = self._runtime.run(list(batch.values()))
            made = {key: vector.tobytes() for key, vector in zip(batch, vectors, strict=True)}
            with self._lock, self._db:
                self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.items())
            found.update(made)
            if len(missing) > BATCH:
                self._progress("Embedding", start + len(batch), len(missing))
        return np.stack([np.frombuffer(found[key], np.float32) for key in keys])

    def close(self) -> None:
        self._runtime.close()
        self._db.close()


def cached_encoder(model: str, settings: Settings, revision: str | None = None, progress: Progress = silent) -> Encoder:
    """The product's encoder, with its vectors cached."""
    return cache_vectors(load_encoder(model, settings, revision), settings, progress)


def cache_vectors(encoder: Encoder, settings: Settings, progress: Progress = silent) -> Encoder:
    """From now on, keep the encoder's vectors, apart for each model, revision and runtime."""
    name = f"{Path(encoder.identity.model).name}-{encoder.identity.revision[:12]}-{encoder.runtime.name}"
    path = settings.cache / "vectors" / RECIPE / f"{name}.sqlite"
    encoder.runtime = CachedRuntime(encoder.runtime, path, progress)
    return encoder
