"""Documents, as users give them, and passages, as they are embedded."""

import hashlib
import json
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from trimtab.arrays import Floats
from trimtab.inputs import Input, Name

MAX_TEXT_CHARACTERS = 10_000_000
MAX_METADATA_DEPTH = 32
MAX_METADATA_BYTES = 1_000_000


class Document(Input):
    id: Name
    text: str = Field("", max_length=MAX_TEXT_CHARACTERS)
    title: str = Field("", max_length=10_000)
    metadata: dict[str, JsonValue] = {}
    vector: list[float] | None = Field(
        None, exclude=True, description="The same model's vector for the whole document, as one passage."
    )

    @field_validator("text", "title", "metadata", mode="before")
    @classmethod
    def _null_is_empty(cls, value: Any, info: ValidationInfo) -> Any:
        return ({} if info.field_name == "metadata" else "") if value is None else value

    @field_validator("metadata")
    @classmethod
    def _storable(cls, metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
        level: list[Any] = [metadata]
        for _ in range(MAX_METADATA_DEPTH):
            level = [v for x in level if isinstance(x, dict | list) for v in (x.values() if isinstance(x, dict) else x)]
        if any(isinstance(x, dict | list) for x in level):
            raise ValueError(f"may be nested {MAX_METADATA_DEPTH} levels deep at most")
        # The encoding also refuses NaN and broken Unicode, which no answer could carry.
        if len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
            raise ValueError(f"may be {MAX_METADATA_BYTES:,} bytes of JSON at most")
        return metadata

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not self.text.strip() and not self.title.strip():
            raise ValueError(f"document '{self.id}' is blank: give it a text or a title")
        return self

    def digest(self) -> str:
        """A hash of all that its passages depend on."""
        content = json.dumps([self.title, self.text]).encode() + np.array(self.vector or []).tobytes()
        return hashlib.sha256(content).hexdigest()[:32]


class Passage(NamedTuple):
    """The slice `text[start:end]` of a document, and the vector of its title and that slice."""

    start: int
    end: int
    vector: Floats
