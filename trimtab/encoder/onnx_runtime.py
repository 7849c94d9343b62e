"""Run a model's graph on the CPU, in such a way that no vector depends on its batch."""

import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from trimtab.arrays import Floats, unit
from trimtab.encoder.encoder import Input
from trimtab.encoder.packing import PACK, feed, packs, pool
from trimtab.encoder.spec import Build

GRAPH = "graph.onnx"


def open_session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # errors arrive as exceptions
    options.enable_mem_pattern = threads > 1  # it keeps a plan for each shape, and packs have too many
    options.add_session_config_entry("session.force_spinning_stop", "1")  # free the cores between runs
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused kernel is several times slower than its parts
    )


class OnnxRuntime:
    """A lone text gets every core, for latency. Texts in company are packed, a pack to a core, for throughput."""

    def __init__(self, folder: Path, threads: int, build: Build) -> None:
        self.name = f"onnx-{build.precision}"
        self._graph, self._threads, self._reach = folder / GRAPH, threads, build.reach
        self._room = 0 if build.reach is None else PACK
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        self._opening, self._lock = threading.Lock(), threading.Lock()
        self._waiting: list[tuple[list[int], Future[Floats]]] = []
        self._cores = ThreadPoolExecutor(threads, "queries")
        self._calls = 0

    def run(self, inputs: Sequence[Input]) -> Floats:
        texts = [item.tokens for item in inputs]
        with self._lock:
            alone = not self._calls
            self._calls += 1
        try:
            if len(texts) > 1:
                return self._bulk(texts)
            return self._embed(texts, self._threads) if alone else self._join(texts[0]).result()[None]
        finally:
            with self._lock:
                self._calls -= 1

    def close(self) -> None:
        """Its sessions and threads are freed with it."""

    def _bulk(self, texts: list[list[int]]) -> Floats:
        groups = packs(texts, min(self._room, sum(map(len, texts)) // self._threads))
        # A pool for each call, so that a small batch never queues behind a large one.
        with ThreadPoolExecutor(self._threads, "encoder", _give_way) as cores:
            vectors = np.concatenate(list(cores.map(lambda group: self._embed([texts[i] for i in group]), groups)))
        return vectors[np.argsort(np.concatenate(groups))]

    def _join(self, text: list[int]) -> Future[Floats]:
        """Wait for a core, along with whichever texts arrive meanwhile."""
        promise: Future[Floats] = Future()
        with self._lock:
            self._waiting.append((text, promise))
        self._cores.submit(self._take_waiting)
        return promise

    def _take_waiting(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            group = packs([text for text, _ in self._waiting], self._room)[0]
            taken = [self._waiting.pop(i) for i in reversed(group)]
        try:
            for (_, promise), vector in zip(taken, self._embed([text for text, _ in taken]), strict=True):
                promise.set_result(vector)
        except Exception as error:
            for _, promise in taken:
                promise.set_exception(error)

    def _embed(self, texts: list[list[int]], threads: int = 1) -> Floats:
        with self._opening:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._graph, threads)
        output = self._sessions[threads].run(None, feed(texts, self._reach))[0]
        return unit(output if self._reach is None else pool(output, texts))


def _give_way() -> None:
    """Let single queries go ahead of this thread's bulk work. Only Linux gives a thread its own priority."""
    if sys.platform == "linux":
        os.nice(5)
