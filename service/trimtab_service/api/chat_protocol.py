"""The bodies of OpenAI's chat routes, with our additions."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from trimtab.concepts.catalogue import Steer
from trimtab.generation.chat import MAX_AIMS, Applied
from trimtab.generation.exchange import Aim, Order, Reason, Sampling
from trimtab.inputs import Input, Name

MAX_CHARACTERS = 500_000  # a quick first test; the real limit is the model's tokens

# OpenAI's other fields. Some ask for nothing that changes an answer, and the rest pass only while they are off.
_IGNORED = {
    *("user", "safety_identifier", "metadata", "service_tier", "parallel_tool_calls", "prediction"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
}
_OFF: dict[str, list[Any]] = {
    "n": [1],
    "store": [False],
    "logprobs": [False],
    "top_logprobs": [0],
    "logit_bias": [{}],
    "tools": [[]],
    "functions": [[]],
    "tool_choice": ["none", "auto"],
    "function_call": ["none", "auto"],
    "modalities": [["text"]],
    "response_format": [{"type": "text"}],
    "reasoning_effort": [],
    "verbosity": [],
    "audio": [],
    "moderation": [],
    "web_search_options": [],
}
_MESSAGE_OFF: dict[str, list[Any]] = {"tool_calls": [[]], "function_call": [], "audio": [], "refusal": []}


def _supported(values: Any, ignored: set[str], off: dict[str, list[Any]]) -> Any:
    """Fields that are null or off are as good as left out."""
    if not isinstance(values, dict):
        return values
    for name in off:
        if values.get(name) not in (None, *off[name]):
            raise ValueError(f"'{name}' is not supported by this server's language model. Leave it out")
    return {name: value for name, value in values.items() if value is not None and name not in {*ignored, *off}}


class TextPart(Input):
    type: Literal["text"]
    text: str


class Message(Input):
    role: Literal["system", "developer", "user", "assistant"]
    content: list[TextPart] = Field(description="A text, or a list of text parts.")

    @model_validator(mode="before")
    @classmethod
    def _text_alone(cls, values: Any) -> Any:
        return _supported(values, {"name", "annotations", "parsed", "unsteered"}, _MESSAGE_OFF)

    @field_validator("content", mode="before", json_schema_input_type=str | list[TextPart])
    @classmethod
    def _parts(cls, value: Any) -> Any:
        if isinstance(value, list) and any(isinstance(part, dict) and part.get("type") != "text" for part in value):
            raise ValueError("the language model reads only parts of the type 'text'")
        return [{"type": "text", "text": value}] if isinstance(value, str) else value


class StreamOptions(Input):
    include_usage: bool | None = False
    include_obfuscation: bool | None = Field(None, description="Accepted and ignored.")


class ChatRequest(Input):
    messages: list[Message] = Field(min_length=1, max_length=2048)
    model: Name | None = None
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0, le=2, description="By default the model's own.")
    top_p: float | None = Field(None, ge=0, le=1)
    presence_penalty: float = Field(0, ge=-2, le=2)
    frequency_penalty: float = Field(0, ge=-2, le=2)
    seed: int | None = None
    stop: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field([], max_length=16)
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    collection: Name | None = Field(None, description="The one whose concepts `steer` names.")
    steer: list[Steer] = Field([], max_length=MAX_AIMS)
    compare: bool = Field(False, description="Also give the unsteered answer, as the message's `unsteered`.")

    @model_validator(mode="before")
    @classmethod
    def _only_what_is_supported(cls, values: Any) -> Any:
        return _supported(values, _IGNORED, _OFF)

    @field_validator("stop", mode="before")
    @classmethod
    def _one_or_several(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _not_too_long(self) -> Self:
        if sum(len(part.text) for message in self.messages for part in message.content) > MAX_CHARACTERS:
            raise ValueError(f"the messages have over {MAX_CHARACTERS:,} characters, which is past the context length")
        return self

    def order(self, aims: tuple[Aim, ...]) -> Order:
        messages = [
            {"role": m.role.replace("developer", "system"), "content": "\n".join(part.text for part in m.content)}
            for m in self.messages
        ]
        sampling = Sampling(self.temperature, self.top_p, self.seed, self.presence_penalty, self.frequency_penalty)
        limit = self.max_completion_tokens or self.max_tokens
        return Order(messages, aims, limit, tuple(self.stop), sampling, self.compare)


class Said(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str
    refusal: None = None
    unsteered: str | None = Field(None, exclude_if=lambda text: text is None, description="With `compare`.")


class Choice(BaseModel):
    index: int = 0
    message: Said
    logprobs: None = None
    finish_reason: Reason


class ChatUsage(BaseModel):
    prompt_tokens: int
    completion_tokens: int = Field(description="Of the answer, without the unsteered one.")
    total_tokens: int


class Completion(BaseModel):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    system_fingerprint: str = Field(description="A hash of the model, and its precision.")
    choices: list[Choice]
    usage: ChatUsage
    steering: list[Applied]


class ServedModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = 0
    owned_by: str = "trimtab"
    kind: Literal["chat", "embedding"]


class ServedModels(BaseModel):
    object: Literal["list"] = "list"
    data: list[ServedModel]
