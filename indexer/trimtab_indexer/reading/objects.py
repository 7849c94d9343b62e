"""Records from JSON and JSONL. People mix the two up, so the content decides, not the suffix."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from trimtab.errors import InvalidInput
from trimtab_indexer.reading.files import kind_of
from trimtab_indexer.reading.layout import Recogniser
from trimtab_indexer.reading.text import lines, read_text

_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes a missing number as NaN


def records(
    path: Path, encoding: str | None = None, recognised: Recogniser = lambda _: True
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each JSON object of a file, after its place."""
    for place, record in items(path, encoding, recognised):
        if not isinstance(record, dict):
            raise InvalidInput(f'{place} is not a JSON object, such as {{"id": "a", "text": "..."}}.')
        yield place, record


def items(path: Path, encoding: str | None, recognised: Recogniser) -> Iterator[tuple[str, Any]]:
    """The file's values, taken out of an array, or out of a wrapper such as {"documents": [...]}."""
    for place, value in _by_line(path, encoding) if _has_lines(path, encoding) else _whole(path, encoding):
        if isinstance(value, dict) and not recognised(list(value)):
            inner = [item for item in value.values() if _is_array(item) and item and isinstance(item[0], dict)]
            value = inner[0] if len(inner) == 1 and recognised(list(inner[0][0])) else value
        if _is_array(value):
            yield from ((f"{place}, item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield place, value


def _is_array(value: Any) -> bool:
    """A list of records, where a list of texts is itself one record."""
    return isinstance(value, list) and (not value or isinstance(value[0], dict | list))


def _has_lines(path: Path, encoding: str | None) -> bool:
    first = next((line.strip() for _, line in lines(path, encoding)), "")
    if kind_of(path) != "json" and first != "{" and not first.startswith("["):
        return True
    with suppress(ValueError, RecursionError):
        _DECODER.decode(first)
        return True
    return False


def _by_line(path: Path, encoding: str | None) -> Iterator[tuple[str, Any]]:
    for place, line in lines(path, encoding):
        try:
            yield place, _DECODER.decode(line)
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{place} is not valid JSON ({_cause(error)}). Each line must be one object.") from None


def _whole(path: Path, encoding: str | None) -> Iterator[tuple[str, Any]]:
    text, end, line, counted = read_text(path, encoding), 0, 1, 0
    while start := _NOT_SPACE.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            place = f"{path}, line {getattr(error, 'lineno', line)}"
            raise InvalidInput(
                f"{place} is not valid JSON ({_cause(error)}). JSON allows no comments, single quotes or comma "
                "after the last item."
            ) from None
        yield str(path) if line == 1 else f"{path}, line {line}", value


def _cause(error: Exception) -> str:
    return (
        f"{error.msg.removesuffix(' at')} at column {error.colno}"
        if isinstance(error, json.JSONDecodeError)
        else str(error)
    )
