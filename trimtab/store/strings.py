"""Text columns that behave on PostgreSQL as on SQLite: any character, any length, and the order of code points."""

import hashlib
from typing import Any

from sqlalchemy import Column, ColumnElement, Dialect, Text, TypeDecorator, func

OVERFLOW = "whole_"  # starts the name of a column that `indexed` fills by itself


class _Escaped(TypeDecorator[str]):
    """PostgreSQL can't store NUL. It and the next character become two each, in the same order."""

    impl = Text(collation="C")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _escape(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\1\1", "\0").replace("\1\2", "\1")


class _Clipped(_Escaped):
    cache_ok = True

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None or len(whole := _escape(value).encode()) <= self.size:
            return super().process_bind_param(value, dialect)
        return whole[: self.size + 4].decode(errors="ignore") + hashlib.sha256(whole).hexdigest()[:32]

    def column_expression(self, column: Any) -> ColumnElement[str]:
        return func.coalesce(column.table.c[OVERFLOW + column.name], column, type_=_Escaped())


STRING = Text().with_variant(_Escaped(), "postgresql")


def indexed(name: str, size: int, **options: Any) -> tuple[Column[str], Column[str]]:
    """A column of users' text for an index, whose entries PostgreSQL limits to 2,704 bytes, and its overflow.

    There, a value past `size` bytes is stored as its start and a hash, and is read back from the second column.
    Statements name only the first. Two values that start with the same `size` bytes sort by their hashes.
    """

    def overflow(context: Any) -> str | None:
        if context.dialect.name != "postgresql":
            return None
        value = context.get_current_parameters()[name]
        return value if len(_escape(value).encode()) > size else None

    clipped = Text().with_variant(_Clipped(size), "postgresql")
    return Column(name, clipped, nullable=False, **options), Column(OVERFLOW + name, STRING, default=overflow)


def _escape(value: str) -> str:
    return value.replace("\1", "\1\2").replace("\0", "\1\1")
