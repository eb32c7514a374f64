"""Short, stable digests."""

from hashlib import blake2b


def digest(content: str | bytes, length: int = 16) -> str:
    """BLAKE2b of the content, as `length` hex digits."""
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    return blake2b(data, digest_size=length // 2).hexdigest()
