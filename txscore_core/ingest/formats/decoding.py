"""Bytes to text as Firefox does it, by its own detector."""

import io
from functools import partial
from itertools import filterfalse, islice
from typing import BinaryIO

import webencodings
from chardetng_py.detector import EncodingDetector  # type: ignore[import-untyped]

BLOCK_BYTES, MAX_BLOCKS = 4_096, 2_048


def open_text(binary: BinaryIO) -> io.TextIOWrapper:
    # ASCII tells nothing. Past it the detector is slow, and one more block is enough.
    detector, blocks = EncodingDetector(), iter(partial(binary.read, BLOCK_BYTES), b"")
    detector.feed(next(filterfalse(bytes.isascii, islice(blocks, MAX_BLOCKS)), b""), last=False)
    detector.feed(block := next(blocks, b""), last=len(block) < BLOCK_BYTES)
    binary.seek(0)
    _, encoding = webencodings.decode(binary.read(4), detector.guess(tld=None, allow_utf8=True))
    binary.seek(0)
    return io.TextIOWrapper(binary, encoding.codec_info.name, errors="replace")
