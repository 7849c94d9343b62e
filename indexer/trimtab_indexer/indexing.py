"""Put files of documents into a collection."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from trimtab import Collection, Document, Trimtab
from trimtab.errors import InvalidInput
from trimtab.ingest import Ingested, plan
from trimtab.progress import Progress, silent
from trimtab_indexer.reading import document_files, read_documents

# A batch is what an interruption can lose, so it is sized by the work of embedding it.
BATCH_CHARACTERS = 30_000
BATCH_DOCUMENTS = 4096


def index_files(
    trimtab: Trimtab, name: str, paths: Sequence[Path], model: str | None = None, progress: Progress = silent
) -> tuple[Collection, Ingested]:
    """Check every document before any is written, so that a bad line leaves the store as it was."""
    files = document_files(paths)
    total = 0
    for total, _ in enumerate(_distinct(files), 1):
        progress("Reading", total, None)
    if not total:
        raise InvalidInput(f"There are no documents in {', '.join(map(str, paths))}.")
    progress("Reading", total, total)

    encoder = trimtab.encoder_of(name, model)
    # Only vectors and long titles can still be refused, and that takes the model.
    for batch in _batches(d for d in _distinct(files) if d.vector is not None or not encoder.can_head(d.title)):
        plan(encoder, batch)

    collection, result, done = trimtab.create(name, model), Ingested(), 0
    progress("Embedding", 0, total)
    for batch in _batches(_distinct(files)):
        result += collection.add(batch)
        done += len(batch)
        progress("Embedding", done, total)
    return collection, result


def _distinct(files: Iterable[Path]) -> Iterator[Document]:
    """The files' documents, less exact repeats."""
    seen: dict[str, int] = {}
    for file in files:
        for place, document in read_documents(file):
            content = hash((document.title, document.text, repr(document.metadata)))
            if document.id not in seen:
                seen[document.id] = content
                yield document
            elif seen[document.id] != content:
                raise InvalidInput(f"{place}: an earlier, different document has the id '{document.id}' too.")


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += 0 if document.vector else len(document.title) + len(document.text)
        if characters >= BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
