import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierviz import InputError
from hierviz.base.text import ENCODINGS, decode, encoding_notices
from hierviz.data.tables.table import ReadOptions, parse_table

RUSSIAN = "x,label\n1,кошка\n2,собака\n"
FRENCH = "x,label\n1,café\n2,thé\n3,café\n"
ASCII_ROWS = b"x,label\n" + b"1.5,owl\n" * 150_000


def labels(table):
    return table.columns["label"].cells.to_pylist()


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff`")), st.sampled_from(["utf_8", "utf_16"]))
def test_unicode_is_always_read_as_unicode(text, encoding):
    assert decode(text.encode(encoding)) == (text, encoding)
    assert encoding_notices(text, encoding) == []


@pytest.mark.parametrize("text", ["✓\n✓\nowl\nowl\n✓\n", "0.72,∑\n0.32,★\n", "# coding: cp1252\ncafé"])
def test_symbols_do_not_make_utf_8_a_code_page(text):
    assert decode(text.encode()) == (text, "utf_8")


def test_a_code_page_is_named_with_a_word_as_read():
    (notice,) = parse_table(RUSSIAN.encode("cp1251")).notices
    assert (notice.kind, "Windows-1252" in notice, "“êîøêà”" in notice) == ("warning", True, True)
    table = parse_table(RUSSIAN.encode("cp1251"), ReadOptions(encoding="windows-1251"))
    assert (labels(table), table.options.encoding) == (["кошка", "собака"], "cp1251")
    assert "Windows-1251 (Cyrillic), which gives “кошка”" in table.notices[0]


def test_a_stray_byte_in_utf_8_shows_in_the_warning():
    (notice,) = parse_table(FRENCH.encode() + b"4,caf\xe9\n").notices
    assert (notice.kind, "“cafÃ©”" in notice) == ("warning", True)


def test_a_stray_byte_in_ascii_is_shown():
    assert "“owlÿ”" in parse_table(b"x,label\n1,owl\n2,owl\xff\n").notices[0]
    with pytest.raises(InputError, match="line 3 has a stray byte"):
        parse_table(b"x,label\n1,owl\n2,owl\x81\n")


def test_the_whole_of_a_large_file_counts():
    table = parse_table(ASCII_ROWS + b"2,caf\xe9\n")
    assert (labels(table)[-1], "“café”" in table.notices[0]) == ("café", True)


@pytest.mark.parametrize("name", ["utf-8-sig", "UTF8", "latin-1", "ISO-8859-15", "utf-16-be", "utf-32", "macroman"])
def test_any_codecs_name_is_accepted(name):
    assert labels(parse_table(FRENCH.encode(name), ReadOptions(encoding=name))) == ["café", "thé", "café"]


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_menu_holds_the_names_that_are_reported(name):
    assert decode("owl".encode(name), name) == ("owl", name)


@pytest.mark.parametrize("name", ["klingon", "base64", "rot13", "undefined", "a\0b"])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match="not an encoding"):
        decode(b"owl", name)


def test_bytes_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match="UTF-8: line 2"):
        decode(FRENCH.encode("cp1252"), "utf-8")
    with pytest.raises(InputError, match="zero byte"):
        decode("x,label".encode("utf_16_le"))
    with pytest.raises(InputError, match="UTF-16"):
        decode("x,label".encode("utf_16")[:-1])


def test_line_ends_and_a_code_fence_leave_the_lines_their_numbers():
    assert decode(b"\xef\xbb\xbf```csv\r\na\rb\r\n```\r\n")[0] == "\na\nb\n\n"
