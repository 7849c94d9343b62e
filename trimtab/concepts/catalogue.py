"""A collection's concepts under their ids and labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

from pydantic import BaseModel, Discriminator, Field, Tag, model_validator

from trimtab.arrays import Floats, largest
from trimtab.concepts.frame import Frame
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering
from trimtab.errors import InvalidInput
from trimtab.inputs import Input, Query

Amount = Annotated[float, Field(ge=-100, le=100)]


class Concept(BaseModel, frozen=True):
    id: str
    label: str
    share: float = Field(description="The share of passages in which it was active when it was learned.")
    renamed: bool = False


@dataclass(frozen=True)
class Dictionary:
    """An autoencoder with a label for each concept, and the share of passages that activate it."""

    sae: Sae
    labels: Sequence[str]
    shares: Sequence[float]


class Edit(Input):
    """Scale a concept that the query has, or add one whether it has it or not."""

    concept: str
    label: str = Field("", description="Given in answers and ignored in requests.")
    scale: float = Field(1, ge=0, le=1000)
    add: Amount = 0

    @model_validator(mode="after")
    def _says_how(self) -> Self:
        if not {"scale", "add"} & self.model_fields_set:
            raise ValueError("give the concept a 'scale' or an 'add'")
        return self


class Phrase(Input):
    """Steer toward a phrase, or away from it with a negative `add`."""

    text: Query
    add: Amount


def _kind(item: Any) -> str:
    return "phrase" if isinstance(item, Phrase) or (isinstance(item, dict) and "text" in item) else "edit"


# Telling the two apart first keeps errors to the one that was meant.
Steer = Annotated[Annotated[Edit, Tag("edit")] | Annotated[Phrase, Tag("phrase")], Discriminator(_kind)]


def concept_id(dictionary: str, atom: int) -> str:
    return f"{dictionary}-{atom}"


def locate(concept: str) -> tuple[str, int]:
    """The dictionary and atom of an id made by `concept_id`."""
    dictionary, atom = concept.split("-")
    return dictionary, int(atom)


class Catalogue:
    """The current dictionary's concepts, then those kept from earlier ones, in the frame's order."""

    def __init__(self, current: str, saes: Mapping[str, Sae], concepts: Iterable[Concept]) -> None:
        self.dictionary, self.saes = current, saes
        self.concepts = sorted(concepts, key=lambda c: (locate(c.id)[0] != current, locate(c.id)))
        self._positions = {concept.id: j for j, concept in enumerate(self.concepts)}
        kept: dict[str, list[int]] = {}
        for concept in self.concepts[len(saes[current]) :]:
            dictionary, atom = locate(concept.id)
            kept.setdefault(dictionary, []).append(atom)
        self.frame = Frame(saes[current], [(saes[name], atoms) for name, atoms in kept.items()])

    @classmethod
    def empty(cls, dimensions: int) -> Self:
        return cls("", {"": Sae.empty(dimensions)}, [])

    def __contains__(self, concept: str) -> bool:
        return concept in self._positions

    def position(self, concept: str) -> int:
        if concept not in self._positions:
            raise InvalidInput(
                f"There is no concept '{concept}' in this collection. Ids from before concepts were last "
                "learned are retired unless a rule or a rename kept them. List the concepts for today's ids.",
                "concept",
            )
        return self._positions[concept]

    def get(self, concept: str) -> Concept:
        return self.concepts[self.position(concept)]

    def steering(self, edits: Sequence[Edit], shift: Floats | None = None) -> Steering:
        placed = ((self.position(edit.concept), edit) for edit in edits)
        return Steering.total([Steering(shift=shift), *(Steering({j: e.scale}, {j: e.add}) for j, e in placed)])

    def edits(self, steering: Steering) -> list[Edit]:
        """The named part of a steering, the largest additions first."""
        touched = sorted({*steering.scale, *steering.add}, key=lambda j: (-abs(steering.add.get(j, 0)), j))
        return [
            Edit(
                concept=self.concepts[j].id,
                label=self.concepts[j].label,
                scale=steering.scale.get(j, 1),
                add=steering.add.get(j, 0),
            )
            for j in touched
        ]

    def labelled(self, edits: Sequence[Edit]) -> list[Edit]:
        """Stored edits, under their concepts' present labels."""
        return [edit.model_copy(update={"label": self.get(edit.concept).label}) for edit in edits]

    def strongest(self, weights: Floats, n: int | None = None) -> list[tuple[Concept, float]]:
        """The concepts with a weight other than zero, the largest in size first."""
        present = weights.nonzero()[0]
        order = present[largest(abs(weights[present]), n or len(present))]
        return [(self.concepts[j], weight) for j, weight in zip(order.tolist(), weights[order].tolist(), strict=True)]
