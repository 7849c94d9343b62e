"""The tables. A change here needs a migration in `migrations/versions`, and `REVISION` raised to it."""

import secrets

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
)

from trimtab.store.strings import STRING, indexed

REVISION = "0004"
_ID_BYTES = 2600
metadata = MetaData()


def _owner() -> Column[int]:
    return Column("collection", Integer, ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True)


collections = Table(
    "collections",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", STRING, nullable=False, unique=True),
    Column("encoder", JSON, nullable=False),
    Column("dimensions", Integer, nullable=False),
    Column("version", BigInteger, nullable=False, default=0),
    Column("next_passage", BigInteger, nullable=False, default=0),  # passage ids are never reused
    Column("dictionary", STRING, nullable=False, default=""),
    Column("reviewed", BigInteger, nullable=False, default=0),  # the version that rules were last checked at
    Column("rules_paused", Boolean, nullable=False, default=False),
    Column("document_count", BigInteger, nullable=False, server_default="0"),
    Column("passage_count", BigInteger, nullable=False, server_default="0"),
    Column("secret", STRING, nullable=False, default=lambda: secrets.token_hex(32), server_default=""),
    sqlite_autoincrement=True,
)

changes = Table(
    "changes",
    metadata,
    _owner(),
    Column("version", BigInteger, primary_key=True),
    Column("stamp", STRING),
    Column("change", JSON, nullable=False),
)

documents = Table(
    "documents",
    metadata,
    _owner(),
    *indexed("id", _ID_BYTES, primary_key=True),
    Column("digest", STRING, nullable=False),
    Column("source", STRING, nullable=False),  # the file that it was indexed from, if any
    Column("title", STRING, nullable=False),
    Column("metadata", JSON, nullable=False),
    Column("text", STRING, nullable=False),
)

# Rows never change: a replaced document gets new passages. So what is cached under an id can't go stale.
passages = Table(
    "passages",
    metadata,
    _owner(),
    Column("id", BigInteger, primary_key=True),
    *indexed("document", _ID_BYTES),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("text", STRING, nullable=False),  # repeated here so that a hit never reads its whole document
    Column("vector", LargeBinary, nullable=False),  # little-endian float32
    Index("passages_by_document", "collection", "document"),
)

# Each passage's metadata, flattened for filters.
fields = Table(
    "fields",
    metadata,
    _owner(),
    Column("passage", BigInteger, primary_key=True),
    *indexed("field", 500, primary_key=True),
    *indexed("key", 2000, primary_key=True),
    Column("number", Double),
    Index("fields_by_key", "collection", "field", "key", "passage"),
    Index("fields_by_number", "collection", "field", "number", "passage"),
    sqlite_with_rowid=False,
)

dictionaries = Table(
    "dictionaries",
    metadata,
    _owner(),
    Column("id", STRING, primary_key=True),
    Column("pretrained", Boolean, nullable=False),
    Column("passages", BigInteger, nullable=False),  # the collection's size when it was made ...
    Column("next_passage", BigInteger, nullable=False),  # ... and its next passage id then
    Column("sae", LargeBinary, nullable=False),  # safetensors
)

concepts = Table(
    "concepts",
    metadata,
    _owner(),
    Column("id", STRING, primary_key=True),
    Column("label", STRING, nullable=False),
    Column("share", Double, nullable=False),
    Column("renamed", Boolean, nullable=False),
)

rules = Table(
    "rules",
    metadata,
    _owner(),
    Column("id", STRING, primary_key=True),
    Column("firings", BigInteger, nullable=False, default=0),
    Column("record", JSON, nullable=False),
    Column("vectors", LargeBinary, nullable=False),  # safetensors
)

audit = Table(
    "audit",
    metadata,
    _owner(),
    Column("id", BigInteger, primary_key=True),
    Column("time", Double, nullable=False),
    Column("rule", STRING),
    Column("action", STRING, nullable=False),
    Column("author", STRING, nullable=False),
    Column("before", JSON(none_as_null=True)),
    Column("after", JSON(none_as_null=True)),
)

# Queries that reports check a rule against: guards for good, and logged searches until they expire.
queries = Table(
    "queries",
    metadata,
    _owner(),
    Column("id", STRING, primary_key=True),
    Column("guard", Boolean, nullable=False),
    Column("time", Double, nullable=False),
    Column("query", STRING, nullable=False),
    Column("filter", JSON(none_as_null=True)),
    Column("vector", LargeBinary, nullable=False),
)

keys = Table(
    "keys",
    metadata,
    Column("digest", STRING, primary_key=True),  # SHA-256 of the secret, which is never stored
    Column("key", JSON, nullable=False),
)

# A language model's own concepts.
chat_dictionaries = Table(
    "chat_dictionaries",
    metadata,
    Column("model", STRING, primary_key=True),
    Column("id", STRING, nullable=False),
    Column("description", JSON, nullable=False),  # its layer, labels and examples
    Column("sae", LargeBinary, nullable=False),
    Column("meanings", LargeBinary, nullable=False),  # the labels' vectors
)

# Background work, so that any server can report on it.
jobs = Table(
    "jobs",
    metadata,
    _owner(),
    Column("id", STRING, primary_key=True),
    Column("created", Double, nullable=False),
    Column("seen", Double, nullable=False),  # when the server that has it last showed that it is alive
    Column("record", JSON, nullable=False),
    Column("result", JSON(none_as_null=True)),
)
