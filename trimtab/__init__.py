"""Trimtab: a search service for RAG systems whose mistakes an operator can see and fix."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trimtab.client import Client
    from trimtab.collection import Collection
    from trimtab.documents import Document
    from trimtab.errors import TrimtabError
    from trimtab.rules.intent import Correction
    from trimtab.search import Search
    from trimtab.settings import Settings
    from trimtab.workspace import Trimtab

# These libraries report usage unless they are told not to before their import. Workers inherit the setting.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    WANDB_MODE="disabled",
    WANDB_ERROR_REPORTING="false",
)

# Each public name is imported on first use, so that a worker never loads FAISS and `--help` stays quick.
_HOMES = {
    "Client": "client",
    "Collection": "collection",
    "Correction": "rules.intent",
    "Document": "documents",
    "Search": "search",
    "Settings": "settings",
    "Trimtab": "workspace",
    "TrimtabError": "errors",
}
__all__ = ["Client", "Collection", "Correction", "Document", "Search", "Settings", "Trimtab", "TrimtabError"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'trimtab' has no attribute '{name}'")
    return getattr(import_module(f"trimtab.{_HOMES[name]}"), name)
