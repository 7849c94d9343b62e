"""Run an exported model on the CPU, one unpadded text at a time, so that no vector depends on its batch."""

import os
import sys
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
            if len(inputs) == 1:
                return unit([one(inputs[0])])
            # A pool for each call, so that a small batch never queues behind a large one.
            with ThreadPoolExecutor(self._threads, "encoder", _give_way) as pool:
                return unit(list(pool.map(one, inputs)))
        finally:
            with self._lock:
                self._running -= 1

    def close(self) -> None:
        """Its sessions are freed with it."""


def _give_way() -> None:
    """Let single queries go ahead of this thread's bulk work. Only Linux gives a thread its own priority."""
    if sys.platform == "linux":
        os.nice(5)
