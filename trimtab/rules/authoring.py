"""What an operator does with a collection's rules."""

from collections.abc import Callable, Mapping
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from trimtab.concepts.catalogue import Catalogue
from trimtab.errors import Conflict, InvalidInput, NotFound, Unsatisfiable
from trimtab.filters import NO_FILTER, Filter
from trimtab.inputs import Input, validated
from trimtab.progress import Progress, silent
from trimtab.rules.book import Rulebook
from trimtab.rules.drafting import draft, merge, refined_by, require_placed
from trimtab.rules.fitting import fit, refit
from trimtab.rules.intent import Correction, Intent
from trimtab.rules.report import Report, report
from trimtab.rules.review import affected, recheck
from trimtab.rules.rule import Rule, RuleInfo, Solution, State, show
from trimtab.store import rules as stored
from trimtab.store.database import Transaction
from trimtab.traffic import Traffic
from trimtab.view import View

# Fields that say when a rule fires or describe it. Changing them leaves its edits as they are.
_INCIDENTAL = {"also_fire_for", "never_fire_for", "paused", "expires_at", "priority", "note", "author"}

# A global rule bears on every other one, which takes minutes with thousands: too long for a preview.
MAX_TRIED = 50

Order = Literal["oldest", "newest", "firings"]


class Saved(RuleInfo):
    report: Report
    refined: bool
    """Whether it changed a rule that was there already."""


class Exported(Intent):
    id: Annotated[str, Field(pattern=r"^(r[0-9a-f]{10}|mined-c[0-9a-f]+-[0-9]+)$")] | None = None

    def intent(self) -> Intent:
        return Intent.model_construct(**{name: getattr(self, name) for name in Intent.model_fields})


class RuleFile(Input):
    """Intent alone, in a stable order: what belongs in version control."""

    rules: list[Exported]


class Imported(BaseModel):
    created: int = 0
    changed: int = 0
    unchanged: int = 0
    suspended: list[str] = []


class Rules:
    """Each change is solved and stored while holding the store's write lock, so it sees all earlier ones."""

    def __init__(self, view: View, traffic: Traffic) -> None:
        self._view, self._traffic = view, traffic

    def get(self, id: str, confined: Filter = NO_FILTER) -> RuleInfo:
        book = self._view.catch_up()
        return show(_find(book, id, confined), book.catalogue, self._traffic.firings()[id])

    def find(
        self,
        words: str = "",
        state: State | None = None,
        offset: int = 0,
        limit: int | None = None,
        confined: Filter = NO_FILTER,
        order: Order = "oldest",
    ) -> tuple[list[RuleInfo], int]:
        """A page of the rules whose id, query, note, author or firing concept has `words`, and their number."""
        book, firings, words = self._view.catch_up(), self._traffic.firings(), words.strip().casefold()
        found = [
            rule
            for rule in book.rules.values()
            if (not state or state == rule.state)
            and (not confined or confined <= rule.filter)
            and (not words or words in _searchable(rule, None if confined else book.catalogue))
        ]
        found.sort(key=lambda rule: rule.record.created_at, reverse=order != "oldest")
        if order == "firings":
            found.sort(key=lambda rule: -firings.get(rule.id, 0))
        return [show(rule, book.catalogue, firings[rule.id]) for rule in found[offset:][:limit]], len(found)

    def add(self, correction: Correction, narrow: Callable[[Any], Any] = lambda filter: filter) -> Saved:
        """Make a rule, or refine the one for the same query and filter. `narrow` has the last word on the filter."""
        given = {name: getattr(correction, name) for name in correction.model_fields_set & {*Intent.model_fields}}
        if correction.search_id:
            search = self._traffic.find(correction.search_id)
            given = {"query": search.query, "filter": search.filter} | given
        intent = Intent.model_construct(**{**given, "filter": narrow(given.get("filter"))})

        def change(book: Rulebook) -> tuple[Intent, Rule | None]:
            if reason := intent.omission():
                raise InvalidInput(reason)
            old = refined_by(book, intent)
            return (merge(old, intent) if old else intent), old

        return self._save(change, intent.author, correction.dry_run)

    def update(self, id: str, changes: Mapping[str, Any], *, dry_run: bool = False) -> Saved:
        """Replace the given fields of a rule's intent."""

        def change(book: Rulebook) -> tuple[Intent, Rule | None]:
            old = _find(book, id)
            unaimed = {"concept": None} if changes.get("scope", "concept") != "concept" else {}
            return validated(Intent, {**dict(old.intent), **unaimed, **changes}), old

        return self._save(change, str(changes.get("author", "")), dry_run)

    def delete(self, id: str, author: str = "") -> None:
        with self._view.store.write(self._view.collection) as tx:
            book = self._view.catch_up()
            self._remove(tx, book, _find(book, id), "deleted", author)

    def pause_all(self, paused: bool, author: str = "") -> None:
        """Stop every rule from firing, or let them fire again. Each keeps its own state."""
        with self._view.store.write(self._view.collection) as tx:
            if tx.state().rules_paused != paused:
                tx.update(rules_paused=paused)
                tx.change.settings = True
                stored.log(tx, "paused all" if paused else "resumed all", None, author)

    def history(self, rule: str | None = None, before: int | None = None, limit: int = 100) -> list[stored.Event]:
        with self._view.store.read(self._view.collection) as tx:
            return stored.history(tx, rule=rule, before=before, limit=limit)

    def undo(self, event: int, author: str = "") -> stored.Event:
        """Put a rule back as it was before an event of the audit log, and return the undo's own event."""
        with self._view.store.write(self._view.collection) as tx:
            book = self._view.catch_up()
            past = next((e for e in stored.history(tx, before=event + 1, limit=1) if e.id == event), None)
            if past is None:
                raise NotFound(f"The audit log has no event {event}.", "event")
            if past.rule is None or not (past.before or past.after):
                raise InvalidInput(f"Event {event} ({past.action}) didn't change a rule's intent.", "event")
            old = book.rules.get(past.rule)
            if _gist(old.intent if old else None) != _gist(past.after):
                raise Conflict(f"Rule {past.rule} has changed since event {event}. Undo the later changes first.")
            if past.before:
                rule = self._solved(book, past.before, old, past.rule, or_suspend=True)
                self._store(tx, book, rule, "undone", author)
            elif old:
                self._remove(tx, book, old, "undone", author)
            return stored.history(tx, limit=1)[0]

    def export(self) -> RuleFile:
        rules = sorted(self._view.catch_up().rules.values(), key=lambda rule: (rule.query, rule.id))
        return RuleFile(rules=[Exported.model_construct(**dict(rule.intent), id=rule.id) for rule in rules])

    def load(self, file: RuleFile, progress: Progress = silent, *, replace: bool = True) -> Imported:
        """Create or replace each rule of an export, all or none. Those that can't be met arrive suspended."""
        counts = Imported()
        with self._view.store.write(self._view.collection) as tx:
            book = self._view.catch_up()
            for number, entry in enumerate(file.rules):
                intent = entry.intent()
                try:
                    old = book.rules.get(entry.id or "") or refined_by(book, intent)
                    if old and (not replace or old.intent == intent):
                        counts.unchanged += 1
                        continue
                    rule = self._solved(book, intent, old, entry.id, or_suspend=True)
                    book = self._store(tx, book, rule, "imported", intent.author)
                except (InvalidInput, NotFound, Conflict) as error:
                    raise type(error)(f"rules[{number}]: {error}", f"rules[{number}]") from None
                counts.changed += old is not None
                counts.created += old is None
                counts.suspended += [rule.id] if rule.solution.suspended else []
                progress("Solving rules", number + 1, len(file.rules))
        return counts

    def _save(self, change: Callable[[Rulebook], tuple[Intent, Rule | None]], author: str, dry_run: bool) -> Saved:
        store = self._view.store
        with (store.read if dry_run else store.write)(self._view.collection) as tx:
            before = self._view.catch_up()
            intent, old = change(before)
            require_placed(self._view, intent, old.intent if old else None)
            rule = self._solved(before, intent, old)
            if dry_run:
                after = self._settled(before, rule, MAX_TRIED)[0]
            else:
                after = self._store(tx, before, rule, "changed" if old else "created", author)
        shown = show(rule, after.catalogue, self._traffic.firings()[rule.id])
        effect = report(self._view, self._traffic, before, after, rule)
        return Saved.model_construct(**dict(shown), report=effect, refined=old is not None)

    def _solved(
        self,
        book: Rulebook,
        intent: Intent,
        old: Rule | None,
        id: str | None = None,
        *,
        or_suspend: bool = False,
    ) -> Rule:
        rule = draft(self._view, book.catalogue, intent, old, id)
        twin = refined_by(book.changed(removed=[rule.id]), rule.intent)
        if twin and rule.state != "expired":
            raise Conflict(f"Rule {twin.id} is already for this query and filter. Edit or delete that one.")
        if old and rule.intent.model_dump(exclude=_INCIDENTAL) == old.intent.model_dump(exclude=_INCIDENTAL):
            return Rule(rule.record, {**old.vectors, **rule.vectors}).with_solution(old.solution)
        try:
            return fit(self._view, book, rule)
        except (Unsatisfiable, Conflict) as error:
            if or_suspend:
                return rule.with_solution(Solution(suspended=str(error)))
            raise type(error)(f"The correction can't be met: {error}.") from None

    def _settled(self, before: Rulebook, rule: Rule, limit: int | None = None) -> tuple[Rulebook, list[Rule]]:
        """The book with `rule` in it and every active rule that it bears on mended, and those that aren't active.
        None may be left broken."""
        after = before.changed([rule])
        borne_on = list(islice(affected(before, after, rule.id), limit))
        others = [other for other in borne_on if other.state == "active"]
        for other in [*others, rule] if others and rule.state == "active" else others:
            try:
                after = after.changed([refit(self._view, after, other)])
            except (Unsatisfiable, Conflict) as error:
                raise Conflict(f"This would undo rule {other.id} ('{other.intent.query}'): {error}.") from None
        return after, [other for other in borne_on if other.state != "active"]

    def _store(self, tx: Transaction, before: Rulebook, rule: Rule, action: str, author: str) -> Rulebook:
        after, dormant = self._settled(before, rule)
        for id, current in after.rules.items():
            if current is not before.rules.get(id):
                stored.put(tx, current)
        old = before.rules.get(rule.id)
        stored.log(tx, action, rule.id, author, old.intent if old else None, rule.intent)
        return recheck(tx, self._view, after, dormant)

    def _remove(self, tx: Transaction, book: Rulebook, rule: Rule, action: str, author: str) -> None:
        after = book.changed(removed=[rule.id])
        stored.delete(tx, rule.id)
        recheck(tx, self._view, after, affected(book, after, rule.id))
        stored.log(tx, action, rule.id, author, before=rule.intent)


def _find(book: Rulebook, id: str, confined: Filter = NO_FILTER) -> Rule:
    if id not in book.rules or not confined <= book.rules[id].filter:
        raise NotFound(f"There is no rule '{id}' in this collection. List the rules for their ids.", "id")
    return book.rules[id]


def _searchable(rule: Rule, catalogue: Catalogue | None) -> str:
    """Labels come from everyone's text, so a tenant's search is given no catalogue."""
    intent = rule.intent
    label = catalogue.get(intent.concept).label if catalogue and intent.concept else ""
    return f"{rule.id} {rule.query} {intent.note} {intent.author} {label}".casefold()


def _gist(intent: Intent | None) -> object:
    """An intent less its targets' ids, which change by themselves when passages move."""
    if intent is None:
        return None
    return (
        intent.model_dump(exclude={"prefer", "avoid"}),
        [t.text for t in intent.prefer],
        [t.text for t in intent.avoid],
    )
