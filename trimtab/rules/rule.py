"""A rule as it is stored and as it is shown."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Catalogue, Edit, Phrase
from trimtab.filters import Filter, parse_filter
from trimtab.rules.intent import Intent, Target
from trimtab.rules.wording import Wording, canonical

State = Literal["active", "paused", "expired", "suspended"]


class Solution(BaseModel, frozen=True):
    edits: list[Edit] = []
    unnamed: float = 0
    strength: float | None = None
    suspended: str | None = None
    incomplete: bool = False  # some of its targets are gone, and any new document could bring one back
    # The documents at the top when the rule was last checked, and the lowest of their scores. A change to the
    # collection can't matter to the rule unless it touches one of them or scores above that.
    top: list[str] = []
    floor: float = -1


class Record(BaseModel, frozen=True):
    id: str
    intent: Intent  # each target with the text of its passage
    solution: Solution = Solution()
    background: float  # the model's cosine between unrelated queries, which gates are measured from
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, eq=False)
class Rule:
    record: Record
    vectors: dict[str, Floats] = field(repr=False)
    """Rows for `triggers`, `never`, `prefer`, `avoid` and `senses`; the unnamed `shift`; the steered query, `probe`;
    and the direction of its `domain`."""

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def intent(self) -> Intent:
        return self.record.intent

    @property
    def solution(self) -> Solution:
        return self.record.solution

    @property
    def by_query(self) -> bool:
        return self.intent.scope in ("similar", "exact")

    @property
    def solved(self) -> bool:
        """Whether its edits come from preferred and avoided passages."""
        return bool(self.intent.prefer or self.intent.avoid)

    @property
    def steers(self) -> bool:
        """Whether it does more than pin and hide."""
        return self.solved or self.intent.direct

    @cached_property
    def filter(self) -> Filter:
        return parse_filter(self.intent.filter)

    @cached_property
    def query(self) -> str:
        return canonical(self.intent.query or "")

    @cached_property
    def triggers(self) -> list[Wording]:
        return [Wording(query) for query in trigger_texts(self.intent)]

    @cached_property
    def exceptions(self) -> list[Wording]:
        return [Wording(query) for query in self.intent.never_fire_for]

    @property
    def state(self) -> State:
        if self.intent.paused:
            return "paused"
        if self.intent.expires_at and self.intent.expires_at <= datetime.now(UTC):
            return "expired"
        return "suspended" if self.solution.suspended else "active"

    @property
    def concepts(self) -> set[str]:
        return {edit.concept for edit in self.solution.edits} | (
            {self.intent.concept} if self.intent.concept else set()
        )

    def similarity(self, cosine: float) -> float:
        """A cosine between queries on a scale where unrelated ones score 0, whatever the model."""
        return (cosine - self.record.background) / (1 - self.record.background)

    def share(self, x: Floats) -> float:
        """How much of its move a query gets."""
        return self.intent.domain.share(float(self.vectors["domain"] @ x)) if self.intent.domain else 1

    def with_solution(self, solution: Solution, **vectors: Floats) -> "Rule":
        return Rule(self.record.model_copy(update={"solution": solution}), {**self.vectors, **vectors})

    def with_intent(self, **changes: object) -> "Rule":
        return Rule(self.record.model_copy(update={"intent": self.intent.model_copy(update=changes)}), self.vectors)


def trigger_texts(intent: Intent) -> list[str]:
    return ([intent.query] if intent.query else []) + intent.also_fire_for


class RuleInfo(Intent):
    id: str
    state: State
    reason: str | None = Field(description="Why it is suspended.")
    unnamed: float = Field(description="The share of its move that no concept names, from 0 to 1.")
    solved_strength: float | None = Field(description="The strength in use, whether given or picked.")
    passages: dict[str, str] = Field(description="The text that it follows in each of its documents.")
    firings: int
    created_at: datetime
    updated_at: datetime


def show(rule: Rule, catalogue: Catalogue, firings: int) -> RuleInfo:
    intent, solution = rule.intent, rule.solution
    edits = [*catalogue.labelled(solution.edits), *(e for e in intent.edits if isinstance(e, Phrase))]
    shown = {
        side: [Target(id=target.id) if target.id else target for target in targets]
        for side, targets in (("prefer", intent.prefer), ("avoid", intent.avoid))
    }
    fields: dict[str, Any] = {**dict(intent), **shown, "edits": edits, "shift": None, "domain": None}
    return RuleInfo.model_construct(
        **fields,
        id=rule.id,
        state=rule.state,
        reason=solution.suspended,
        unnamed=solution.unnamed,
        solved_strength=solution.strength,
        passages={t.id: t.text for t in intent.prefer + intent.avoid if t.id and t.text},
        firings=firings,
        created_at=rule.record.created_at,
        updated_at=rule.record.updated_at,
    )
