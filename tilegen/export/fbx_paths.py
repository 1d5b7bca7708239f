"""Taking the user's folders out of a binary FBX file, which Blender's exporter has no option for.

The file is a tree of records. Each begins with the offset of its own end, so shortening one string
means writing all of them again.
"""

import re
import struct

_HEADER_BYTES, _FOOTER_ID_BYTES, _TRAILER_BYTES = 27, 20, 140
_FIRST_WIDE_VERSION = 7500
_FILE_RECORDS = b"FileName", b"Filename", b"RelativeFilename"


def _pack_string(text: bytes) -> bytes:
    return b"S" + struct.pack("<I", len(text)) + text


def _unpack_strings(values: bytes) -> list[bytes]:
    strings = []
    while values:
        end = 5 + struct.unpack_from("<I", values, 1)[0]
        strings.append(values[5:end])
        values = values[end:]
    return strings


def _clean_values(name: bytes, values: bytes) -> bytes:
    """Return a record's values with only the name of a texture's file, and nothing of a .blend."""
    is_blend = name == b"P" and values.startswith(_pack_string(b"Original|ApplicationNativeFile"))
    is_texture = name == b"P" and values.startswith(
        _pack_string(b"Path") + _pack_string(b"KString") + _pack_string(b"Url")
    )
    if not (is_blend or is_texture or name in _FILE_RECORDS):
        return values
    *others, path = _unpack_strings(values)
    kept = b"" if is_blend else re.split(rb"[/\\]", path)[-1]
    return b"".join(map(_pack_string, [*others, kept]))


def _copy_record(data: bytes, start: int, head: struct.Struct, out: bytearray) -> int:
    """Append the cleaned record at `start` and those within it, and return where it ends."""
    end, count, length, name_length = head.unpack_from(data, start)
    place, at = len(out), start + head.size
    out += bytes(head.size)
    if not end:  # an empty record closes each list
        return at
    name, at = data[at : at + name_length], at + name_length
    values = _clean_values(name, data[at : at + length])
    out += name + values
    at += length
    while at < end:
        at = _copy_record(data, at, head, out)
    head.pack_into(out, place, len(out), count, len(values), name_length)
    return end


def strip_paths(data: bytes) -> bytes:
    """Return the file with its textures named as lying beside it."""
    (version,) = struct.unpack_from("<I", data, _HEADER_BYTES - 4)
    head = struct.Struct("<3QB" if version >= _FIRST_WIDE_VERSION else "<3IB")
    out, at, is_last = bytearray(data[:_HEADER_BYTES]), _HEADER_BYTES, False
    while not is_last:
        is_last = not head.unpack_from(data, at)[0]
        at = _copy_record(data, at, head, out)
    out += data[at : at + _FOOTER_ID_BYTES]
    return bytes(out + bytes(16 - len(out) % 16) + data[-_TRAILER_BYTES:])
