"""Single statements on bare driver connections. On a search's way, a transaction costs ten times what its SQL does."""

import queue
from collections import namedtuple
from collections.abc import Mapping
from typing import Any

from sqlalchemy import ARRAY, JSON, BigInteger, Boolean, ColumnElement, Dialect, Engine, Select, bindparam
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

CONNECTIONS = 4


def among(column: ColumnElement[int], name: str) -> ColumnElement[bool]:
    """`column IN :name` for a list of whole numbers, as one parameter, so that the SQL is the same for any length."""
    numbers = bindparam(name, type_=JSON().with_variant(ARRAY(BigInteger), "postgresql"))
    return _Among(column, numbers).as_comparison(1, 2)


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Among)
def _spell_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    form = "{} IN (SELECT value FROM json_each({}))" if compiler.dialect.name == "sqlite" else "{} = ANY({})"
    return form.format(*(compiler.process(part, **options) for part in element.clauses))


class _Compiled:
    """A statement's SQL, with the conversions that its types ask for on the way in and out."""

    def __init__(self, statement: Select[Any], dialect: Dialect) -> None:
        compiled: Any = statement.compile(dialect=dialect)
        self._sql, self._constants, self._positions = compiled.string, compiled.params, compiled.positiontup
        binds = {name: bind.type.dialect_impl(dialect) for bind, name in compiled.bind_names.items()}
        self._writers = [(name, write) for name, kind in binds.items() if (write := kind.bind_processor(dialect))]
        columns = statement.selected_columns
        kinds = enumerate(column.type.dialect_impl(dialect) for column in columns)
        self._readers = [(i, read) for i, kind in kinds if (read := kind.result_processor(dialect, None))]
        self._row: Any = namedtuple("Row", columns.keys(), rename=True)  # type: ignore[misc]

    def run(self, connection: Any, given: Mapping[str, Any]) -> list[Any]:
        values = {**self._constants, **given}
        for name, write in self._writers:
            values[name] = write(values[name])
        ordered = values if self._positions is None else [values[name] for name in self._positions]
        rows = [list(row) for row in connection.execute(self._sql, ordered).fetchall()]
        for i, read in self._readers:
            for row in rows:
                row[i] = read(row[i])
        return list(map(self._row._make, rows))


class Reader:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._failure = engine, engine.dialect.loaded_dbapi.Error
        self._compiled: dict[Select[Any], _Compiled] = {}
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()  # the last one used has the warmest cache
        for _ in range(CONNECTIONS):
            self._idle.put(None)

    def fetch(self, statement: Select[Any], values: Mapping[str, Any]) -> list[Any]:
        if (compiled := self._compiled.get(statement)) is None:
            compiled = self._compiled[statement] = _Compiled(statement, self._engine.dialect)
        connection = self._idle.get()
        try:
            if connection is not None:
                try:
                    return compiled.run(connection, values)
                except self._failure:  # perhaps the server has restarted, and a new connection will work
                    connection.close()
                    connection = None
            connection = self._connect()
            return compiled.run(connection, values)
        finally:
            self._idle.put(connection)

    def close(self) -> None:
        for connection in [self._idle.get() for _ in range(CONNECTIONS)]:
            if connection is not None:
                connection.close()
            self._idle.put(None)

    def _connect(self) -> Any:
        pooled = self._engine.raw_connection()
        connection = pooled.driver_connection
        pooled.detach()
        return connection
