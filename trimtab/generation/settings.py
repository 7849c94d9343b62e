"""The language model's settings, from arguments or `TRIMTAB_CHAT_*` environment variables."""

from typing import Literal, Self

from pydantic import PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from trimtab.errors import InvalidInput
from trimtab.inputs import describe


class ChatSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TRIMTAB_CHAT_", env_ignore_empty=True, frozen=True)

    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    """A causal model: a Hugging Face name or a folder."""
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    """By default the checkpoint's own, or float32 on a CPU that has no instructions for that."""
    context: PositiveInt = 8192
    """The most tokens in a prompt and its answer together. The model's own limit holds too."""
    max_tokens: PositiveInt = 1024
    """The longest answer to a request that sets no limit."""
    parallel: PositiveInt = 4
    """How many answers are written at once, a token each in turn."""
    max_queue: PositiveInt = 32
    """How many requests may be under way or waiting before the next gets a 429."""

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            raise InvalidInput(f"A TRIMTAB_CHAT_ variable is invalid: {describe(error)}") from None
