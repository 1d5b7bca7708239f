"""Opening the user's files, however they were saved."""

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from ..errors import InputError
from .limits import MAX_TEXT_BYTES

FORMAT = 1
"""The version of project files, dictionaries and what is stored in a .blend."""
_STRAY_SPACE = re.compile(r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(\xa0)""")


def read_start(path: Path, count: int) -> bytes:
    """The first bytes of a file."""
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


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_text(path: Path) -> str:
    """The text, in any common encoding, with plain line ends."""
    data = read_start(path, MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(
            f"{path}: text files can be {MAX_TEXT_BYTES >> 20} MB at most. "
            "Check that this is the right file."
        )
    try:
        text = _decode(data)
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path}: this is not a text file. Choose one, or save it as plain text.")
    return re.sub(r"\r+\n|\r", "\n", text).rstrip("\x1a")


def check_format(version: object, where: str) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"{where}: format is {version!r}. Set it to {FORMAT}.")
    if version > FORMAT:
        raise InputError(
            f"{where}: format {version} is from a newer tilegen; this one reads format {FORMAT}. "
            "Install the newer version."
        )


def _plain_space(match: re.Match[str]) -> str:
    """Text pasted from a web page has no-break spaces, which TOML allows only in quotes."""
    return " " if match[1] else match[0]


def read_toml(path: Path) -> dict[str, Any]:
    """A project or dictionary file's tables, less its checked `format` key."""
    try:
        tables = tomllib.loads(_STRAY_SPACE.sub(_plain_space, read_text(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path}: {error}. Write TOML: key = value, with text in quotes and / in paths."
        ) from None
    check_format(tables.pop("format", FORMAT), str(path))
    return tables
