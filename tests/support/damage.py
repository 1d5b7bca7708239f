"""Damaging a file again and again. FUZZ_SECONDS=60 goes on for that long, with new damage."""

import os
import random
import re
import time
import tracemalloc
from itertools import count

from tilegen import InputError

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
PIECES = [
    b"\0",
    b"\xff\xff\xff\x7f",
    b"\xff" * 8,
    b"\n",
    b" ",
    *b'- / , ; " # = [ . \\ 1e999 nan 99999999'.split(),
]
VALUES = b'0 -1 0.5 1e30 1e999 NaN nan 99999999 null true "" "x" [] {} [1] [[1,2]] ["a",1]'.split()
VALUES += [b"9" * 400, b"[" * 400 + b"]" * 400]
_VALUE = re.compile(rb'"[ !#-~]*"|-?\d[\d.e+-]*|true|false|null|\[[ -Z^-~]*\]')


def change_bytes(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.randbytes(1), chance.choice(PIECES), b""])
        data[at : at + chance.choice([len(piece), len(piece), 0, chance.randrange(9)])] = piece
    return bytes(data)


def change_value(data, chance):
    """Put another value in the place of one, so that JSON or TOML mostly stays well formed."""
    found = _VALUE.search(data, chance.randrange(len(data))) or _VALUE.search(data)
    if data.count(b'"', 0, found.start()) % 2:
        found = _VALUE.search(data, data.rindex(b'"', 0, found.start())) or found
    return data[: found.start()] + chance.choice(VALUES) + data[found.end() :]


def add_conflict(data, chance):
    """Return it as git leaves a file in which two people changed one line."""
    lines = data.splitlines(keepends=True)
    line = lines[at := chance.randrange(len(lines))].rstrip(b"\n") + b"\n"
    lines[at] = b"<<<<<<< HEAD\n%s=======\n%s>>>>>>> theirs\n" % (line, line.replace(b"1", b"2"))
    return b"".join(lines)


def fuzz(path, damage, read, rounds, named=""):
    """`read` asserts what it can. It may raise our error, with `named` in it, and nothing else."""
    original, deadline = path.read_bytes(), time.monotonic() + SECONDS
    chance = random.Random(time.time() if SECONDS else 0)
    read()
    tracemalloc.start()
    try:
        for round_ in count():
            if round_ > rounds and time.monotonic() > deadline:
                break
            path.write_bytes(data := damage(original, chance))
            try:
                read()
            except InputError as error:
                assert named in str(error), data
            except Exception as error:
                raise AssertionError(data) from error
            assert tracemalloc.get_traced_memory()[1] < 50 * 2**20, data
    finally:
        tracemalloc.stop()
        path.write_bytes(original)
