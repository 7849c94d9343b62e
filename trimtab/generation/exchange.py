"""What passes between a caller and the model's process: an order one way, and events the other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Reason = Literal["stop", "length"]


@dataclass(frozen=True)
class Sampling:
    """What is left as None comes from the model's own generation settings."""

    temperature: float | None = None
    top_p: float | None = None
    seed: int | None = None
    presence_penalty: float = 0
    frequency_penalty: float = 0


@dataclass(frozen=True)
class Feature:
    """A concept of the model's own autoencoder, which is in `file` and reads the output of `layer`."""

    file: Path
    layer: int
    atom: int


@dataclass(frozen=True)
class Topic:
    """A concept as the model can learn it: a phrase, or passages that have it beside `others` that needn't."""

    phrase: str = ""
    passages: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    feature: Feature | None = None


@dataclass(frozen=True)
class Aim:
    topic: Topic
    add: float = 1
    scale: float = 1


@dataclass(frozen=True)
class Order:
    messages: list[dict[str, str]]
    aims: tuple[Aim, ...] = ()
    max_tokens: int | None = None
    stop: tuple[str, ...] = ()
    sampling: Sampling = Sampling()
    compare: bool = False  # write the unsteered answer too


@dataclass(frozen=True)
class Reach:
    """Where an aim acts, and the words that it brings on."""

    layers: list[int]
    words: list[str]


@dataclass(frozen=True)
class Started:
    fingerprint: str
    prompt_tokens: int
    reaches: list[Reach]  # one for each aim


@dataclass(frozen=True)
class Piece:
    text: str
    unsteered: bool = False


@dataclass(frozen=True)
class Finished:
    reason: Reason
    tokens: int


Event = Started | Piece | Finished
"""An order gets `Started`, any number of pieces and `Finished`. An error can take the place of any of them."""
