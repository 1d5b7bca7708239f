"""Opening the user's files, however they were saved."""

import math
import re
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

import charset_normalizer

from ..errors import InputError
from .limits import MAX_LINE_LENGTH, MAX_LINES, MAX_TEXT_BYTES

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "latin_1"]
_ENCODINGS += [f"utf_{bits}_{order}" for bits in (16, 32) for order in ("le", "be")]
_HEAD_BYTES = 4096
_OTHER_ENDS = "\r\x0b\x0c\x85\u2028\u2029"
_LINE_END = re.compile(f"(\r{{0,3}}\n|[{_OTHER_ENDS}])")
_FOREIGN = re.compile(r"[^\x00-\x7f\ufeff]+")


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


def _find_codec(data: bytes) -> str:
    """Return the codec that reads the bytes, and any BOM as a character."""
    readings = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    encoding = max(readings, key=_plainness).encoding
    if encoding in ("utf_16", "utf_32"):
        return encoding + ("_be" if data.startswith((b"\xfe\xff", b"\0\0\xfe\xff")) else "_le")
    # Latin-1 fits any code page, but would make line ends of some of their letters.
    return "cp1252" if encoding == "latin_1" else encoding


def refuse_conflict(text: str, path: Path) -> None:
    """Raise InputError if git has marked a conflict. Its lines could pass for titles and rows."""
    if "\n>>>>>>> " in text and (start := re.search(r"^<{7} ", text, re.MULTILINE)):
        number = text.count("\n", 0, start.start()) + 1
        raise InputError(
            f"{path}, line {number}: git has marked a conflict here. Keep one version of these "
            "lines, and remove the marks."
        )


def decode_text(data: bytes, path: Path) -> str:
    """Decode the bytes and normalise their line ends. Raise InputError if they are not text."""
    text = data.decode(_find_codec(data), errors="replace")
    if "\0" in text:
        raise InputError(
            f"{path}: this is not a text file, nor another kind that is read here. "
            "Save it as plain text, or a picture as PNG."
        )
    for end in ("\r\r\n", "\r\n", *_OTHER_ENDS):
        text = text.replace(end, "\n")
    refuse_conflict(text := text.replace("\ufeff", "").rstrip("\x1a"), path)
    return text


def _as_read(stored: str) -> str:
    """Return part of a line as `decode_text` gives it."""
    return re.sub("[\udc80-\udcff]", "\ufffd", stored).replace("\ufeff", "")


def _pair_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """Return, for each new line that is an old one or replaces one, that line's index."""
    if len(old) == len(new) and sum(map(str.__ne__, old, new)) < 2:
        return {n: n for n in range(len(new))}
    return {
        after: before
        for _, a, a_end, b, b_end in SequenceMatcher(None, old, new).get_opcodes()
        for before, after in zip(range(a, a_end), range(b, b_end), strict=False)
    }


def encode_like(text: str, original: bytes, path: Path) -> bytes:
    """Encode an edited text with the original's encoding, BOM and line ends.

    Unchanged lines keep their bytes, as do the words of a changed line that are in a code page
    which we cannot read. Raise InputError if the result would not read as the text.
    """
    if text == decode_text(original, path):
        return original
    codec = _find_codec(original)
    errors = "surrogateescape" if codec in ("cp1252", "utf_8") else "replace"
    whole = original.decode(codec, errors)
    body = whole.lstrip("\ufeff").rstrip("\x1a")
    bom, tail = "\ufeff" * whole.startswith("\ufeff"), whole[len(whole.rstrip("\x1a")) :]
    parts = _LINE_END.split(body)
    stored, ends = parts[::2], parts[1::2]
    usual_end = max(("\n", "\r\n", "\r", "\r\r\n"), key=ends.count)
    old, new = [*map(_as_read, stored)], text.split("\n")
    pairs, spellings = _pair_lines(old, new), dict(zip(old, stored, strict=True))
    words = {_as_read(word): word for word in _FOREIGN.findall(body)}

    def spell(line: str, before: str) -> str:
        if line == _as_read(before) or line in spellings:
            return before if line == _as_read(before) else spellings[line]
        own = {_as_read(word): word for word in _FOREIGN.findall(before)}
        return _FOREIGN.sub(lambda word: own.get(word[0]) or words.get(word[0], word[0]), line)

    pieces = []
    for number, line in enumerate(new):
        at = pairs.get(number, len(stored))
        pieces.append(spell(line, stored[at] if at < len(stored) else ""))
        pieces.append(ends[at] if at < len(ends) else usual_end)
    with suppress(UnicodeError):
        data = "".join([bom, *pieces[:-1], tail]).encode(codec, errors)
        if decode_text(data, path) == text:
            return data
    raise InputError(f"{path}: its encoding cannot hold the new text. Save it as UTF-8 first.")


def read_head(path: Path) -> str:
    """Return the text of about the first 4096 bytes of a file."""
    head = read_start(path, _HEAD_BYTES)
    if len(head) == _HEAD_BYTES:  # so it may end within a character, whose bytes are not ASCII
        while not head[-4:].isascii():
            head = head[:-4]
    return decode_text(head, path)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """Return a file's text, from any common encoding, with LF line ends. `limit` is in bytes."""
    read_start(path, 1)
    if path.stat().st_size > limit:
        raise InputError(
            f"{path}: this kind of text file can be {limit >> 20} MB at most. "
            "Check that this is the right file."
        )
    return decode_text(read_start(path, path.stat().st_size), path)


def lines_of(text: str, path: Path, most: int = MAX_LINES) -> list[str]:
    """Split the text into lines, and raise InputError if they are too many or too long."""
    if text.count("\n") > most or max(map(len, lines := text.split("\n"))) > MAX_LINE_LENGTH:
        raise InputError(
            f"{path}: it can have {most:,} lines of {MAX_LINE_LENGTH:,} letters at most. "
            "Write one map row a line, or scale the map down."
        )
    return lines
