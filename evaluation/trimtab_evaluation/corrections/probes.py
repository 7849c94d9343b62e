"""Templates of queries that test where a rule fires."""

import tomllib
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from trimtab.errors import InvalidInput
from trimtab.inputs import Input, validated
from trimtab_indexer.reading import read_text

BUNDLED = Path(__file__).with_suffix(".toml")
GAP = "{}"


def _has_gap(template: str) -> str:
    if GAP not in template:
        raise ValueError(f"needs a {GAP} to be filled")
    return template


Template = Annotated[str, AfterValidator(_has_gap)]
Fillings = Annotated[list[str], Field(min_length=2)]


class Probes(Input):
    sentences: list[Template] = []  # for one-word queries
    chat: list[Template] = []  # for questions
    codes: dict[Template, Fillings] = {}
    opposites: dict[Template, Fillings] = {}


def read_probes(path: Path) -> Probes:
    text = read_text(path)
    try:
        return validated(Probes, tomllib.loads(text))
    except (tomllib.TOMLDecodeError, InvalidInput) as error:
        raise InvalidInput(f"{path} is not a TOML file of probes: {error}") from None
