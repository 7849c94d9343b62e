"""Read documents from JSONL files and BEIR folders, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from trimtab.documents import Document
from trimtab.errors import InvalidInput
from trimtab.inputs import validated

_SUFFIXES = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")


def document_files(paths: Iterable[Path]) -> list[Path]:
    """Files stand for themselves, a BEIR folder for its corpus, and another folder for the JSONL files in it."""
    files = []
    for path in paths:
        if path.is_dir():
            inside = sorted(file for file in path.rglob("*") if file.name.lower().endswith(_SUFFIXES))
            inside = [file for file in inside if not any(part.startswith(".") for part in file.relative_to(path).parts)]
            if not inside:
                raise InvalidInput(f"The folder '{path}' holds no .jsonl or .jsonl.gz file.")
            corpora = {file.parent: file for file in reversed(inside) if file.name.startswith("corpus.")}
            files += [file for file in inside if corpora.get(file.parent, file) == file or not _beir(file.parent)]
        elif path.is_file():
            files.append(path)
        else:
            raise InvalidInput(f"There is no file or folder '{path}'.")
    return list(dict.fromkeys(files))


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise InvalidInput(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"Can't read {path}: {error}") from None


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line of a text file that isn't blank, after its place as "file, line 7"."""
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                yield f"{path}, line {number}", line.rstrip("\n")


def records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each JSON object of a JSONL file, after its place."""
    for place, line in lines(path):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InvalidInput(f"{place} is not valid JSON ({cause}). Each line must be one object.") from None
        if not isinstance(record, dict):
            raise InvalidInput(f'{place} is not a JSON object, such as {{"id": "a", "text": "..."}}.')
        yield place, record


def read_documents(path: Path) -> Iterator[tuple[str, Document]]:
    """Each document after its place. BEIR's `_id` is the id, and keys that aren't fields become metadata."""
    for place, record in records(path):
        names = {key.strip().lower(): key for key in record} | {key: key for key in record}
        names["id"] = names.get("id") or names.get("_id", "")
        fields = {name: record.pop(names[name]) for name in Document.model_fields if names.get(name) in record}
        if "id" not in fields or ("text" not in fields and (record or "title" not in fields)):
            found = ", ".join(map(repr, [*fields, *record])) or "none"
            raise InvalidInput(f"{place} needs an 'id' (or '_id') and a 'text'. Its keys are: {found}.")
        if isinstance(metadata := fields.get("metadata") or {}, dict):
            fields["metadata"] = record | metadata
        try:
            yield place, validated(Document, fields)
        except InvalidInput as error:
            raise InvalidInput(f"{place}: {error}", error.field) from None


def read_queries(path: Path) -> dict[str, str]:
    """Queries by id, from BEIR's JSONL or from a text file with one on each line."""
    if path.name.lower().endswith(_SUFFIXES):
        return {query.id: query.text for _, query in read_documents(path)}
    return dict(lines(path))


def _beir(folder: Path) -> bool:
    return (folder / "qrels").is_dir() or any(folder.glob("queries.jsonl*"))
