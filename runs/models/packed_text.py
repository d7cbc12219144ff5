"""The JSON that every run brings, compressed to about a third.

One value is too short to compress by itself, so zstd is given a dictionary of the phrases that such values share.
Stored values point into it, so it can never change. A better one needs a new file and a new first byte.
"""

import threading
from importlib.resources import files

import zstandard

from kernelindex.lib.db.encoded_text import EncodedTextField

# Read as text, so that a checkout with other line endings gives the same bytes.
DICTIONARY = files("runs.models").joinpath("packed_text_1.txt").read_text("utf-8").encode()
# Names the dictionary, and stands in for the four bytes with which every zstd frame begins.
_FIRST_BYTE = b"\x01"
# The lowest that looks for a longer phrase before it takes the first. Higher levels save no more.
_LEVEL = 5


class _Codec(threading.local):
    """Threads may not share these."""

    def __init__(self) -> None:
        phrases = zstandard.ZstdCompressionDict(DICTIONARY, zstandard.DICT_TYPE_RAWCONTENT)
        self.compress = zstandard.ZstdCompressor(_LEVEL, dict_data=phrases).compress
        self.decompress = zstandard.ZstdDecompressor(dict_data=phrases).decompress


_codec = _Codec()


def pack(text: str) -> bytes:
    """Another version of zstd may give other bytes, so never compare packed values."""
    return _FIRST_BYTE + _codec.compress(text.encode()).removeprefix(zstandard.FRAME_HEADER)


def unpack(stored: bytes) -> str:
    """A damaged value gives a character for each byte. That is no JSON, so `verify_catalog` lists it."""
    try:
        if not stored.startswith(_FIRST_BYTE):
            return stored.decode()
        return _codec.decompress(zstandard.FRAME_HEADER + stored[1:]).decode()
    # Damage can make a frame claim any size.
    except (zstandard.ZstdError, UnicodeDecodeError, MemoryError, OverflowError, SystemError):
        return stored.decode("latin-1")


class PackedTextField(EncodedTextField):
    encode = staticmethod(pack)
    decode = staticmethod(unpack)
