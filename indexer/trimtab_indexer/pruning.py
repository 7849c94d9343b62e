"""Remove the documents that are gone from the files and folders that were just read."""

from dataclasses import dataclass
from pathlib import Path

from trimtab import Collection
from trimtab_indexer.indexing import Import
from trimtab_indexer.reading.files import located

FEW, MANY = 10, 1000


@dataclass(frozen=True)
class Pruning:
    gone: dict[str, str]
    """Each id with the file that it came from."""
    held: int
    """How many documents the collection has from those paths."""

    @property
    def is_much(self) -> bool:
        """Whether it looks more like a failed export or a wrong folder than like an edit."""
        count = len(self.gone)
        return count > MANY or count > self.held * (0.1 if count > FEW else 0.5)

    def apply(self, collection: Collection) -> int:
        # Embedding can take hours, in which someone else may have written one of these ids.
        sources = collection.sources()
        return collection.delete_many([id for id, source in self.gone.items() if sources.get(id) == source])


def plan_pruning(collection: Collection, found: Import) -> Pruning:
    """What `found`, once read, no longer has. A file that is still there, but was passed over, keeps its documents."""
    stored, read = collection.sources(), found.sources()
    roots = {located(path) for path in found.paths}
    under = {source for source in set(stored.values()) if roots & {Path(source), *Path(source).parents}}
    settled = {source for source in under if source in read or _is_deleted(Path(source))}
    gone = {id: source for id, source in stored.items() if source in settled and id not in found.contents}
    return Pruning(gone, sum(source in under for source in stored.values()))


def _is_deleted(file: Path) -> bool:
    try:
        file.lstat()
    except OSError as error:  # which may also be a folder that we can't look into
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
