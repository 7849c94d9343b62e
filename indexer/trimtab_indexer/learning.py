"""Give a collection its concepts: learned from its own passages, or from a pretrained autoencoder."""

from contextlib import AbstractContextManager

from trimtab import Collection
from trimtab.arrays import Floats
from trimtab.encoder.encoder import titled
from trimtab.errors import InvalidInput
from trimtab.progress import Progress, silent
from trimtab.store import concepts, documents
from trimtab.worker import Worker
from trimtab_indexer.dictionary import MAX_PASSAGES, learn_dictionary

MIN_PASSAGES = 20


def learning_lock(collection: Collection) -> AbstractContextManager[None]:
    """Held around `learning_is_due` and the learning, so that only one server or command does it."""
    return collection.view.store.lock(f"learning-{collection.view.collection}")


def learning_is_due(collection: Collection) -> bool:
    """Whether it has enough passages for a first dictionary, or has taken in as many again since its last."""
    with collection.view.store.read(collection.view.collection) as tx:
        origin, written = concepts.origin(tx), tx.state().next_passage
        if origin and (origin.pretrained or written - origin.next_passage < origin.passages):
            return False
        return documents.counts(tx)[1] >= MIN_PASSAGES


def learn_concepts(collection: Collection, threads: int, progress: Progress = silent) -> None:
    texts, vectors = _sample(collection)
    if len(texts) < MIN_PASSAGES:
        raise InvalidInput(
            f"Learning concepts takes {MIN_PASSAGES} passages, and '{collection.name}' has {len(texts)}."
        )
    collection.concepts.install(learn_dictionary(collection.view.encoder, texts, vectors, threads, progress))


def load_concepts(collection: Collection, source: str, threads: int, progress: Progress = silent) -> None:
    """Use a SAELens or sparsify autoencoder, from a folder or the hub, and name it from the collection."""
    progress("Loading concepts", 0, None)
    texts, vectors = _sample(collection)
    if not texts:
        raise InvalidInput(f"Concepts are named from passages, and '{collection.name}' has none. Index some first.")
    with Worker(threads) as worker:
        sae = worker.call("trimtab_indexer.pretrained:fetch_sae", source)
        if len(sae.bias) != vectors.shape[1]:
            raise InvalidInput(
                f"That autoencoder is for {len(sae.bias)} dimensions, and {collection.identity.model} has "
                f"{vectors.shape[1]}. Use one that was trained on this model's vectors.",
                "sae",
            )
        dictionary = worker.call("trimtab_indexer.dictionary:label", sae, texts, vectors)
    collection.concepts.install(dictionary, pretrained=True)
    progress("Loading concepts", 1, 1)


def _sample(collection: Collection) -> tuple[list[str], Floats]:
    collection.view.catch_up()
    ids, vectors = collection.view.index.sample(MAX_PASSAGES)
    rows = collection.view.texts(ids.tolist())
    present = [id in rows for id in ids.tolist()]  # a write may have come between
    texts = [titled(rows[id].title, rows[id].text) for id in ids[present].tolist()]
    return texts, vectors if all(present) else vectors[present]  # a copy can be 100 MB
