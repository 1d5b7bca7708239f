"""Opening the user's files, however they were saved."""

import math
import re
from pathlib import Path

import charset_normalizer

from ..errors import InputError
from .limits import MAX_LINE_LENGTH, MAX_LINES, MAX_TEXT_BYTES

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "latin_1"]
_ENCODINGS += [f"utf_{bits}_{order}" for bits in (16, 32) for order in ("le", "be")]
_HEAD_BYTES = 4096


def read_start(path: Path, count: int) -> bytes:
    """Return a file's first `count` bytes, or raise InputError if it cannot be read."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: this is not a file. Choose a file, not a folder.")
        with path.open("rb") as file:
            return file.read(count)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the name and folder.") from None
    except OSError as error:
        raise InputError(
            f"{path}: cannot read it ({error.strerror}). Check its name and permissions."
        ) from None


def _plainness(reading: charset_normalizer.CharsetMatch) -> tuple[int, int]:
    """Rank a reading by its ASCII. The library ranks by likeness to prose, which no map has."""
    start = str(reading)[:_HEAD_BYTES]
    plain = len(re.findall(r"[\t-~]", start)) - 2 * start.count("\0")
    return plain, -_ENCODINGS.index(reading.encoding)


def _as_text(data: bytes, path: Path) -> str:
    """Decode the bytes and normalise their line ends. Raise InputError if they are not text."""
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    encoding = max(readings, key=_plainness).encoding
    # Latin-1 fits any code page, but would make line ends of some of their letters.
    text = data.decode("cp1252" if encoding == "latin_1" else encoding, errors="replace")
    if "\0" in text:
        raise InputError(
            f"{path}: this is not a text file, nor another kind that is read here. "
            "Save it as plain text, or a picture as PNG."
        )
    for end in ("\r\r\n", "\r\n", "\r", "\x0b", "\x0c", "\x85", "\u2028", "\u2029"):
        text = text.replace(end, "\n")
    return text.replace("\ufeff", "").rstrip("\x1a")


def read_head(path: Path) -> str:
    """Return the text of about the first 4096 bytes of a file."""
    head = read_start(path, _HEAD_BYTES)
    if len(head) == _HEAD_BYTES:  # so it may end within a character, whose bytes are not ASCII
        while not head[-4:].isascii():
            head = head[:-4]
    return _as_text(head, path)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a file's text, from any common encoding, with LF line ends. `limit` is in bytes."""
    read_start(path, 1)
    if path.stat().st_size > limit:
        raise InputError(
            f"{path}: this kind of text file can be {limit >> 20} MB at most. "
            "Check that this is the right file."
        )
    return _as_text(read_start(path, path.stat().st_size), path)


def lines_of(text: str, path: Path, most: int = MAX_LINES) -> list[str]:
    """Split the text into lines, and raise InputError if they are too many or too long."""
    if text.count("\n") > most or max(map(len, lines := text.split("\n"))) > MAX_LINE_LENGTH:
        raise InputError(
            f"{path}: it can have {most:,} lines of {MAX_LINE_LENGTH:,} letters at most. "
            "Write one map row a line, or scale the map down."
        )
    return lines
