"""What a route knows of its caller. These are coroutines, which spares each request a thread."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, get_args

from fastapi import Depends, Query, Request

from trimtab import Collection, Trimtab
from trimtab.encoder import model_name
from trimtab.errors import Forbidden, InvalidInput
from trimtab.filters import Filter, parse_filter
from trimtab.keys import Key, Role

Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=100_000)]


@dataclass
class Caller:
    trimtab: Trimtab
    key: Key

    @cached_property
    def confined(self) -> Filter:
        return parse_filter(self.key.filter)

    def opens(self, name: str) -> bool:
        return not self.key.collections or name in self.key.collections

    def allowed(self, name: str) -> str:
        if not self.opens(name):
            raise Forbidden(f"This key opens only these collections: {', '.join(self.key.collections)}.", "collection")
        return name

    def collection(self, name: str) -> Collection:
        return self.trimtab.collection(self.allowed(name))

    def narrow(self, filter: dict[str, Any] | None) -> dict[str, Any] | None:
        """A request's filter together with the key's own."""
        if self.confined <= parse_filter(filter):
            return filter
        return {"$and": [self.key.filter, filter]} if filter else self.key.filter

    def require_whole(self, what: str) -> None:
        if self.confined:
            raise Forbidden(f"{what} draws on every document, so it needs a key without a filter.")

    def permitted(self, model: str) -> str:
        """A model that a request names. The operator must have named it too, or else any caller could make the
        server download what it likes or probe its disk."""
        settings = self.trimtab.settings
        in_use = [collection.identity.model for collection in self.trimtab.collections()]
        for name in (settings.model, *settings.allowed_models, *in_use):
            if name == model or model_name(name) in (model, f"sentence-transformers/{model}"):
                return name
        raise InvalidInput(
            f"The model '{model[:200]}' isn't one that this server may load or download. Leave it out for "
            f"{settings.model}, or add it to TRIMTAB_ALLOWED_MODELS.",
            "model",
        )


def _with_role(role: Role, *, whole: bool = False) -> Callable[[Request], Awaitable[Caller]]:
    sufficient = get_args(Role)[get_args(Role).index(role) :]

    async def dependency(request: Request) -> Caller:
        caller = Caller(request.app.state.trimtab, request.scope["key"])
        if caller.key.role not in sufficient:
            raise Forbidden(f"This needs a key with the role '{role}', and yours has '{caller.key.role}'.")
        if whole:
            caller.require_whole("This")
        return caller

    return dependency


async def _take_turn(request: Request) -> AsyncIterator[None]:
    async with nullcontext() if request.method == "GET" else request.app.state.bulk:
        yield


searcher = _with_role("search")
Searcher = Annotated[Caller, Depends(searcher)]
Writer = Annotated[Caller, Depends(_with_role("write"))]
Admin = Annotated[Caller, Depends(_with_role("admin"))]
WholeSearcher = Annotated[Caller, Depends(_with_role("search", whole=True))]
WholeAdmin = Annotated[Caller, Depends(_with_role("admin", whole=True))]

BULK = [Depends(_take_turn)]
"""For routes that can take long: they wait their turn without holding a thread that a search could use."""
