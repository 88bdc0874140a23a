"""Seeds."""

import hashlib
import secrets


def new_seed() -> int:
    return secrets.randbelow(10**9)


def derive_seed(seed: int, index: int) -> int:
    """The seed of one request among many. Given alone with this seed, the request gives the same poem."""
    return int.from_bytes(hashlib.sha256(f"{seed} {index}".encode()).digest()[:4], "big")
