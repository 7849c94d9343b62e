"""Which files to read, and what kind each is."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from trimtab.errors import InvalidInput

_SUFFIXES = {
    "jsonl": ".jsonl .ndjson",
    "json": ".json",
    "csv": ".csv",
    "tsv": ".tsv .tab",
    "parquet": ".parquet",
    "text": ".txt .text .rst",
    "markdown": ".md .markdown .mdx",
    "html": ".html .htm .xhtml",
    "pdf": ".pdf",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_KINDS |= {f"{suffix}.gz": kind for suffix, kind in _KINDS.items() if kind not in ("parquet", "pdf")}
READABLE = f"Trimtab reads {', '.join(suffixes.split()[0] for suffixes in _SUFFIXES.values())}"


class Listing(NamedTuple):
    files: list[Path]
    skipped: dict[Path, str]  # with the reason


def kind_of(path: Path) -> str | None:
    return next((kind for suffix, kind in _KINDS.items() if path.name.lower().endswith(suffix)), None)


def located(path: Path) -> Path:
    """One path for a file or folder, however it was typed. A link to a file keeps its own name."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def document_files(paths: Iterable[Path], data: Path | None = None, exclude: Sequence[str] = ()) -> Listing:
    """Files stand for themselves, a BEIR folder for its corpus, and another folder for all that is under it."""
    found: dict[Path, tuple[Path, str | None]] = {}

    def unwanted(path: Path) -> str | None:
        if data and path.resolve() == data.resolve():
            return "the data folder"
        tails = [Path(*path.parts[start:]).as_posix() for start in range(len(path.parts))]
        if any(fnmatch(tail, Path(pattern).as_posix()) for pattern in exclude for tail in tails):
            return "excluded"
        return None

    def walk(folder: Path) -> Iterator[tuple[Path, str | None]]:
        entries = sorted(folder.iterdir())
        corpus = _corpus(entries)
        for entry in entries:
            if reason := unwanted(entry) or ("hidden" if entry.name.startswith(".") else None):
                yield entry, reason
            elif corpus and entry != corpus and (entry.name == "qrels" or not entry.is_dir()):
                yield entry, "beside a test set's corpus"
            elif entry.is_dir():
                yield from [(entry, "a link to a folder")] if entry.is_symlink() else walk(entry)
            else:
                yield entry, _unreadable(entry)

    try:
        for path in paths:
            if not path.exists():
                raise InvalidInput(f"There is no file or folder '{path}'.")
            reason = unwanted(path) or (None if path.is_dir() else _unreadable(path))
            for file, why in walk(path) if path.is_dir() and not reason else [(path, reason)]:
                if found.setdefault(located(file), (file, why))[1] and not why:  # named, though its folder skips it
                    found[located(file)] = (file, None)
    except OSError as error:
        raise InvalidInput(f"Can't read {error.filename}: {error.strerror}. Mend that, or --exclude it.") from None
    return Listing([file for file, why in found.values() if not why], {f: why for f, why in found.values() if why})


def _unreadable(file: Path) -> str | None:
    if file.name.startswith("."):
        return "hidden"
    if not file.is_file():
        return "a broken link, or not a regular file"
    return None if kind_of(file) else "not a known kind of file"


def _corpus(entries: Sequence[Path]) -> Path | None:
    """The documents of a BEIR or MS MARCO folder, whose queries and judgements must not be indexed with them."""
    stems = {entry: entry.name.partition(".")[0] for entry in entries}
    if not {"qrels", "queries"} & set(stems.values()):
        return None
    tables = (entry for entry in entries if kind_of(entry) in ("jsonl", "tsv", "parquet"))
    return next((entry for entry in tables if stems[entry] in ("corpus", "collection")), None)
