"""The way toward one concept in a model's residual stream."""

from dataclasses import dataclass

from trimtab.arrays import Floats
from trimtab.concepts.frame import Frame


@dataclass(frozen=True)
class Link:
    """One token of a word that names the concept."""

    token: int
    text: str
    weight: float  # its share of a push, which it has unless it follows
    follows: bool  # it comes straight after the link before


@dataclass(frozen=True, eq=False)
class Bearing:
    """Two parts: a theme, which colours the whole answer, and levers, which bring on the concept's own words."""

    theme_layer: int
    frame: Frame
    atom: int  # the theme, among the frame's concepts
    theme_size: float  # how far `add: 1` moves along it
    word_layer: int
    words: list[str]
    links: list[Link]
    levers: Floats  # (links, d)  unit directions
    push_size: float
