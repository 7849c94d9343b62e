"""All of a collection's rules at one moment, and which of them a search fires."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trimtab.arrays import Floats, largest, unit
from trimtab.concepts.catalogue import Catalogue
from trimtab.concepts.steering import Steering
from trimtab.filters import Filter
from trimtab.rules.rule import Rule
from trimtab.rules.senses import keeps_sense
from trimtab.rules.wording import SAME_WORDS, Known, Wording, objection

NEAREST = 32  # how many eligible triggers have their words compared with a search's
_EXACT = 2.0  # the similarity given to the very same query, above any cosine


@dataclass
class Selection:
    fired: list[Rule] = field(default_factory=list)
    """Rules whose pins and hides apply."""
    steering: list[Rule] = field(default_factory=list)
    """Those of them whose edits apply too."""
    missed: dict[str, str] = field(default_factory=dict)
    """Why each rule that came near didn't steer."""

    @cached_property
    def hidden(self) -> set[str]:
        return {id for rule in self.fired for id in rule.intent.hide}

    @cached_property
    def pinned(self) -> list[str]:
        return list(dict.fromkeys(id for rule in self.fired for id in rule.intent.pin if id not in self.hidden))


class Rulebook:
    """Never changed once made, so a search sees rules and concepts that belong together."""

    def __init__(self, catalogue: Catalogue, rules: Mapping[str, Rule], known: Known, paused: bool = False) -> None:
        self.catalogue, self.rules, self.known, self.paused = catalogue, rules, known, paused

    def changed(self, put: Iterable[Rule] = (), removed: Iterable[str] = ()) -> "Rulebook":
        gone = set(removed)
        rules = {id: rule for id, rule in self.rules.items() if id not in gone} | {rule.id: rule for rule in put}
        return Rulebook(self.catalogue, rules, self.known, self.paused)

    def unpaused(self) -> "Rulebook":
        return Rulebook(self.catalogue, self.rules, self.known) if self.paused else self

    def steering(self, rules: Iterable[Rule]) -> Steering:
        return sum((self.catalogue.steering(r.solution.edits, r.vectors.get("shift")) for r in rules), Steering())

    def steered(self, x: Floats, rules: Iterable[Rule], own: Steering | None = None) -> Floats:
        """A query's unit vector under rules and the request's own steering; `x` itself if there is neither."""
        steering = self.steering(rules) + (own or Steering())
        return unit(self.catalogue.frame.steer(x, steering)) if steering else x

    def select(self, query: str, x: Floats, filter: Filter) -> Selection:
        """Concept and global rules all add up. Of rules for queries, only those for the best-matching query
        steer: the very same one if there is one, or else that of highest priority, and then the nearest."""
        selection, search = Selection(), Wording(query)
        if self.paused or not self.rules:
            return selection
        matched: list[tuple[tuple[bool, int, float], str, Rule]] = []
        for rule, trigger, similarity in self._candidates(search, x, filter):
            if reason := self._objection(rule, trigger, search, x, similarity):
                selection.missed.setdefault(rule.id, reason)
            else:
                rank = (similarity == _EXACT, rule.intent.priority, similarity)
                matched.append((rank, trigger.canonical if trigger else "", rule))

        steerers = [entry for entry in matched if entry[2].state == "active" and entry[2].steers]
        best = max((entry for entry in steerers if entry[2].by_query), key=lambda e: (e[0], e[1]), default=None)
        steering = {rule.id for _, trigger, rule in steerers if not rule.by_query or (best and trigger == best[1])}
        for rule in sorted({rule for *_, rule in matched}, key=lambda r: (-r.intent.priority, r.record.created_at)):
            selection.missed.pop(rule.id, None)
            if rule.id in steering:
                selection.steering.append(rule)
            elif rule.solution.suspended:
                selection.missed[rule.id] = f"it is suspended: {rule.solution.suspended}"
            elif best and rule.steers:
                selection.missed[rule.id] = f"rule {best[2].id} matches the search better"
            if rule.id in steering or rule.intent.pin or rule.intent.hide:
                selection.fired.append(rule)
        return selection

    def _candidates(self, search: Wording, x: Floats, filter: Filter) -> Iterator[tuple[Rule, Wording | None, float]]:
        triggers, matrix, backgrounds, by_text = self._triggers
        if triggers:
            similarities = (matrix @ x - backgrounds) / (1 - backgrounds)
            similarities[by_text.get(search.canonical, [])] = _EXACT
            near = np.flatnonzero(similarities >= SAME_WORDS)
            compared = 0
            for i in near[largest(similarities[near], len(near))]:
                rule, trigger = triggers[i]
                # Another tenant's rules don't exist for this search, and hard guarantees are never cut off.
                urgent = similarities[i] == _EXACT or rule.intent.pin or rule.intent.hide
                if rule.filter <= filter and (compared < NEAREST or urgent):
                    compared += 1
                    yield rule, trigger, float(similarities[i])
        always, by_concept = self._standing
        active = self.catalogue.frame.activations(x).nonzero()[0].tolist() if by_concept else []
        for rule in [*always, *(rule for j in active for rule in by_concept.get(j, []))]:
            if rule.filter <= filter:
                yield rule, None, 0.0

    def _objection(
        self, rule: Rule, trigger: Wording | None, search: Wording, x: Floats, similarity: float
    ) -> str | None:
        if rule.state in ("paused", "expired"):
            return f"it is {rule.state}"
        for exception, vector in zip(rule.exceptions, rule.vectors.get("never", []), strict=True):
            nearness = float(rule.similarity(vector @ x))
            reworded = nearness > similarity and not objection(exception, search, nearness, self.known)
            if reworded or exception.canonical == search.canonical:
                return f"it never fires for '{exception.text}'"
        if trigger is None or similarity == _EXACT:
            return None
        if rule.intent.scope == "exact":
            return "its scope is the exact query"
        same_sense = trigger is rule.triggers[0] and keeps_sense(rule, x)
        return objection(trigger, search, similarity, self.known, same_sense)

    @cached_property
    def _triggers(self) -> tuple[list[tuple[Rule, Wording]], Floats, Floats, dict[str, list[int]]]:
        """Each trigger with its rule, their vectors and backgrounds, and their rows by canonical text."""
        rules = [rule for rule in self.rules.values() if rule.by_query]
        triggers = [(rule, trigger) for rule in rules for trigger in rule.triggers]
        by_text: dict[str, list[int]] = {}
        for i, (_, trigger) in enumerate(triggers):
            by_text.setdefault(trigger.canonical, []).append(i)
        matrix = np.concatenate([self.catalogue.frame.atoms[:0], *(rule.vectors["triggers"] for rule in rules)])
        return (
            triggers,
            matrix,
            np.array([rule.record.background for rule, _ in triggers], np.float32),
            by_text,
        )

    @cached_property
    def _standing(self) -> tuple[list[Rule], dict[int, list[Rule]]]:
        """The global rules, and the concept rules by their concept's position."""
        by_concept: dict[int, list[Rule]] = {}
        for rule in self.rules.values():
            if rule.intent.concept:
                by_concept.setdefault(self.catalogue.position(rule.intent.concept), []).append(rule)
        return [rule for rule in self.rules.values() if rule.intent.scope == "global"], by_concept


def fires(books: Iterable[Rulebook], id: str, query: str, x: Floats, filter: Filter) -> bool:
    """Whether a rule fires on a search in any of the books. It is quick to say no for a distant query."""
    for book in books:
        if (rule := book.rules.get(id)) is None:
            continue
        if rule.by_query and rule.similarity(rule.vectors["triggers"] @ x).max() < SAME_WORDS:
            continue
        if rule in book.select(query, x, filter).fired:
            return True
    return False
