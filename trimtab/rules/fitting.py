"""Solve and check one rule against a live collection, with the other rules in play."""

from dataclasses import replace

import numpy as np
from pydantic import ValidationError

from trimtab.arrays import Floats, unit
from trimtab.concepts.catalogue import Edit
from trimtab.concepts.steering import Steering
from trimtab.errors import Conflict, Unsatisfiable
from trimtab.index.vectors import Match
from trimtab.rules import paper, solver
from trimtab.rules.book import Rulebook
from trimtab.rules.intent import Target
from trimtab.rules.problem import Problem
from trimtab.rules.rule import Rule, Solution
from trimtab.rules.targets import Anchor, follow
from trimtab.steer import steering_for
from trimtab.view import View


def fit(view: View, book: Rulebook, rule: Rule) -> Rule:
    """The rule with edits that meet its intent. Raises `Unsatisfiable` or `Conflict` if there are none."""
    catalogue = book.catalogue
    if not rule.solved:
        steering = steering_for(rule.intent.edits, catalogue, view.encoder)
        steering += Steering(shift=np.array(rule.intent.shift, np.float32) if rule.intent.shift else None)
        edits = catalogue.labelled([edit for edit in rule.intent.edits if isinstance(edit, Edit)])
        return _with_steering(rule, Solution(edits=edits), steering, book)
    rule, problem = pose(view, book, rule)
    method = paper.solve if rule.intent.method == "paper" else solver.solve
    steering, strength = method(problem, rule.intent.strength)
    try:
        solution = Solution(edits=catalogue.edits(steering), strength=strength)
    except ValidationError:
        raise Unsatisfiable("it would take edits past their limits") from None
    return _watching(_with_steering(rule, solution, steering, book), problem, steering)


def refit(view: View, book: Rulebook, rule: Rule) -> Rule:
    """Leave a rule's edits as they are while they still meet its intent for the same passages, or else `fit`."""
    if not rule.solved:
        return rule
    if not rule.solution.suspended:
        followed, problem = pose(view, book, rule)
        steering = book.steering(problem.x, [rule])
        if followed.intent == rule.intent and problem.met(steering):
            return _watching(rule, problem, steering)
    return fit(view, book, rule)


def pose(view: View, book: Rulebook, rule: Rule) -> tuple[Rule, Problem]:
    """The rule with its targets' present ids, and what its edits must achieve."""
    intent, x = rule.intent, rule.vectors["triggers"][0]
    prefer, avoid = _located(view, rule, "prefer"), _located(view, rule, "avoid")
    if not any(prefer or avoid):
        raise Unsatisfiable(f"the passage of {(intent.prefer or intent.avoid)[0]} is no longer in the collection")
    # The rule is judged as if it were live, so that pausing it doesn't change what it is.
    live = rule.with_intent(paused=False, expires_at=None).with_solution(Solution())
    selection = book.unpaused().changed([live]).select(str(intent.query), x, rule.filter)
    preferred, avoided = [a for a in prefer if a], [a for a in avoid if a]
    wanted, unwanted = ({a.target.id for a in side if a.target.id} for side in (preferred, avoided))
    for other in selection.fired:
        if clash := wanted & {*other.intent.hide} | unwanted & {*other.intent.pin}:
            raise Conflict(f"rule {other.id} pins or hides '{min(clash)}' for this query")

    placed = {*selection.pinned, *selection.hidden}
    apart, allowed = wanted | unwanted | placed, view.allowed(rule.filter)
    pins = sum(bool(view.index.passages(id, x, allowed, limit=1)) for id in selection.pinned)

    def rivals(query: Floats, n: int) -> list[Match]:
        return [m for m in view.index.search(query, n + len(apart), allowed) if m.document not in apart][:n]

    def passages(anchor: Anchor) -> list[Floats]:
        id = anchor.target.id
        return [anchor.vector] if id is None else [m.vector for m in view.index.passages(id, x, allowed)]

    def stack(rows: list[Floats]) -> Floats:
        return np.array(rows, np.float32).reshape(len(rows), len(x))

    seats = None if intent.within is None or not wanted | unwanted else intent.within - pins - len(wanted - placed)
    if seats is not None and seats < 0 and wanted - placed:
        raise Unsatisfiable(f"pinned documents leave no room in the top {intent.within}; raise 'within'")
    problem = Problem(
        frame=book.catalogue.frame,
        x=x,
        words=max(1, len(rule.triggers[0].terms)),
        background=rule.record.background,
        context=book.steering(x, (other for other in selection.steering if other.id != rule.id)),
        liked=stack([a.vector for a in preferred]),
        disliked=stack([a.vector for a in avoided]),
        above=stack([a.vector for a in preferred if a.target.id not in placed]),
        below=stack([row for a in avoided if a.target.id not in placed for row in passages(a)]),
        seats=seats and max(seats, 0),
        rivals=rivals,
        cautious=not rule.by_query,
    )
    return rule.with_intent(prefer=_renamed(intent.prefer, prefer), avoid=_renamed(intent.avoid, avoid)), problem


def _located(view: View, rule: Rule, side: str) -> list[Anchor | None]:
    pairs = zip(getattr(rule.intent, side), rule.vectors.get(side, []), strict=True)
    return [follow(view, Anchor(target, vector), rule.filter) for target, vector in pairs]


def _renamed(targets: list[Target], located: list[Anchor | None]) -> list[Target]:
    return [anchor.target if anchor else target for target, anchor in zip(targets, located, strict=True)]


def _with_steering(rule: Rule, solution: Solution, steering: Steering, book: Rulebook) -> Rule:
    frame = book.catalogue.frame
    shift = np.zeros_like(frame.sae.bias) if steering.shift is None else steering.shift.astype(np.float32)
    x = rule.vectors["triggers"][0] if rule.triggers else unit(np.ones_like(shift))
    named, unnamed = np.sum((frame.steer(x, replace(steering, shift=None)) - x) ** 2), np.sum(shift**2)
    share = float(unnamed / (named + unnamed)) if unnamed else 0.0
    return rule.with_solution(solution.model_copy(update={"unnamed": share}), shift=shift)


def _watching(rule: Rule, problem: Problem, steering: Steering) -> Rule:
    """Note which changes to the collection could unseat the rule."""
    probe, depth = problem.steered(steering), (problem.seats or 0) + 1
    top = problem.rivals(probe, depth)
    floor = top[-1].score if len(top) == depth else -1
    incomplete = len(problem.liked) + len(problem.disliked) < len(rule.intent.prefer) + len(rule.intent.avoid)
    watch = {"top": [match.document for match in top], "floor": floor, "incomplete": incomplete}
    return rule.with_solution(rule.solution.model_copy(update=watch), probe=probe)
