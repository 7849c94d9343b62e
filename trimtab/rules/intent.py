"""What an operator asks of a rule."""

from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, Field, field_validator, model_serializer, model_validator

from trimtab.concepts.catalogue import Steer
from trimtab.inputs import Input, Name, Query

MAX_CONCEPTS = 8
MAX_TARGETS = 100

Component = Annotated[float, Field(ge=-4, le=4)]
Scope = Literal["similar", "exact", "concept", "global"]
Method = Literal["concepts", "paper"]


class Target(Input):
    """A document by `id`, a free `text`, or both: the passage of that document that is meant."""

    id: Name | None = None
    text: Query | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_id(cls, value: Any) -> Any:
        return {"id": value} if isinstance(value, str | int) else value

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.id is None and self.text is None:
            raise ValueError("give a document's 'id' or a 'text'")
        return self

    @model_serializer
    def _compact(self) -> str | dict[str, str]:
        if self.text is None:
            return str(self.id)
        return {"text": self.text} if self.id is None else {"id": self.id, "text": self.text}

    def __str__(self) -> str:
        return f"'{self.id}'" if self.id is not None else f"the text {str(self.text)[:30]!r}"


class Domain(Input):
    """The queries whose unit vector scores over `least` along `direction`. A move grows to its whole at `full`."""

    direction: list[Component]
    least: Component
    full: Component

    def share(self, score: float) -> float:
        return (
            0 if score <= self.least else 1 if score >= self.full else (score - self.least) / (self.full - self.least)
        )


class Intent(Input):
    query: Query | None = None
    prefer: list[Target] = Field([], max_length=MAX_TARGETS)
    avoid: list[Target] = Field([], max_length=MAX_TARGETS)
    within: int | None = Field(
        5,
        ge=1,
        le=100,
        description="The top that the preferred must be in and the avoided out of. Null: order only.",
    )
    pin: list[Name] = Field([], max_length=MAX_TARGETS, description="Documents that always come first.")
    hide: list[Name] = Field([], max_length=MAX_TARGETS, description="Documents that never come.")
    edits: list[Steer] = Field([], max_length=MAX_CONCEPTS, description="In place of prefer and avoid.")
    shift: list[Component] | None = Field(None, description="An unnamed move to add to `edits`, as mined rules have.")
    method: Method = "concepts"
    strength: float | None = Field(None, ge=0.01, le=32, description="Overrides the step, or the paper's λ.")

    scope: Scope = "similar"
    concept: str | None = Field(None, description="What fires a rule of scope 'concept'.")
    domain: Domain | None = Field(None, description="The only queries that it fires for, as mined rules have.")
    filter: dict[str, Any] | None = None
    also_fire_for: list[Query] = Field([], max_length=MAX_TARGETS)
    never_fire_for: list[Query] = Field([], max_length=MAX_TARGETS)

    paused: bool = False
    expires_at: AwareDatetime | None = None
    priority: int = Field(0, ge=-1000, le=1000)
    note: str = Field("", max_length=10_000)
    author: str = Field("", max_length=200)

    @field_validator("pin", "hide", "also_fire_for", "never_fire_for")
    @classmethod
    def _once_each(cls, items: list[Any]) -> list[Any]:
        return list(dict.fromkeys(items))

    @property
    def direct(self) -> bool:
        """Whether its move is written out, and not solved from passages."""
        return bool(self.edits or self.shift)

    def contradiction(self) -> str | None:
        """Why no rule could follow this intent, whatever the collection holds."""
        wanted = {t.id or t.text for t in self.prefer} | set(self.pin)
        unwanted = {t.id or t.text for t in self.avoid} | set(self.hide)
        preferred_documents = len({t.id for t in self.prefer if t.id} | set(self.pin))
        if both := wanted & unwanted:
            return f"'{str(both.pop())[:60]}' is both wanted (prefer or pin) and unwanted (avoid or hide)."
        if self.prefer and self.within and preferred_documents > self.within:
            return f"{preferred_documents} documents can't all be in the top {self.within}. Raise 'within'."
        return None

    def omission(self) -> str | None:
        """What is missing from this intent, or out of place in it."""
        solved = bool(self.prefer or self.avoid)
        if not (solved or self.direct or self.pin or self.hide):
            return "Say what the rule should do: give 'prefer', 'avoid', 'pin', 'hide' or 'edits'."
        if solved and self.direct:
            return "Give either 'edits', or 'prefer' and 'avoid' to solve them from, but not both."
        if solved and self.domain:
            return "'domain' weakens a move, so it can't go with 'prefer' and 'avoid', which must be met."
        if self.concept and self.scope != "concept":
            return "'concept' says when a rule of scope 'concept' fires. Set that scope, or leave it out."
        if not self.query and (solved or not (self.scope == "global" or self.concept)):
            return "Give the 'query' that the rule is for."
        return None


class Correction(Intent):
    """An intent as it is submitted."""

    search_id: str | None = Field(None, description="Take the query and the filter from this recent search.")
    dry_run: bool = False
