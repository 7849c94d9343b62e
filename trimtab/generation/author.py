"""From an order to its events. Imports torch: for a worker."""

import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

from trimtab.errors import InvalidInput
from trimtab.generation.calibration import calibrated
from trimtab.generation.compass import Compass
from trimtab.generation.exchange import Event, Finished, Order, Piece, Reach, Started
from trimtab.generation.model import LanguageModel
from trimtab.generation.settings import ChatSettings
from trimtab.generation.steerer import Steerer
from trimtab.generation.writing import Draft, Writing


class Author:
    def __init__(self, settings: ChatSettings, device: str, cache: Path) -> None:
        self.model, self._settings, self._cache = LanguageModel(settings, device), settings, cache

    @cached_property
    def compass(self) -> Compass:
        return Compass(self.model, calibrated(self.model, self._cache))

    def accept(self, order: Order) -> Iterator[Event | None]:
        """Check an order now. The work is done as the events are asked for, and None is a step that gave none."""
        prompt, context = self.model.prompt(order.messages), self.model.context
        if not prompt:
            raise InvalidInput("The messages hold no text for the model to continue.", "messages")
        if len(prompt) + (order.max_tokens or 1) > context:
            raise InvalidInput(
                f"This model's maximum context length is {context} tokens, and the messages have {len(prompt)}"
                + (f" with {order.max_tokens} more asked for" if order.max_tokens else "")
                + ". Shorten them, or ask for fewer tokens.",
                "messages" if len(prompt) >= context else "max_tokens",
            )
        limit = order.max_tokens or min(self._settings.max_tokens, context - len(prompt))
        seed = secrets.randbits(63) if order.sampling.seed is None else order.sampling.seed
        return self._write(order, Draft(prompt, limit, replace(order.sampling, seed=seed), stop=order.stop))

    def _write(self, order: Order, plain: Draft) -> Iterator[Event | None]:
        aims, reaches = [], []
        for aim in order.aims:
            reaches.append(Reach([], []))
            if aim.add or aim.scale != 1:
                aims.append((aim, bearing := self.compass.bearing(aim.topic)))
                words = bearing.words if aim.add else []
                reaches[-1] = Reach(sorted({bearing.theme_layer, *[bearing.word_layer] * bool(words)}), words)
                yield None
        yield Started(self.model.fingerprint, len(plain.prompt), reaches)
        drafts = [replace(plain, steerer=Steerer(aims) if aims else None), *[plain] * order.compare]
        writings = [Writing(self.model, [draft]) for draft in drafts]
        for steps in zip_longest(*writings, fillvalue=[""]):
            for unsteered, (text,) in enumerate(steps):
                yield Piece(text, bool(unsteered)) if text else None
        answer = writings[0].answers[0]
        yield Finished(answer.reason or "stop", len(answer.tokens))
