"""The query and document prefixes of models whose own configuration leaves them out."""

import re
from collections.abc import Mapping

NOMIC = ("search_query: ", "search_document: ")
_SEARCHING = ("Represent this sentence for searching relevant passages: ", "")
_FAMILIES = {
    r"nomic[-_](embed-text|bert)|modernbert-embed": NOMIC,
    r"\be5-(small|base|large)(?!-instruct)": ("query: ", "passage: "),
    r"\bbge-(small|base|large)-en|mxbai-embed-large": _SEARCHING,
}


def prefixes(prompts: Mapping[str, str | None], names: str) -> tuple[str, str]:
    """The model's own prompts if it has any, or else those of the family that `names` mentions."""
    query = prompts.get("query") or ""
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus") or ""
    if query or document:
        return query, document
    return next((pair for family, pair in _FAMILIES.items() if re.search(family, names, re.I)), ("", ""))
