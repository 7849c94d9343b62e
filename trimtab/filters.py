"""Mongo-style metadata filters, parsed into values that can be compared and cached."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from trimtab.errors import InvalidInput

MAX_DEPTH = 16
MAX_CONDITIONS = 1000
MAX_VALUES = 30_000
_RANGES = ("$gt", "$gte", "$lt", "$lte")
_OPERATORS = "$eq, $ne, $gt, $gte, $lt, $lte, $in, $nin, $exists"


@dataclass(frozen=True)
class OneOf:
    field: str
    keys: frozenset[str]


@dataclass(frozen=True)
class Range:
    field: str
    operator: str
    bound: float | str


@dataclass(frozen=True)
class Exists:
    field: str


@dataclass(frozen=True)
class Not:
    condition: "Condition"


@dataclass(frozen=True)
class AnyOf:
    filters: frozenset["Filter"]


Condition = OneOf | Range | Exists | Not | AnyOf
Filter = frozenset[Condition]
"""Conditions that must all hold. So `a <= b` says that `b` carries `a`, and the empty filter passes all."""

NO_FILTER: Filter = frozenset()


def key(value: Any) -> str:
    """A value's type and content as one string, so that 1, "1" and true differ while 1 and 1.0 don't."""
    match value:
        case str():
            return f"s{value}"
        case bool() | None:
            return f"c{value}"
        case int() | float():
            return f"n{int(value) if value % 1 == 0 else value}"
    return "o"


def flatten(value: Any, field: str | None = None) -> Iterator[tuple[str, Any]]:
    """Metadata as (field, value) pairs: nested fields get dotted names, and a list counts as each item."""
    if field is not None:
        yield field, value
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from flatten(inner, name if field is None else f"{field}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from flatten(item, field)


def parse_filter(source: Mapping[str, Any] | None) -> Filter:
    seen = 0

    def parse(part: Any, depth: int) -> Iterator[Condition]:
        nonlocal seen
        if not isinstance(part, Mapping):
            raise _invalid('each filter must be an object, such as {"lang": "en"}')
        seen += len(part) or 1
        if depth > MAX_DEPTH or seen > MAX_CONDITIONS:
            raise _invalid(f"it may have {MAX_DEPTH} levels and {MAX_CONDITIONS} conditions; use $in for lists")
        for name, value in part.items():
            if name in ("$and", "$or"):
                if not isinstance(value, list) or not value:
                    raise _invalid(f"{name} takes a list of at least one filter")
                branches = [frozenset(parse(branch, depth + 1)) for branch in value]
                yield from NO_FILTER.union(*branches) if name == "$and" else [AnyOf(frozenset(branches))]
            elif name.startswith("$"):
                raise _invalid(f"{name} can't stand in place of a field; use $and, $or or a field's name")
            else:
                tests = value if isinstance(value, Mapping) and value else {"$eq": value}
                yield from (_condition(_text(name), operator, operand) for operator, operand in tests.items())

    return NO_FILTER if source is None else frozenset(parse(source, 1))


def strays(filter: Filter, metadata: Mapping[str, Any]) -> bool:
    """Whether a field that the filter limits to some values holds another beside them, as a list can."""
    allowed: dict[str, set[str]] = defaultdict(set)
    held: dict[str, set[str]] = defaultdict(set)
    conditions = list(filter)
    for condition in conditions:
        if isinstance(condition, AnyOf):
            conditions += NO_FILTER.union(*condition.filters)
        elif isinstance(condition, OneOf):
            allowed[condition.field] |= condition.keys
    for field, value in flatten(metadata) if allowed else ():
        if not isinstance(value, list):
            held[field].add(key(value))
    return any(held[field] & keys and held[field] - keys for field, keys in allowed.items())


def is_vacuous(filter: Filter) -> bool:
    """Whether a filter tests nothing, as `{}`, `{"$or": [{}]}` and `{"a": {"$nin": []}}` don't."""

    def vacuous(condition: Condition) -> bool:
        if isinstance(condition, Not):
            return isinstance(condition.condition, OneOf) and not condition.condition.keys
        return isinstance(condition, AnyOf) and any(map(is_vacuous, condition.filters))

    return all(map(vacuous, filter))


def _condition(field: str, operator: str, operand: Any) -> Condition:
    if operator in _RANGES:
        if isinstance(_scalar(field, operand), bool | None):
            raise _invalid(f"{operator} on '{field}' takes a number or a string")
        return Range(field, operator, operand)
    if operator == "$exists":
        if not isinstance(operand, bool):
            raise _invalid(f"$exists on '{field}' takes true or false")
        return Exists(field) if operand else Not(Exists(field))
    if operator not in ("$eq", "$ne", "$in", "$nin"):
        raise _invalid(f"'{operator}' under '{field}' is not one of {_OPERATORS}; name nested fields with dots")
    values = operand if operator in ("$in", "$nin") else [operand]
    if not isinstance(values, list) or len(values) > MAX_VALUES:
        raise _invalid(f"{operator} on '{field}' takes a list of at most {MAX_VALUES:,} values")
    condition: Condition = OneOf(field, frozenset(key(_scalar(field, value)) for value in values))
    if None in values:  # as in MongoDB, null also matches a missing field
        condition = AnyOf(frozenset({frozenset({condition}), frozenset({Not(Exists(field))})}))
    return Not(condition) if operator in ("$ne", "$nin") else condition


def _scalar(field: str, value: Any) -> Any:
    if isinstance(value, list | Mapping):
        raise _invalid(f"'{field}' can be compared only with single values; use $in to allow several")
    if isinstance(value, int | float) and not abs(value) < 1e308:
        raise _invalid(f"'{field}' is compared with a number that isn't finite")
    return _text(value) if isinstance(value, str) else value


def _text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise _invalid("it holds broken Unicode") from None
    return text


def _invalid(reason: str) -> InvalidInput:
    return InvalidInput(f"Invalid filter: {reason}.", "filter")
