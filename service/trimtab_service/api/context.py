"""What routes take from the request's surroundings. These are coroutines, which spares each a thread."""

from typing import Annotated

from fastapi import Depends, Query, Request

from trimtab import Trimtab
from trimtab.encoder import model_name
from trimtab.errors import InvalidInput


async def _trimtab(request: Request) -> Trimtab:
    return request.app.state.trimtab


Workspace = Annotated[Trimtab, Depends(_trimtab)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=100_000)]


def permitted(trimtab: Trimtab, model: str) -> str:
    """A model that a request names. The operator must have named it too, or else any caller could make the
    server download what it likes or probe its disk."""
    settings = trimtab.settings
    allowed = [settings.model, *settings.allowed_models]
    allowed += [trimtab.collection(name).identity.model for name in trimtab.names()]
    for name in allowed:
        if model_name(name) in (model, f"sentence-transformers/{model}") or name == model:
            return name
    raise InvalidInput(
        f"The model '{model[:200]}' isn't one that this server may load or download. Leave it out for "
        f"{settings.model}, or add it to TRIMTAB_ALLOWED_MODELS.",
        "model",
    )
