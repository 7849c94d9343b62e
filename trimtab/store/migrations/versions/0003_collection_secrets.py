"""A secret for each collection, which seals its search ids."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.add_column("collections", sa.Column("secret", text, nullable=False, server_default=""))
    collections = sa.table("collections", sa.column("id"), sa.column("secret"))
    for id in op.get_bind().scalars(sa.select(collections.c.id)).all():
        op.execute(collections.update().where(collections.c.id == id).values(secret=secrets.token_hex(32)))
