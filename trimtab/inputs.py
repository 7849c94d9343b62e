"""The base and the common field types of everything that users send."""

import json
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from trimtab.errors import InvalidInput

Model = TypeVar("Model", bound=BaseModel)

MAX_QUERY_CHARACTERS = 20_000  # a quick first test; the real limit is the model's tokens


class Input(BaseModel):
    """A misspelt field is an error, never silently ignored."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        frozen=True,
        coerce_numbers_to_str=True,
        str_max_length=10**7,  # any limit makes pydantic refuse broken Unicode
    )


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Query = Annotated[str, Field(max_length=MAX_QUERY_CHARACTERS), AfterValidator(_not_blank)]
Name = Annotated[str, Field(max_length=1024), AfterValidator(_not_blank)]


def describe(error: ValidationError) -> str:
    """A validation error in one line that names each field."""
    return "; ".join(describe_problem(problem["loc"], problem["msg"]) for problem in error.errors()[:5])


def describe_problem(location: tuple[int | str, ...], message: str) -> str:
    message = message.removeprefix("Value error, ")
    return f"{field_path(location)}: {message}" if location else message


def field_path(location: tuple[int | str, ...]) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def parse_json(text: str | None, field: str) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"{field} is not valid JSON: {error}.", field) from None


def validated(model: type[Model], values: object) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInput(describe(error), field_path(error.errors()[0]["loc"]) or None) from None
