"""Text reads the same however it was saved."""

import pytest

from tilegen import InputError
from tilegen.files.text import decode_text, encode_like, read_head, read_text

UNICODE = ["utf-8", "utf-8-sig"]
UNICODE += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
TEXTS = [
    "",
    "5",
    "wp",
    "hé",
    "[é]\n",
    "€ 5",
    "“x” \u2013 y",
    "~~^^##\n..@@",
    "éé\nàà",
    "1;2\n" * 2000,
]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end(tmp_path, encoding, end):
    for text in TEXTS:
        (path := tmp_path / "a.txt").write_bytes(text.replace("\n", end).encode(encoding))
        assert read_text(path) == text


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("shift", range(4))
def test_a_head_that_ends_within_a_character(tmp_path, encoding, shift):
    text = "# Höhe\nncols 2\nnrows 2\n" + " " * shift + "\U0001f30b" * 2000
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert text.startswith(head := read_head(path))
    assert head.startswith("# Höhe\nncols 2\n")


@pytest.mark.parametrize(
    ("comment", "page"),
    [
        ("メニュー画面の地形、テスト", "shift-jis"),
        ("šťastný kopec…", "cp1250"),
        ("Höhe ü à", "cp437"),
    ],
)
def test_a_comment_in_another_code_page_does_no_harm(tmp_path, comment, page):
    (path := tmp_path / "a.txt").write_bytes(f"# {comment} ok\n1 2\n".encode(page))
    assert read_text(path).split("\n")[1:] == ["1 2", ""]


def test_other_bytes_are_refused(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(bytes(range(256)) * 9)
    with pytest.raises(InputError, match="not a text file"):
        read_text(path)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("bom", "codec"),
    [
        *((bom, codec) for bom in ("", "\ufeff") for codec in ("utf-8", "utf-16-be", "utf-32-le")),
        ("", "cp1251"),
        ("", "shift_jis"),
    ],
)
def test_an_edited_text_keeps_the_other_bytes(tmp_path, bom, codec, end):
    word = "、高さ" if codec == "shift_jis" else "ЃЌ высота"
    before = f"{bom}# {word}{end}seed = 1  # {word}{end}old = 1{end}last = 1".encode(codec)
    after = f"{bom}# {word}{end}new = 1{end}seed = 22  # {word}{end}last = 1".encode(codec)
    text = decode_text(before, tmp_path).replace("seed = 1", "new = 1\nseed = 22")
    assert encode_like(text.replace("old = 1\n", ""), before, tmp_path) == after


def test_mixed_line_ends_stay_where_they_are(tmp_path):
    found = encode_like("a\nB\nc\nd\ne\n", b"a\r\nb\nc\x0cd\r\n\x1a", tmp_path)
    assert found == b"a\r\nB\nc\x0cd\r\ne\r\n\x1a"


def test_a_letter_that_the_code_page_lacks_is_refused(tmp_path):
    with pytest.raises(InputError, match="UTF-8"):
        encode_like("# café\n道\n", b"# caf\xe9\n", tmp_path)
