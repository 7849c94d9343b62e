"""The most memory that a server holds on a large collection, through all that it does."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from trimtab import Client, TrimtabError
from trimtab.index import building, snapshots
from trimtab_evaluation.speed.material import COLLECTION, PATH, Material
from trimtab_evaluation.speed.million import filled
from trimtab_evaluation.speed.stand import PATIENCE, Rows, serving_process

DELETED = 25  # percent, which is enough for the index to be built again


def measure_memory(material: Material, size: int, kept: Path | None, queries: int) -> Rows:
    """Resident megabytes, sampled 50 times a second, of a server that starts with no snapshot and no concepts."""
    settings, asked = material.settings("footprint"), material.queries(queries)
    shutil.copytree(filled(material, size, kept).data, settings.data, ignore=shutil.ignore_patterns(snapshots.FOLDER))
    file, rows = settings.data / snapshots.FOLDER / "1.npz", Rows()
    large = building.fullness(size * (100 - DELETED) // 100, material.subject.encoder.dimensions) > 1

    @contextmanager
    def stage(name: str) -> Iterator[Client]:
        material.subject.progress("Watching the server", len(rows), None)
        start = time.perf_counter()
        with _peaks() as peaks, serving_process(material.command, settings) as (client, _):
            yield client
        figures = {"server MB": round(peaks[0] / 1e6), "with its worker": round(peaks[1] / 1e6)}
        rows.append({"while": name, **figures, "seconds": round(time.perf_counter() - start, 1)})

    def search(client: Client) -> None:
        for n, query in enumerate(asked):
            client.collection(COLLECTION).search(query, k=1000 if n % 10 == 0 else 10, filter={"group": {"$gte": n}})

    with stage("starting with no snapshot, and learning concepts") as client:
        _wait_until(lambda: client.request("GET", PATH)["concepts"])
    with stage("starting from the snapshot, searching and adding") as client:
        search(client)
        client.collection(COLLECTION).add([{"id": f"new-{n}", "text": text} for n, text in enumerate(asked)])
        search(client)
    with stage(f"deleting {DELETED}%, and building the index again") as client:
        whole = file.stat().st_size if large else 0
        client.collection(COLLECTION).delete_where({"group": {"$lt": DELETED}})
        _wait_until(lambda: not large or (file.exists() and file.stat().st_size < 0.9 * whole))
    material.subject.progress("Watching the server", len(rows), len(rows))
    return rows


@contextmanager
def _peaks() -> Iterator[list[int]]:
    """The most bytes that the server holds, and that it and its children do together."""
    peaks, done, earlier = [0, 0], threading.Event(), psutil.Process().children()

    def watch() -> None:
        while not done.wait(0.02):
            with suppress(psutil.Error):
                for server in set(psutil.Process().children()) - set(earlier):
                    family = [server, *server.children(recursive=True)]
                    for _ in range(25):  # finding them costs far more than measuring them
                        own, *others = (process.memory_info().rss for process in family)
                        peaks[:] = max(peaks[0], own), max(peaks[1], own + sum(others))
                        time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peaks
    finally:
        done.set()


def _wait_until(ready: Callable[[], object]) -> None:
    deadline = time.monotonic() + 2 * PATIENCE
    while not ready():
        if time.monotonic() > deadline:
            raise TrimtabError("The server didn't finish its background work. Run 'trimtab serve' to see why.")
        time.sleep(0.5)
