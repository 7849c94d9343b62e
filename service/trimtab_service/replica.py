"""The HTTP API as a Ray Serve application, which a Serve config names as `trimtab_service.replica:app`."""

import math
import os
from typing import Any

import ray
from fastapi import FastAPI
from ray import serve

# Ray's own access log would hold document ids. Its default of 5 requests would let a few writes hold up search.
_OPTIONS = {"name": "trimtab", "logging_config": {"enable_access_log": False}, "max_ongoing_requests": 64}


class Replica:
    """Its settings are the TRIMTAB_ variables of its node, so that no secret passes through Ray's config."""

    def __init__(self) -> None:
        from trimtab import Settings, Trimtab, TrimtabError
        from trimtab_service.running import act_as_a_server

        resources = ray.get_runtime_context().get_assigned_resources()
        os.environ.setdefault("TRIMTAB_THREADS", str(max(1, math.floor(resources.get("CPU", 1)))))
        if not resources.get("GPU"):
            os.environ["TRIMTAB_DEVICE"] = "cpu"
        if not (settings := Settings()).database_url:
            raise TrimtabError("Replicas share their data through PostgreSQL. Set TRIMTAB_DATABASE_URL on every node.")
        act_as_a_server()
        self._trimtab = Trimtab(settings)

    def __serve_build_asgi_app__(self) -> FastAPI:
        from trimtab_service.api import create_app

        api = create_app(self._trimtab)
        api.state.upkeep.warm_up()  # Serve sends it requests as soon as this returns
        return api

    def __del__(self) -> None:
        if trimtab := getattr(self, "_trimtab", None):
            trimtab.close()


app: Any = serve.deployment(**_OPTIONS)(serve.ingress()(Replica)).bind()
