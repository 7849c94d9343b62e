"""What a user can tell us about their files, and how columns are found when they don't."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

Recogniser = Callable[[Sequence[str]], bool]
"""Says whether these are the names of the columns that a reader is looking for."""


@dataclass(frozen=True)
class Layout:
    """Each field is an option of `trimtab index`."""

    id_column: str | None = None
    text_columns: tuple[str, ...] = ()
    title_column: str | None = None
    vector_column: str | None = None
    string_columns: tuple[str, ...] = ()
    """Columns of a CSV file that stay text, however much they look like numbers."""
    header: tuple[str, ...] = ()
    """The names of the columns, for a CSV file that has none."""
    decimal: str | None = None
    """The decimal mark of a CSV file's numbers. The other mark then groups thousands."""
    make_ids: bool = False
    skip_blank: bool = False
    encoding: str = "utf-8"
    root: Path | None = None
    """The folder that the ids of whole files are relative to."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """Fields that every document gets, unless it has its own. Only uploads set this."""


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without its spelling, so that "Doc ID", "doc_id" and "docId" are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name)).casefold() or name


def named(columns: Iterable[str], name: str) -> str | None:
    """The column of that name, as it is written or else however it is spelt."""
    alike = [column for column in columns if plain(column) == plain(name)]
    return name if name in alike else next(iter(alike), None)


def candidates(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """The column with the first of `names`, or failing that, all that have one of the others."""
    if first := named(columns, names[0]):
        return [first]
    return [column for name in names[1:] if (column := named(columns, name))]


def listed(columns: Sequence[str]) -> str:
    return ", ".join(repr(column[:40]) for column in columns[:20]) + ", …" * (len(columns) > 20) or "none"
