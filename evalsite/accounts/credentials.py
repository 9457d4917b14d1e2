"""The random secrets in links and tokens, of which only a digest is stored."""

import hashlib
import secrets


def make_secret() -> str:
    return secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow, salted hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
