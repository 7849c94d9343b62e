"""The concepts of language models."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    text = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "chat_dictionaries",
        sa.Column("model", text, primary_key=True),
        sa.Column("id", text, nullable=False),
        sa.Column("description", sa.JSON(), nullable=False),
        sa.Column("sae", sa.LargeBinary(), nullable=False),
        sa.Column("meanings", sa.LargeBinary(), nullable=False),
    )
