"""A child process for whatever needs torch, which must not share a process with FAISS."""

import os
import pkgutil
import signal
import threading
import time
from typing import Any, Self

from loky import BrokenProcessPool, ProcessPoolExecutor

from trimtab.errors import ModelUnavailable


class Worker:
    """Runs functions named as "module:function", so that the caller never imports their modules."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = self._start()

    def call(self, function: str, *args: object) -> Any:
        try:
            return self._pool.submit(_run, function, *args).result()
        except BrokenProcessPool as error:
            self._pool = self._start()
            raise ModelUnavailable(f"The process running {function} died. Is memory short?") from error

    def close(self, *, interrupted: bool = False) -> None:
        self._pool.shutdown(kill_workers=interrupted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.close(interrupted=kind is not None and not issubclass(kind, Exception))

    def _start(self) -> ProcessPoolExecutor:
        env = {"OMP_NUM_THREADS": str(self._threads), "OPENBLAS_NUM_THREADS": str(self._threads)}
        env["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"  # loky would take a loaded model for a leak, and restart
        return ProcessPoolExecutor(1, initializer=_attach, initargs=(os.getpid(),), env=env)


def _run(function: str, *args: object) -> object:
    return pkgutil.resolve_name(function)(*args)


def _attach(parent: int) -> None:
    """Keep out of the parent's results, leave Ctrl-C to it, and end when it does, even by kill -9."""
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
