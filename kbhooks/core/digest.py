"""Short, stable digests."""

from zlib import crc32


def digest(content: str | bytes, length: int = 16) -> str:
    """BLAKE2b of the content, as `length` hex digits."""
    # Loading OpenSSL takes a tenth of a hook's time.
    from hashlib import blake2b

    return blake2b(_encoded(content), digest_size=length // 2).hexdigest()


def checksum(content: str | bytes) -> str:
    """Sixteen hex digits that tell a hook's texts apart. They vouch for nothing, as `digest` can."""
    data = _encoded(content)
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"


def _encoded(content: str | bytes) -> bytes:
    return content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
