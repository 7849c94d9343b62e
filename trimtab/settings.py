"""Settings, from arguments or `TRIMTAB_*` environment variables."""

from pathlib import Path
from typing import Annotated, Literal, Self

from loky import cpu_count
from platformdirs import user_cache_path
from pydantic import Field, NonNegativeFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

DEFAULT_MODEL = "nomic-ai/modernbert-embed-base"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRIMTAB_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data: Path = Path("trimtab-data")
    """The folder that holds the database, or with `database_url`, only what is derived from it."""
    database_url: SecretStr | None = None
    """A PostgreSQL database to use in place of SQLite."""
    cache: Path = Field(default_factory=lambda: user_cache_path("trimtab"))
    """The folder for what can be made again: encoder builds and evaluation vectors."""
    model: str = DEFAULT_MODEL
    """The encoder of new collections: a Hugging Face name or a folder."""
    allowed_models: Annotated[tuple[str, ...], NoDecode] = ()
    """Further models, comma-separated, that an HTTP request may name."""
    api_key: SecretStr | None = None
    """An admin key, beside those in the database."""
    max_queue: PositiveInt = 512
    """How many searches, and how many other requests, may be under way before the next gets a 429."""
    search_log_days: NonNegativeFloat = 0
    """How long searches are kept in the database. At 0 they stay in memory."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = Field(default_factory=cpu_count)
    """By default the cores that affinity and the container's CPU quota allow."""

    def apart(self, folder: Path) -> Self:
        """These settings with a SQLite store in `folder`, for work that must stay out of the user's data."""
        return self.model_copy(update={"data": folder, "database_url": None})

    @field_validator("allowed_models", mode="before")
    @classmethod
    def _split_on_commas(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value
