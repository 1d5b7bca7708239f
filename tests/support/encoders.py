"""Writers from the formats' specifications, for what Pillow cannot write."""

import struct
import zlib

import numpy as np


def write_png(path, samples, color_type, size=None):
    """A 16-bit PNG from the format's specification, since Pillow cannot write most of them."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", *(size or samples.shape[1::-1]), 16, color_type, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return path


def write_bmp(path, words, bits, masks, top_down=False):
    height, width = words.shape
    rows = (row.astype(f"<u{bits // 8}").tobytes() for row in words[:: 1 if top_down else -1])
    data = b"".join(row + bytes(-len(row) % 4) for row in rows)
    info = struct.pack(
        "<IiiHHI20x3I", 40, width, -height if top_down else height, 1, bits, 3, *masks
    )
    path.write_bytes(b"BM" + struct.pack("<I4xI", 66 + len(data), 66) + info + data)
    return path


def _lzw(data):
    table, width, bits, word = {}, 9, f"{256:09b}", b""

    def code(word):
        return f"{word[0] if len(word) == 1 else table[word]:0{width}b}"

    for byte in (data[at : at + 1] for at in range(len(data))):
        if not word or word + byte in table:
            word += byte
            continue
        bits += code(word)
        table[word + byte], word = 258 + len(table), byte
        width = (258 + len(table)).bit_length()
        if 258 + len(table) == 4094:
            bits, table, width = bits + f"{256:012b}", {}, 9
    bits += code(word) + f"{257:0{(259 + len(table)).bit_length()}b}"
    return bytes(int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8))


def _tiff_block(block, order, compression, predictor):
    if predictor == 3:
        planes = block.astype(block.dtype.newbyteorder(">")).view(np.uint8)
        rows = planes.reshape(*block.shape, -1).swapaxes(1, 2).reshape(len(block), -1)
        data = np.diff(rows, prepend=np.uint8(0)).tobytes()
    else:
        words = block.view(f"u{block.itemsize}")
        words = np.diff(words, prepend=words.dtype.type(0)) if predictor == 2 else words
        data = words.astype(words.dtype.newbyteorder(order)).tobytes()
    return {1: bytes, 5: _lzw, 8: zlib.compress}[compression](data)


def write_tiff(path, grid, order="<", compression=1, predictor=1, tiled=False, big=False, tags=()):
    """One band. `tags` are more of them, by number: text, whole numbers or floats."""
    height, width = grid.shape
    if tiled:
        wide = np.pad(grid, [(0, -count % 16) for count in grid.shape])
        blocks = [
            wide[y : y + 16, x : x + 16] for y in range(0, height, 16) for x in range(0, width, 16)
        ]
    else:
        blocks = [grid[y : y + 50] for y in range(0, height, 50)]
    packed = [_tiff_block(np.ascontiguousarray(b), order, compression, predictor) for b in blocks]
    lengths = [len(each) for each in packed]
    offsets = (16 + np.cumsum([0, *lengths[:-1]])).tolist()
    fields = {256: [width], 257: [height], 258: [8 * grid.itemsize], 259: [compression], 262: [1]}
    fields |= {317: [predictor], 339: ["uif".index(grid.dtype.kind) + 1]} | dict(tags)
    fields |= (
        {322: [16], 323: [16], 324: offsets, 325: lengths}
        if tiled
        else {273: offsets, 278: dict(tags).get(278, [50]), 279: lengths}
    )
    body, entries, word = b"".join(packed), b"", order + "IQ"[big]
    for tag, values in sorted(fields.items()):
        if isinstance(values, str):
            kind, count, data = 2, len(values) + 1, values.encode() + b"\0"
        else:
            kind, code = (12, "d") if isinstance(values[0], float) else (4, "I")
            count, data = len(values), struct.pack(f"{order}{len(values)}{code}", *values)
        if len(data) > 4 + 4 * big:
            body, data = body + data, struct.pack(word, 16 + len(body))
        entries += (
            struct.pack(f"{order}HH", tag, kind)
            + struct.pack(word, count)
            + data.ljust(4 + 4 * big, b"\0")
        )
    version = struct.pack(f"{order}HHH", 43, 8, 0) if big else struct.pack(f"{order}H", 42)
    head = (b"II" if order == "<" else b"MM") + version + struct.pack(word, 16 + len(body))
    count = struct.pack(order + "HQ"[big], len(fields))
    path.write_bytes(head.ljust(16, b"\0") + body + count + entries + bytes(8))
    return path


def write_exr(path, channels, tile=None):
    """Uncompressed, from float16 or float32 grids by name."""
    names = sorted(channels)
    height, width = channels[names[0]].shape
    listing = b"".join(
        name.encode() + struct.pack("<xI4xii", channels[name].itemsize // 2, 1, 1) for name in names
    )
    attributes = [
        ("channels", "chlist", listing + b"\0"),
        ("compression", "compression", b"\0"),
        ("dataWindow", "box2i", struct.pack("<4i", 3, -2, width + 2, height - 3)),
    ]
    if tile:
        attributes.append(("tiles", "tiledesc", struct.pack("<IIx", tile, tile)))
    head = struct.pack("<II", 20000630, 0x202 if tile else 2)
    for name, kind, value in attributes:
        head += f"{name}\0{kind}\0".encode() + struct.pack("<I", len(value)) + value
    blocks = []
    for y in range(0, height, tile or 1):
        for x in range(0, width, tile or width):
            rows = range(y, min(y + (tile or 1), height))
            data = b"".join(
                channels[n][row, x : x + (tile or width)].tobytes() for row in rows for n in names
            )
            label = (
                struct.pack("<4i", x // tile, y // tile, 0, 0) if tile else struct.pack("<i", y - 2)
            )
            blocks.append(label + struct.pack("<I", len(data)) + data)
    offsets = len(head) + 1 + 8 * len(blocks) + np.cumsum([0, *map(len, blocks[:-1])])
    path.write_bytes(head + b"\0" + offsets.astype("<u8").tobytes() + b"".join(blocks))
    return path
