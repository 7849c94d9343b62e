"""The concepts to steer toward, each with a few instructions that have nothing to do with it."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

BUNDLED = tomllib.loads(files(__package__).joinpath("cases.toml").read_text(encoding="utf-8"))


class Case(NamedTuple):
    concept: str
    instruction: str


def paired(concepts: Sequence[str], instructions: Sequence[str], each: int) -> list[Case]:
    """The instructions are dealt round, `each` to a concept."""
    each = min(each, len(instructions))
    return [
        Case(concept, instructions[(i * each + j) % len(instructions)])
        for i, concept in enumerate(concepts)
        for j in range(each)
    ]


def calibration_cases(scored: Sequence[str]) -> list[Case]:
    taken = {concept.casefold() for concept in scored}
    concepts = [concept for concept in BUNDLED["calibration"]["concepts"] if concept.casefold() not in taken]
    return paired(concepts, BUNDLED["calibration"]["instructions"], 2)
