"""Servers that run at the same time and take turns, so that a slow spell of the machine falls on all of them."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from trimtab import TrimtabError
from trimtab_evaluation.speed.material import Material
from trimtab_evaluation.speed.peers.setups import peer
from trimtab_evaluation.speed.sides import OURS, Ours, Side
from trimtab_evaluation.speed.stand import running

SETTLE = 0.2  # seconds before a turn, for the last side's threads to stop spinning

Work = TypeVar("Work")
Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Arena:
    def __init__(self, material: Material, peers: Sequence[str]) -> None:
        self.ours = Ours(material)
        self.sides: dict[str, Side] = {OURS: self.ours}
        self.ports: dict[str, int] = {}
        self.left_out: dict[str, str] = {}
        """Why each peer that failed has no figures from then on."""
        self._progress = material.subject.progress
        for name in peers:
            with self._excusing(name):
                self.sides[name] = peer(name, material)

    @contextmanager
    def serving(self) -> Iterator[None]:
        with ExitStack() as servers:

            def start(name: str, _: None) -> None:
                self.ports[name], _server = servers.enter_context(running(self.sides[name].program))

            self.turns("Starting the servers", start, [None])
            yield

    def turns(
        self, stage: str, act: Callable[[str, Work], Result], rounds: Sequence[Work], among: Sequence[str] = ()
    ) -> dict[str, list[Result]]:
        """Each side's result in each round. Every other round goes in the opposite order."""
        results: dict[str, list[Result]] = {name: [] for name in self.sides if name in among or not among}
        order = [(name, work) for n, work in enumerate(rounds) for name in list(results)[:: (-1) ** n]]
        self._progress(stage, 0, len(order))
        for done, (name, work) in enumerate(order, 1):
            if name in self.sides:
                time.sleep(SETTLE)
                with self._excusing(name):
                    results[name].append(act(name, work))
            self._progress(stage, done, len(order))
        return {name: result for name, result in results.items() if name in self.sides}

    @contextmanager
    def _excusing(self, name: str) -> Iterator[None]:
        try:
            yield
        except TrimtabError as error:
            if name == OURS:
                raise
            log.warning("%s is left out. %s", name, error)
            self.left_out[name] = str(error)
            self.sides.pop(name, None)
