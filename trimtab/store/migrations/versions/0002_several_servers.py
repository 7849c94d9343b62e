"""Counts, and what several servers on PostgreSQL need: stamped versions, jobs, and text that behaves as on SQLite."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name, count in (("document_count", "count(DISTINCT document)"), ("passage_count", "count(*)")):
        op.add_column("collections", sa.Column(name, sa.BigInteger(), nullable=False, server_default="0"))
        op.execute(f"UPDATE collections SET {name} = (SELECT {count} FROM passages WHERE collection = collections.id)")
    op.add_column("changes", sa.Column("stamp", sa.Text()))
    for table, name in (("documents", "id"), ("passages", "document"), ("fields", "field"), ("fields", "key")):
        op.add_column(table, sa.Column(f"whole_{name}", sa.Text()))
    op.create_table(
        "jobs",
        sa.Column("collection", sa.Integer(), sa.ForeignKey("collections.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("seen", sa.Double(), nullable=False),
        sa.Column("record", sa.JSON(), nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True)),
    )
    if op.get_bind().dialect.name == "sqlite":  # PostgreSQL has no rows from before this revision
        op.execute("UPDATE changes SET stamp = lower(hex(randomblob(8)))")
        return
    for (_, table), columns in sa.inspect(op.get_bind()).get_multi_columns().items():
        for column in columns:
            if isinstance(column["type"], sa.Text):
                op.alter_column(table, column["name"], type_=sa.Text(collation="C"))
            elif column["name"] == "collection":
                # Statistics would call a collection that is newer than they are empty, and any index good for it.
                op.execute(f"ALTER TABLE {table} ALTER collection SET STATISTICS 0")
    op.execute("ALTER TABLE passages ALTER vector SET STORAGE EXTERNAL")  # floats don't compress
