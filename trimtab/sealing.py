"""Search ids that carry their search, so that any server can read one and none has to store it."""

import secrets
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic_core import from_json, to_json

MAX_BYTES = 1200  # of content: an id has to fit in a URL, and in an index of the search log
_NONCE, _STEP = 12, 32


class Seal:
    """Encrypts, since ids end up in callers' logs. One shows only the rough length of what it holds."""

    def __init__(self, secret: str) -> None:
        self._cipher = AESGCM(bytes.fromhex(secret))

    def close(self, content: object) -> str:
        """An id that holds the content, or a merely random one if that is too long."""
        nonce, plain = secrets.token_bytes(_NONCE), to_json(content)
        if len(plain) > MAX_BYTES:
            return nonce.hex()
        return (nonce + self._cipher.encrypt(nonce, plain + b" " * (-len(plain) % _STEP), None)).hex()

    def open(self, id: str) -> Any:
        """What an id holds, or None if it holds nothing that this secret sealed."""
        try:
            sealed = bytes.fromhex(id)
            return from_json(self._cipher.decrypt(sealed[:_NONCE], sealed[_NONCE:], None))
        except (ValueError, InvalidTag):
            return None
