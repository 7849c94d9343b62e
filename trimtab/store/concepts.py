"""Reading and writing dictionaries and their concepts."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row, func, select

from trimtab.concepts.catalogue import Catalogue, Concept
from trimtab.concepts.sae import Sae
from trimtab.store.database import Transaction
from trimtab.store.schema import concepts, dictionaries


def load(tx: Transaction, loaded: Mapping[str, Sae]) -> Catalogue:
    """The collection's catalogue. A dictionary never changes, so those in `loaded` aren't read again."""
    state = tx.state()
    if not state.dictionary:
        return Catalogue.empty(state.dimensions)
    mine = dictionaries.c.collection == tx.collection
    saes = {
        id: loaded[id]
        if id in loaded
        else Sae.from_bytes(tx.db.execute(select(dictionaries.c.sae).where(mine, dictionaries.c.id == id)).scalar_one())
        for id in tx.db.scalars(select(dictionaries.c.id).where(mine)).all()
    }
    query = select(*concepts.c[*Concept.model_fields]).where(concepts.c.collection == tx.collection)
    rows = tx.db.execute(query.order_by(concepts.c.id))
    return Catalogue(state.dictionary, saes, [Concept(**row._asdict()) for row in rows])


def count(tx: Transaction) -> int:
    return tx.db.execute(select(func.count()).where(concepts.c.collection == tx.collection)).scalar_one()


def origin(tx: Transaction) -> Row[Any] | None:
    """The current dictionary's `pretrained`, `passages` and `next_passage`, if there is one."""
    query = select(*dictionaries.c["pretrained", "passages", "next_passage"])
    current = (dictionaries.c.collection == tx.collection) & (dictionaries.c.id == tx.state().dictionary)
    return tx.db.execute(query.where(current)).first()


def switch(tx: Transaction, catalogue: Catalogue, *, pretrained: bool, passages: int) -> None:
    """Make a catalogue with a new dictionary the current one, and forget whatever it doesn't keep."""
    unused = (dictionaries.c.collection == tx.collection) & dictionaries.c.id.not_in(catalogue.saes)
    tx.db.execute(dictionaries.delete().where(unused))
    tx.db.execute(
        dictionaries.insert().values(
            collection=tx.collection,
            id=catalogue.dictionary,
            pretrained=pretrained,
            passages=passages,
            next_passage=tx.state().next_passage,
            sae=catalogue.frame.sae.to_bytes(),
        )
    )
    tx.db.execute(concepts.delete().where(concepts.c.collection == tx.collection))
    tx.db.execute(concepts.insert(), [{"collection": tx.collection, **c.model_dump()} for c in catalogue.concepts])
    tx.update(dictionary=catalogue.dictionary)
    tx.change.concepts = True


def rename(tx: Transaction, id: str, label: str) -> None:
    chosen = (concepts.c.collection == tx.collection) & (concepts.c.id == id)
    tx.db.execute(concepts.update().where(chosen).values(label=label, renamed=True))
    tx.change.concepts = True
