"""Rows of results as the text of a table, the same in a terminal as in a report."""

from collections.abc import Mapping, Sequence

Row = Mapping[str, object]


def columns(rows: Sequence[Row]) -> list[str]:
    """Every key, in the order of its first appearance."""
    return list(dict.fromkeys(key for row in rows for key in row))


def heading(key: str) -> str:
    """`false_retrievals` as "False retrievals". A key such as "nDCG@10" or "λ" is already as it is meant."""
    return key.replace("_", " ").capitalize() if key.isascii() and key.islower() else key


def cell(value: object) -> str:
    """Floats get four significant digits and at most three decimals: 69.63, 0.678."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.{3 if abs(value) < 10 else 2 if abs(value) < 1000 else 0}f}"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return str(value)
