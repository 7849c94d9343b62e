"""Errors as JSON, in OpenAI's form, so that its clients show the message too."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from trimtab.errors import Conflict, Forbidden, InvalidInput, ModelUnavailable, NotFound, StoreUnavailable, TrimtabError
from trimtab.inputs import describe_problem, field_path

_STATUS = {
    InvalidInput: 422,
    Forbidden: 403,
    NotFound: 404,
    Conflict: 409,
    ModelUnavailable: 422,
    StoreUnavailable: 503,
}


class Problem(BaseModel):
    message: str = Field(description="The cause and the mend.")
    type: str
    param: str | None = Field(description="The field at fault.")


class Failure(BaseModel):
    error: Problem


DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Failure}}


def failure(
    status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> JSONResponse:
    # The message may quote the input, broken Unicode included.
    message, field = (text.encode(errors="replace").decode() for text in (message, field or ""))
    problem = Problem(message=message, type=HTTPStatus(status).name.lower(), param=field or None)
    return JSONResponse(Failure(error=problem).model_dump(), status, headers)


def install(app: FastAPI) -> None:
    @app.exception_handler(TrimtabError)
    async def ours(_: Request, error: TrimtabError) -> JSONResponse:
        status = next(status for kind, status in _STATUS.items() if isinstance(error, kind))
        return failure(status, str(error), error.field)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return failure(422, f"The body is not valid JSON: {first['ctx']['error']} at {first['loc'][-1]}.")
        if first["loc"] == ("body",) and (first["input"] is None or isinstance(first["input"], bytes)):
            return failure(422, "Send a JSON body, with the header 'Content-Type: application/json'.")
        problems = [describe_problem(problem["loc"][1:], problem["msg"]) for problem in error.errors()[:5]]
        return failure(422, "; ".join(problems), field_path(first["loc"][1:]))

    @app.exception_handler(HTTPException)
    async def routing(_: Request, error: HTTPException) -> JSONResponse:
        hint = ". /openapi.json lists the routes." if error.status_code in (404, 405) else ""
        return failure(error.status_code, f"{error.detail}{hint}", headers=error.headers)
