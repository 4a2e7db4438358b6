"""Tables as programs and people save them: what is read, what is passed over, and what is said."""

import contextlib
import csv
import io
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierviz import InputError, read_dataset
from hierviz.base.notices import Notice
from hierviz.data.cells import grid, read_cells, sheet_names, split_text
from hierviz.data.tables.table import ReadOptions, parse_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FAULTS = Path(__file__).parents[1] / "faults"
BIRDS = "x,y,label\n1.5,7,owl\n2.5,9,gull\n3.5,4,owl\n0.5,2,gull\n"
COLUMNS = {"x": [1.5, 2.5, 3.5, 0.5], "y": [7, 9, 4, 2], "label": ["owl", "gull", "owl", "gull"]}


def parse(content, **options):
    table = parse_table(content if isinstance(content, bytes) else content.encode(), ReadOptions(**options))
    assert all(isinstance(notice, Notice) for notice in table.notices)
    return table


def values(table):
    return {
        name: column.cells.to_pylist() if column.numbers is None else column.numbers.tolist()
        for name, column in table.columns.items()
    }


def warned(table):
    return " ".join(notice for notice in table.notices if notice.kind == "warning")


def workbook(rows, merged=(), change=lambda book: None):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    change(book)
    book.save(buffer)
    return buffer.getvalue()


def parquet(table, **options):
    buffer = io.BytesIO()
    pq.write_table(table, buffer, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "label", "n_rows", "features", "first_row", "words"),
    [
        ("spaces.data", "label", 12, ["x1", "x2"], [1.01, -0.61], ""),
        ("orange.tab", "label", 12, ["x1", "x2"], [1.01, -0.61], "Lines 2 to 3 were skipped"),
        ("total_row.csv", "label", 9, ["x1", "x2"], [-2.47, 0.62], "Left out line 11"),
        ("spss_null.csv", "label", 12, ["x1", "x2"], [np.nan, -0.61], "2 empty cells"),
        ("footer.csv", "Species", 120, ["Mass (g)", "Länge"], [1012.6, 9.6], "Line 123 was skipped as a footer"),
        ("repeated_header.csv", "Species", 120, ["Mass", "SD", "Length", "SD (2)"], [1012.6, 1.5, 9.6, 0], "“SD (2)”"),
    ],
)
def test_files_that_were_once_misread(name, label, n_rows, features, first_row, words):
    data = read_dataset(FAULTS / name, label)
    numbers = data.X.select_dtypes("number")
    assert (len(data), list(numbers.columns)) == (n_rows, features)
    np.testing.assert_array_equal(numbers.iloc[0], first_row)
    assert words in " ".join(data.notices)
    if label == "label":
        assert set(data.y) == {"owl", "gull", "cod"}


def test_arff_is_refused_by_name():
    for start in (b"", b"% Birds, by weight\n% and length\n"):
        with pytest.raises(InputError, match="ARFF"):
            parse(start + (FAULTS / "tiny.arff").read_bytes())


@pytest.mark.parametrize(
    "text",
    [
        BIRDS.replace(",", " "),
        "  " + BIRDS.replace(",", "    ").replace("\n", " \n  "),
        BIRDS.replace(",", "  ").replace(".", ","),
        "Birds\n" + BIRDS.replace(",", " "),
        BIRDS.replace(",", " ").replace("owl", '"owl"'),
    ],
)
def test_runs_of_spaces_separate_cells(text):
    assert values(parse(text)) == values(parse(text, delimiter=" ")) == COLUMNS
    assert parse(text).options.delimiter == " "


def test_spaces_inside_cells_are_not_taken_for_a_delimiter():
    assert list(parse("My 2 birds\nBy 1 man\nthe site,the label\nsite 1,a\nsite 2,b").columns) == [
        "the site",
        "the label",
    ]
    assert values(parse("the colour\ndark red\nlight blue")) == {"the colour": ["dark red", "light blue"]}
    assert values(parse("mass\n1 234\n2 345")) == {"mass": [1234, 2345]}
    assert values(parse("a b\tc d\n1 x\t2 y")) == {"a b": ["1 x"], "c d": ["2 y"]}
    with pytest.raises(InputError, match="holds a space needs quotes"):
        parse("x y label\n1.5 2.5 Gadus morhua\n2.5 3.5 Esox lucius\n")


def test_tabs_count_as_spaces_once_spaces_are_chosen():
    assert values(parse(BIRDS.replace(",", " \t\t"), delimiter=" ")) == COLUMNS


def test_the_row_names_of_r_are_not_data():
    table = parse('"x" "label"\n"1" 0.5 "sea gull"\n"2" 1.5 "owl"\n')
    assert values(table) == {"column 1": [1, 2], "x": [0.5, 1.5], "label": ["sea gull", "owl"]}
    assert "one cell short" in table.notices[0]


def test_the_cells_for_a_tree_are_left_as_they_are():
    text = "a  1\na  2\nTotal  3\n"
    assert split_text(text).rows() == read_cells(text.encode()).rows() == [["a  1"], ["a  2"], ["Total  3"]]
    assert read_cells(b"a,a\n1,2\n\nnote").rows() == [["a", "a"], ["1", "2"], ["note", ""]]


@given(st.lists(st.lists(st.text('aé猫,"\n ', max_size=3), min_size=1, max_size=5), max_size=12))
def test_ragged_rows_survive_being_gathered_in_batches(rows):
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grid, "_BATCH_CELLS", 4)
        cells = split_text(buffer.getvalue(), ",")
    filled = [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]
    assert cells.widths.tolist() == [len(row) for row in filled]
    assert cells.rows() == [row + [""] * (max(cells.widths) - len(row)) for row in filled]


@pytest.mark.parametrize(
    "footer",
    [
        "Exported by a program",
        "Source: a survey,,",
        "\nSource: one, two",
        "\nSource: one, two, three",
        "Notes: one, two, three, four",
        "\n4,,\nrows in all",
        "(4 rows)\n\n# the end",
    ],
)
def test_a_footer_is_skipped_with_a_warning(footer):
    table = parse(BIRDS + footer)
    assert values(table) == COLUMNS
    assert "skipped as a footer" in warned(table)


def test_rows_of_data_are_not_taken_for_a_footer():
    for ending in ("4.5,,", ",,owl", "\n4.5,1,cod", "NA,NA,cod"):
        table = parse(BIRDS + ending)
        assert (len(table.lines), table.notices) == (5, ())
    with pytest.raises(InputError, match="Line 6 has 2 cells"):
        parse(BIRDS + "4.5,1")
    with pytest.raises(InputError, match="Line 6 has 1 cell"):
        parse(BIRDS + "a note\n4.5,1,owl")


@pytest.mark.parametrize("below", ["g,cm,", "(g),(cm),name", "continuous,continuous,discrete\n,,class"])
def test_units_and_types_below_the_header_are_skipped_with_a_warning(below):
    table = parse(BIRDS.replace("\n", f"\n{below}\n", 1))
    assert values(table) == COLUMNS
    assert "more of the header" in warned(table)


def test_an_orange_header_needs_no_numbers_below_it():
    table = parse("hair\tlabel\nd\td\n\tclass\nyes\tcat\nno\tcod\n")
    assert values(table) == {"hair": ["yes", "no"], "label": ["cat", "cod"]}


def test_a_stray_word_in_the_first_row_is_not_taken_for_a_unit():
    assert parse("x,label\noops,a\n1,a\n2,b").columns["x"].strays.tolist() == [0]


def test_two_headers_are_queried():
    raw = (FAULTS / "two_headers.csv").read_bytes()
    with pytest.raises(InputError, match="Lines 1 and 2 both look like a header"):
        parse(raw)
    assert parse(raw, header_row=2).columns["Mass (g)"].numbers[0] == 1012.6


def test_repeated_names_never_displace_another_column():
    table = parse("x,x,x (2),x\n1,2,3,4\n5,6,7,8")
    assert values(table) == {"x": [1, 5], "x (2)′": [2, 6], "x (2)": [3, 7], "x (3)": [4, 8]}
    assert table.notices[0].subject == ("x (2)′", "x (3)")


def test_the_header_of_a_joined_file_is_not_a_row():
    table = parse(BIRDS + BIRDS)
    assert values(table) == {name: column * 2 for name, column in COLUMNS.items()}
    assert table.lines.tolist() == [2, 3, 4, 5, 7, 8, 9, 10]
    assert "line 6" in warned(table)


@pytest.mark.parametrize(
    "summary", ["8,22,TOTAL", "Grand total:,22,", "\n2,5.5,Mean\n1.3,3.1,SD", "8,22,Summe\n\nBy a program"]
)
def test_a_closing_summary_is_left_out(summary):
    table = parse(BIRDS + summary)
    assert values(table) == COLUMNS
    assert "as a summary" in warned(table)


@pytest.mark.parametrize("rows", ["8,22,all", "8,22,", "5,11,owl Total\n1,1,gull", "5,11,Subtotal\n1,1,gull"])
def test_a_doubtful_total_is_kept_and_flagged(rows):
    table = parse(BIRDS + rows)
    assert 6 in table.lines
    assert "looks like a total" in warned(table)
    assert "ine 6" in warned(table)


def test_a_class_may_be_called_average():
    table = parse("x,label\n1.5,good\n2.5,average\n7.5,poor\n3.5,average")
    assert (len(table.lines), table.notices) == (4, ())


def test_a_merged_cell_holds_for_every_row_that_it_spans():
    data = read_dataset(FAULTS / "merged.xlsx", levels=["family", "species"])
    assert list(data.y) == [name for name in ("owl", "gull", "cod", "eel") for _ in range(3)]
    raw = workbook([[], [None, "bird", "owl"], [None, None, "gull"], [None, None, "cod"]], ["B2:B3"])
    assert read_cells(raw).rows() == [["", "bird", "owl"], ["", "bird", "gull"], ["", "", "cod"]]


def test_merged_titles_headers_and_tall_rows_add_nothing():
    rows = [["Birds"], ["x", "label"], [], [1.5, "owl"], [], [2.5, "gull"], [0.5, "owl"], ["By a program"]]
    table = parse(workbook(rows, ["A1:B1", "A2:A3", "B2:B3", "A4:A5", "B4:B5", "A8:B8"]))
    assert values(table) == {"x": [1.5, 2.5, 0.5], "label": ["owl", "gull", "owl"]}


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_on_request(state):
    def add_lists(book):
        sheet = book.create_sheet("lists", 0)
        sheet.sheet_state, book.active = state, 1
        for word in ["word", *"abcdefgh"]:
            sheet.append([word])

    raw = workbook([["x", "label"], [1.5, "owl"]], change=add_lists)
    assert values(parse(raw)) == {"x": [1.5], "label": ["owl"]}
    assert values(parse(raw, sheet="lists")) == {"word": list("abcdefgh")}
    assert sheet_names(raw) == ("lists", "Sheet")


@pytest.mark.parametrize("error", ["#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#N/A", "#WERT!"])
def test_a_spreadsheets_errors_are_empty_cells(error):
    x, label = parse(f"x,label\n1,a\n{error},{error}\n{error},a\n2,b").columns.values()
    np.testing.assert_array_equal(x.numbers, [1, np.nan, np.nan, 2])
    assert len(x.strays) == 0
    assert label.text().isna().tolist() == [False, True, False, False]


def test_none_among_counts_is_a_stray_word():
    columns = parse("few,many,word\n1,none,none\nnone,None,some\n2,none,none\n3,2,some").columns
    assert (columns["few"].strays.tolist(), columns["many"].strays.tolist()) == ([1], [0, 1, 2])
    assert columns["word"].numbers is None


@pytest.mark.parametrize("options", [{}, {"row_group_size": 2}, {"use_dictionary": False}])
def test_parquet_keeps_its_types(options):
    stored = {
        "code": pa.array(["01", "1", None]),
        "large": pa.array(["01", " 1", "2"], pa.large_string()),
        "level": pa.array(["3", "4", "3"]).dictionary_encode(),
        "count": pa.array([1, None, 3], pa.int8()),
        "single": pa.array([0.1, 1.234, None], pa.float32()),
        "price": pa.array([Decimal("1.234"), Decimal("2.500"), None]),
        "flag": pa.array([True, False, None]),
        "nothing": pa.array([None] * 3),
    }
    table = parse(parquet(pa.table(stored), **options))
    expected = {
        "code": ["01", "1", ""],
        "large": ["01", "1", "2"],
        "level": ["3", "4", "3"],
        "count": [1, np.nan, 3],
        "single": [0.1, 1.234, np.nan],
        "price": [1.234, 2.5, np.nan],
        "flag": [1, 0, np.nan],
        "nothing": ["", "", ""],
    }
    np.testing.assert_equal(values(table), expected)
    assert table.columns["count"].cells.to_pylist() == ["1", "", "3"]


def test_a_pandas_category_of_numbers_is_text():
    raw = pd.DataFrame({"site": pd.Categorical([3, 10, 3]), "x": [1, 2, 4]}).to_parquet()
    assert values(parse(raw)) == {"site": ["3", "10", "3"], "x": [1, 2, 4]}


def test_parquet_with_repeated_names_or_bytes():
    assert values(parse(parquet(pa.table([[1], ["a"]], names=["x", "x"])))) == {"x": [1], "x (2)": ["a"]}
    with pytest.raises(InputError, match="“image” holds neither numbers nor text"):
        parse(parquet(pa.table({"image": [b"\xff\xd8"]})))


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_parquet_text_that_is_stored_as_differences(encoding):
    options = {"use_dictionary": False, "column_encoding": {"label": encoding}, "row_group_size": 3}
    assert values(parse(parquet(pa.table(COLUMNS), **options))) == COLUMNS


def test_damage_to_parquet_metadata_is_never_a_crash():
    raw = parquet(pa.table({"x": [1.5, None], "label": ["owl", "gull"]}), store_schema=False)
    for position in range(len(raw) - 8 - int.from_bytes(raw[-8:-4], "little"), len(raw)):
        with contextlib.suppress(InputError):
            parse(raw[:position] + bytes([raw[position] ^ 2]) + raw[position + 1 :])


@pytest.mark.parametrize("spelling", ["({})", "{}-", "<{}"])
def test_numbers_in_another_notation_are_strays_and_not_categories(spelling):
    cells = ["0.5", *(spelling.format(number) for number in (1.5, 2.5, 3.5))]
    table = parse("x,label\n" + "".join(f"{cell},a\n" for cell in cells))
    assert table.columns["x"].strays.tolist() == [1, 2, 3]


def test_a_long_table_is_read_whole_and_its_ids_are_left_out(tmp_path):
    rows = np.arange(60_000)
    frame = pd.DataFrame(
        {"x": rows / 8 - 99, "key": [f"k{row}" for row in rows], "note": [f"on day {row}" for row in rows]}
    )
    frame.assign(hint=rows % 2 / 2, label=np.where(rows % 2, "a", "b")).to_csv(tmp_path / "table", index=False)
    data = read_dataset(tmp_path / "table", "label")
    np.testing.assert_array_equal(data.X["x"], frame["x"])
    for words in ("“key”: it looks like an ID", "“note”: it holds free text", "“hint” may give the label away"):
        assert words in " ".join(data.notices)
