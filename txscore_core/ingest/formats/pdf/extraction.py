"""Takes the words off a PDF's pages, in a process of its own: PDFium is not thread-safe, and a PDF can be a bomb.

This file is that process's script, so it imports nothing of txscore.
"""

import ctypes
import json
import math
import resource
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

MAX_PAGES, MAX_LETTERS = 500, 1_500_000
MAX_SECONDS, MAX_MEMORY = 30, 350 << 20
LOCKED, BROKEN, TOO_LARGE = 10, 11, 12
# In ems: a wider gap than this ends a word.
WORD_GAP = 0.2
# PDFium's marks for a hyphen at the end of a line.
HYPHENS = (0x2, 0xFFFE)

# Its text, its left and right edges, its baseline from the top down, and its font's size.
Word = tuple[str, float, float, float, float]


def main() -> None:
    for limit, most in [
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, MAX_SECONDS),
        (resource.RLIMIT_DATA, MAX_MEMORY),
    ]:
        with suppress(ValueError, OSError):  # It is lower already, or the system has no such limit.
            resource.setrlimit(limit, (most, most))
    sys.stdout.write(json.dumps(pages_of(sys.stdin.buffer.read())))


def pages_of(data: bytes) -> list[list[Word]]:
    import pypdfium2

    try:
        document, pages, letters = pypdfium2.PdfDocument(data), [], 0
        for page in document:
            text = page.get_textpage()
            if len(document) > MAX_PAGES or (letters := letters + text.count_chars()) > MAX_LETTERS:
                sys.exit(TOO_LARGE)
            pages.append([*_words(pypdfium2.raw, text.raw, text.count_chars())])
            page.close()
    except pypdfium2.PdfiumError as error:
        sys.exit(LOCKED if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD else BROKEN)
    return pages


def _words(pdfium: Any, page: Any, letters: int) -> Iterator[Word]:
    """Only those that run the way most of the page does, which leaves out watermarks and notes in the margin."""
    box, matrix, x, y = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()

    def angle(letter: int) -> int:
        pdfium.FPDFText_GetMatrix(page, letter, matrix)
        return round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360

    codes = [pdfium.FPDFText_GetUnicode(page, letter) for letter in range(letters)]
    inked = [letter for letter, code in enumerate(codes) if code in HYPHENS or 32 < code < 0xD800 or code > 0xE000]
    angles = Counter(turn for letter in inked[::5] if (turn := angle(letter)) % 90 == 0)
    upright = max(angles, key=angles.__getitem__, default=0)
    cos, sin = round(math.cos(math.radians(upright))), round(math.sin(math.radians(upright)))
    text, left, right, baseline, size, height, previous = "", 0.0, 0.0, 0.0, 0.0, 0.0, -2
    for letter in inked:
        if not (character := "-" if codes[letter] in HYPHENS else chr(min(codes[letter], 0x10FFFF))).strip():
            continue
        pdfium.FPDFText_GetLooseCharBox(page, letter, box)
        one, other = box.left * cos + box.bottom * sin, box.right * cos + box.top * sin
        start, end = (one, other) if one < other else (other, one)
        level = (box.bottom + box.top) * cos - (box.left + box.right) * sin
        is_next = letter == previous + 1 and -size < start - right < WORD_GAP * size and abs(level - height) < size
        if text and is_next:
            text, right, previous = text + character, max(right, end), letter
            continue
        if text:
            yield text, left, right, baseline, size
        text = character if angle(letter) == upright else ""
        pdfium.FPDFText_GetCharOrigin(page, letter, x, y)
        size = abs(pdfium.FPDFText_GetFontSize(page, letter) * math.hypot(matrix.c, matrix.d))
        left, right, baseline, height, previous = start, end, x.value * sin - y.value * cos, level, letter
    if text:
        yield text, left, right, baseline, size


if __name__ == "__main__":
    main()
