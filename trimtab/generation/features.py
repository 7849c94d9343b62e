"""A language model's own concepts: the features of an autoencoder on its residual stream."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from sqlalchemy import select

from trimtab.arrays import Floats, largest
from trimtab.concepts.catalogue import Concept, Dictionary, concept_id, locate
from trimtab.concepts.curation import ConceptInfo, Example
from trimtab.errors import NotFound
from trimtab.generation.exchange import Feature, Topic
from trimtab.store.schema import chat_dictionaries as table
from trimtab.workspace import Trimtab

PREFIX = "m"  # of ids. Those of a collection start with "c"
OTHERS = 32


class _Description(BaseModel):
    layer: int
    encoder: str  # of the labels' vectors
    concepts: list[Concept]
    snippets: list[tuple[str, str]]  # a document's id, and a few words of it
    examples: list[list[tuple[int, float]]]  # for each concept, snippets and their activations


@dataclass(frozen=True)
class _Loaded:
    id: str
    description: _Description
    meanings: Floats  # (concepts, d)


class Features:
    """Kept in the database under the model's name, so that backups and replicas have them."""

    def __init__(self, trimtab: Trimtab, model: str) -> None:
        self._trimtab, self._model = trimtab, model
        self._loaded: _Loaded | None = None

    def find(self, query: str = "", offset: int = 0, limit: int = 50) -> tuple[list[Concept], int]:
        """A page of concepts, and their number, in the order that a collection gives its own."""
        if not (loaded := self._current()):
            return [], 0
        concepts, words = loaded.description.concepts, query.strip().casefold()
        order = np.array([concept.share for concept in concepts])
        if words:
            meaning = loaded.meanings @ self._trimtab.encoder(loaded.description.encoder).queries([query])[0]
            order = meaning + [2 * (words in c.label.casefold() or words == c.id) for c in concepts]
        return [concepts[j] for j in largest(order, offset + limit)[offset:]], len(concepts)

    def get(self, id: str) -> ConceptInfo:
        """A concept with the snippets that activated it most when it was named."""
        return self._info(self._holding(id).description, id)

    def topic(self, id: str) -> tuple[Topic, str]:
        """What the model needs to steer by a concept, and its label."""
        loaded = self._holding(id)
        info, snippets = self._info(loaded.description, id), loaded.description.snippets
        others = tuple(text for _, text in snippets[:: len(snippets) // OTHERS + 1])
        feature = Feature(self._file(loaded.id), loaded.description.layer, locate(id)[1])
        return Topic("", tuple(example.text for example in info.examples), others, feature), info.label

    def install(
        self,
        dictionary: Dictionary,
        layer: int,
        snippets: Sequence[tuple[str, str]],
        examples: Sequence[Sequence[tuple[int, float]]],
        meanings: Floats,
    ) -> None:
        """Switch to a new dictionary, with new ids. `meanings` are its labels' vectors by the default encoder."""
        id = f"{PREFIX}{secrets.token_hex(3)}"
        named = enumerate(zip(dictionary.labels, dictionary.shares, strict=True))
        kept = {old: new for new, old in enumerate(sorted({snippet for some in examples for snippet, _ in some}))}
        description = _Description(
            layer=layer,
            encoder=self._trimtab.settings.model,
            concepts=[Concept(id=concept_id(id, atom), label=label, share=share) for atom, (label, share) in named],
            snippets=[snippets[old] for old in kept],
            examples=[[(kept[snippet], activation) for snippet, activation in some] for some in examples],
        )
        blobs = {"sae": dictionary.sae.to_bytes(), "meanings": meanings.astype("<f2").tobytes()}
        with self._trimtab.store.connect(write=True) as db:
            db.execute(table.delete().filter_by(model=self._model))
            db.execute(table.insert().values(model=self._model, id=id, description=description.model_dump(), **blobs))

    def _current(self) -> _Loaded | None:
        with self._trimtab.store.connect() as db:
            id, loaded = db.scalar(select(table.c.id).filter_by(model=self._model)), self._loaded
            if id and not (loaded and loaded.id == id):
                row = db.execute(select(table.c.description, table.c.meanings).filter_by(model=self._model)).one()
                description = _Description(**row.description)
                meanings = np.frombuffer(row.meanings, "<f2").astype(np.float32).reshape(len(description.concepts), -1)
                loaded = self._loaded = _Loaded(id, description, meanings)
        return loaded if id else None

    def _holding(self, id: str) -> _Loaded:
        loaded = self._current()
        if loaded and any(concept.id == id for concept in loaded.description.concepts):
            return loaded
        raise self._missing(id)

    def _file(self, id: str) -> Path:
        """A copy of the autoencoder for the model's process, which has no database."""
        file = self._trimtab.store.folder / "chat" / f"{id}.safetensors"
        if not file.exists():
            with self._trimtab.store.connect() as db:
                if not (sae := db.scalar(select(table.c.sae).filter_by(id=id))):
                    raise self._missing(id)
                current = set(db.scalars(select(table.c.id)))
            file.parent.mkdir(exist_ok=True)
            for old in file.parent.glob("*.safetensors"):
                if old.stem not in current:
                    old.unlink(missing_ok=True)
            (draft := file.with_suffix(f".{secrets.token_hex(4)}")).write_bytes(sae)
            draft.replace(file)
        return file

    def _missing(self, id: str) -> NotFound:
        return NotFound(
            f"{self._model} has no concept '{id[:100]}'. 'trimtab chat learn' gives it concepts, with new ids each "
            "time. List them for today's ids.",
            "concept",
        )

    @staticmethod
    def _info(description: _Description, id: str) -> ConceptInfo:
        atom, snippets = locate(id)[1], description.snippets
        examples = [
            Example(id=snippets[n][0], title="", text=snippets[n][1], activation=activation)
            for n, activation in description.examples[atom]
        ]
        return ConceptInfo(**dict(description.concepts[atom]), examples=examples)
