"""API keys: what each allows, and where they are kept."""

import hashlib
import secrets
from typing import Any, Literal

from pydantic import Field
from sqlalchemy import select

from trimtab.errors import InvalidInput, NotFound
from trimtab.filters import is_vacuous, parse_filter
from trimtab.inputs import Input
from trimtab.store.database import Store
from trimtab.store.schema import keys

Role = Literal["search", "write", "admin"]
"""Each allows all that those before it do."""
_ALL = select(keys).order_by(keys.c.digest)


class Key(Input):
    id: str = Field(default_factory=lambda: f"k{secrets.token_hex(4)}")
    role: Role
    collections: list[str] = Field([], description="The only ones that it opens. Empty means all.")
    filter: dict[str, Any] | None = Field(None, description="What every document that it touches must pass.")
    note: str = ""


def digest(secret: str) -> str:
    """Secrets are long and random, so a fast hash protects them."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(store: Store, key: Key) -> str:
    """Store a key and return its secret, which can't be seen again."""
    if key.filter is not None and is_vacuous(parse_filter(key.filter)):
        raise InvalidInput("That filter passes every document. Narrow it, or leave it out.", "filter")
    secret = f"tt-{secrets.token_urlsafe(32)}"
    with store.connect(write=True) as db:
        db.execute(keys.insert().values(digest=digest(secret), key=key.model_dump()))
    return secret


def load_keys(store: Store) -> dict[str, Key]:
    """Every key, by the digest of its secret."""
    return {row.digest: Key(**row.key) for row in store.fetch(_ALL)}


def revoke_key(store: Store, id: str) -> None:
    if not (found := [hashed for hashed, key in load_keys(store).items() if key.id == id]):
        raise NotFound(f"There is no key '{id}'. List the keys for their ids.", "id")
    with store.connect(write=True) as db:
        db.execute(keys.delete().where(keys.c.digest.in_(found)))
