"""A store: its collections, and the encoders that they share."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Self

from sqlalchemy import bindparam, select

from trimtab.collection import Collection
from trimtab.encoder import Encoder, Identity, load_encoder, model_name
from trimtab.errors import Conflict, InvalidInput, NotFound, StoreUnavailable
from trimtab.index.snapshots import sweep
from trimtab.settings import Settings
from trimtab.store.database import Store
from trimtab.store.schema import collections

Loader = Callable[[str, Settings, str | None], Encoder]
_BY_NAME = select(collections).where(collections.c.name == bindparam("name"))
_ID = _BY_NAME.with_only_columns(collections.c.id)
_NAMES = select(collections.c.name).order_by(collections.c.name)


class Trimtab:
    def __init__(self, settings: Settings | None = None, loader: Loader = load_encoder) -> None:
        self.settings = settings or Settings()
        self.store = Store(self.settings.data, self.settings.database_url)
        self._loader = loader
        self._collections: dict[str, Collection] = {}
        self._opening = threading.Lock()
        self._encoders: dict[tuple[str, str | None], Encoder] = {}
        self._loading: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def names(self) -> list[str]:
        return [row.name for row in self.store.fetch(_NAMES)]

    def collection(self, name: str) -> Collection:
        # Looked up each time, since another process may have dropped it, or dropped it and made it again.
        known = self._collections.get(name)
        if known and self.store.fetch(_ID, name=name) == [(known.view.collection,)]:
            return known
        with self._opening:
            row = next(iter(self.store.fetch(_BY_NAME, name=name)), None)
            if row is None:
                self._collections.pop(name, None)
                raise NotFound(f"There is no collection '{name}'. Check the name, or create it.", "collection")
            if name not in self._collections or self._collections[name].view.collection != row.id:
                retention = self.settings.search_log_days * 86400
                self._collections[name] = Collection(self.store, row, self._encoder_for, retention)
            return self._collections[name]

    def collections(self) -> Iterator[Collection]:
        with self._opening:  # let go of those that another process has dropped
            names = self.names()
            self._collections = {name: known for name, known in self._collections.items() if name in names}
        for name in names:
            with suppress(NotFound):
                yield self.collection(name)

    def drop(self, name: str) -> None:
        """Delete a collection with its documents, concepts, rules and audit log."""
        id = self.collection(name).view.collection
        with self.store.connect(write=True, collection=id) as db:
            db.execute(collections.delete().where(collections.c.id == id))
        self._collections.pop(name, None)
        sweep(self.store)

    def create(self, name: str, model: str | None = None) -> Collection:
        """The collection of that name, made first if need be. One that exists must be of `model`, if given."""
        encoder = self.encoder_of(name, model)
        with self.store.connect(write=True) as db:
            if not db.scalar(select(collections.c.id).where(collections.c.name == name)):
                values = {"encoder": encoder.identity.model_dump(), "dimensions": encoder.dimensions}
                db.execute(collections.insert().values(name=name, **values))
        self.encoder_of(name, model)  # another process may have made it first
        return self.collection(name)

    def encoder_of(self, name: str, model: str | None = None) -> Encoder:
        """The encoder that a collection has, or would have if `create` made it now."""
        if not re.fullmatch(r"\w[\w.-]{0,127}", name):
            raise InvalidInput(
                f"'{name[:140]}' can't name a collection. Use up to 128 letters, digits, '_', '.' and '-', "
                "and start with a letter or digit.",
                "collection",
            )
        if name not in self.names():
            return self.encoder(model)
        collection = self.collection(name)
        if model and model_name(model) != collection.identity.model:
            raise Conflict(
                f"The collection '{name}' holds vectors of {collection.identity.model}, which can't be mixed "
                f"with those of {model}. Leave the model out, or use a new collection.",
                "model",
            )
        return collection.view.encoder

    def encoder(self, model: str | None = None, revision: str | None = None) -> Encoder:
        model = model_name(model or self.settings.model)
        with self._loading[model]:
            if (model, revision) not in self._encoders:
                encoder = self._loader(model, self.settings, revision)
                shared = self._encoders.setdefault((model, encoder.identity.revision), encoder)
                if shared is not encoder:
                    encoder.runtime.close()
                self._encoders[model, revision] = shared
            return self._encoders[model, revision]

    def close(self) -> None:
        for collection in self._collections.values():
            with suppress(NotFound, StoreUnavailable):
                collection.traffic.flush()
        for encoder in set(self._encoders.values()):
            encoder.runtime.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _encoder_for(self, identity: Identity) -> Encoder:
        encoder = self.encoder(identity.model, identity.revision)
        if differences := [f"{name} {value!r}" for name, value in identity if getattr(encoder.identity, name) != value]:
            raise Conflict(
                f"{identity.model} has changed since this collection was made, with {', '.join(differences)}. "
                "Put that model back, or index into a new collection.",
                "model",
            )
        return encoder
