"""Run an exported model on the CPU, one unpadded text at a time, so that no vector depends on its batch."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from trimtab.arrays import Floats, unit
from trimtab.encoder.encoder import Input

GRAPH = "graph.onnx"


def open_session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors arrive as exceptions
    options.add_session_config_entry("session.force_spinning_stop", "1")  # free the cores between runs
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxRuntime:
    """A lone text gets every core, for latency. Texts in company get one core each, for throughput."""

    def __init__(self, folder: Path, threads: int, precision: str) -> None:
        self.name = f"onnx-{precision}"
        self._graph, self._threads = folder / GRAPH, threads
        self._pool = ThreadPoolExecutor(threads, "encoder")
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._lock = threading.Lock()
        self._running = 0

    def run(self, inputs: Sequence[Input]) -> Floats:
        with self._lock:
            threads = self._threads if len(inputs) == 1 and not self._running else 1
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._graph, threads)
            self._running += 1

        def one(item: Input) -> Floats:
            return self._sessions[threads].run(None, {"ids": np.array([item.tokens], np.int64)})[0][0]

        try:
            # A single text stays on its caller's thread, so that a query never queues behind an ingest.
            return unit([one(inputs[0])] if len(inputs) == 1 else list(self._pool.map(one, inputs)))
        finally:
            with self._lock:
                self._running -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
