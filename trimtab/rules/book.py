"""All of a collection's rules at one moment, and which of them a search fires."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from trimtab.arrays import Floats, unit
from trimtab.concepts.catalogue import Catalogue
from trimtab.concepts.steering import Steering
from trimtab.filters import Filter
from trimtab.rules.rule import Rule
from trimtab.rules.senses import keeps_sense
from trimtab.rules.triggers import EXACT, Near, Triggers
from trimtab.rules.wording import SAME_WORDS, Known, Wording, objection

NEAREST = 32  # how many eligible triggers have their words compared with a search's
REINDEX = 128  # how many rules may change before all triggers are indexed together again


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
        self._bulk = Triggers([])  # handed on to books made from this one, so that a change indexes only itself

    def changed(self, put: Iterable[Rule] = (), removed: Iterable[str] = ()) -> "Rulebook":
        book = self.under(self.catalogue, self.paused)
        book.rules = rules = dict(self.rules)
        for id in removed:
            rules.pop(id, None)
        rules.update((rule.id, rule) for rule in put)
        return book

    def under(self, catalogue: Catalogue, paused: bool) -> "Rulebook":
        book = Rulebook(catalogue, self.rules, self.known, paused)
        book._bulk = self._bulk
        return book

    def unpaused(self) -> "Rulebook":
        return self.under(self.catalogue, False) if self.paused else self

    def near(self, x: Floats, canonical: str = "") -> list[Near]:
        """The triggers that a query could be a rewording of, the nearest first."""
        found = [near for part in self._triggers for near in part.near(x, canonical)]
        current = (near for near in found if self.rules.get(near.rule.id) is near.rule)
        return sorted(current, key=lambda near: (-near.similarity, near.rule.id))

    def steering(self, x: Floats, rules: Iterable[Rule]) -> Steering:
        return Steering.total(
            self.catalogue.steering(rule.solution.edits, rule.vectors.get("shift")) * rule.share(x) for rule in rules
        )

    def steered(self, x: Floats, rules: Iterable[Rule], own: Steering | None = None) -> Floats:
        """A query's unit vector under rules and the request's own steering; `x` itself if there is neither."""
        steering = self.steering(x, rules) + (own or Steering())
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
                rank = (similarity == EXACT, rule.intent.priority, similarity)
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
        compared = 0
        for similarity, rule, trigger in self.near(x, search.canonical):
            # Another tenant's rules don't exist for this search, and hard guarantees are never cut off.
            urgent = similarity == EXACT or rule.intent.pin or rule.intent.hide
            if (compared < NEAREST or urgent) and rule.filter <= filter:
                compared += 1
                yield rule, trigger, similarity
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
            nearness = rule.similarity(float(vector @ x))
            reworded = nearness > similarity and not objection(exception, search, nearness, self.known)
            if reworded or exception.canonical == search.canonical:
                return f"it never fires for '{exception.text}'"
        if not rule.share(x):
            return "the search is outside its domain"
        if trigger is None or similarity == EXACT:
            return None
        if rule.intent.scope == "exact":
            return "its scope is the exact query"
        same_sense = trigger is rule.triggers[0] and keeps_sense(rule, x)
        return objection(trigger, search, similarity, self.known, same_sense)

    @cached_property
    def _triggers(self) -> list[Triggers]:
        bulk = self._bulk
        fresh = [rule for rule in self.rules.values() if rule not in bulk.rules and rule.by_query]
        if len(fresh) <= REINDEX and len(bulk.rules) <= len(self.rules) + REINDEX:
            return [bulk, Triggers(fresh)]
        self._bulk = bulk = Triggers(rule for rule in self.rules.values() if rule.by_query)
        return [bulk]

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
        if rule.by_query and rule.similarity(float((rule.vectors["triggers"] @ x).max())) < SAME_WORDS:
            continue
        if rule in book.select(query, x, filter).fired:
            return True
    return False
