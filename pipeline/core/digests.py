"""Digests by which stored settings refer to post text without containing it."""

import hashlib

_DIGEST_LENGTH = 32


def hash_text(text: str) -> str:
    """Return the first 128 bits of the SHA-256 of `text`, in hexadecimal. Stored settings depend on this value."""
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
