import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from hierviz import InputError, read_dataset
from hierviz.base import limits
from hierviz.data.tables.table import parse_table
from tests.helpers import tree_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = pd.DataFrame(
    {
        "größe": [1.5, 2.25, np.nan, 1234.5, -0.125, 7.0],
        "count": [3.0, 1.0, 4.0, 1.0, 5.0, 9.0],
        "colour": ["red", "blue", "red", "grün", "blue", "red"],
        "label": ["café", "NA", "01", "1", "café", "NA"],
    }
)


def to_bytes(writer, **options):
    buffer = io.BytesIO()
    getattr(CLEAN, writer)(buffer, **options)
    return buffer.getvalue()


CSV = CLEAN.to_csv(index=False)
SAVED = {
    "plain": CSV.encode(),
    "utf-8 with a mark": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 with tabs": to_bytes("to_csv", index=False, sep="\t", encoding="utf-16"),
    "german excel": to_bytes("to_csv", index=False, sep=";", decimal=",", encoding="cp1252"),
    "quoted decimal commas": to_bytes("to_csv", index=False, decimal=","),
    "thousands": CSV.replace("1234.5", '"1,234.5"').encode(),
    "german thousands": to_bytes("to_csv", index=False, sep=";", decimal=",").replace(b"1234,5", b"1.234,5"),
    "title": ("My data,,,\n,,,\n" + CSV).encode(),
    "export details": ("Exported,2024-01-01\nBy,a program\n\n" + CSV).encode(),
    "blank rows": (CSV.replace("\n", "\n\n", 2) + ",,,\n  \n").encode(),
    "stray spaces": CSV.replace(",", " , ").encode(),
    "index column": to_bytes("to_csv"),
    "trailing comma": CSV.replace("\n", ",\n").encode(),
    "sep line": b"sep=;\n" + to_bytes("to_csv", index=False, sep=";"),
    "missing as NA": to_bytes("to_csv", index=False, na_rep="NA"),
    "xlsx": to_bytes("to_excel", index=False),
    "xlsx, offset": to_bytes("to_excel", startrow=2, startcol=1),
    "parquet": to_bytes("to_parquet"),
    "parquet with an index": to_bytes("to_parquet", index=True),
}


@pytest.fixture
def read(tmp_path):
    def read(content, label="label", **options):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_dataset(path, label=label, **options)

    return read


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, name):
    data = read(SAVED[name])
    assert list(data.X.columns) == ["größe", "count", "colour"]
    np.testing.assert_array_equal(data.X.iloc[:, :2], CLEAN.iloc[:, :2])
    assert list(data.X["colour"]) == list(CLEAN["colour"])
    assert list(data.y) == list(CLEAN["label"])


def test_x_is_raw(read):
    X = read(CSV).X
    assert [str(kind) for kind in X.dtypes] == ["float64", "float64", "category"]
    assert np.isnan(X["größe"][2])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("x,label\n", "no rows"),
        ("x,label\n1,a\ninf,b\n2,a", "“x” has “inf” in row 3, an infinite"),
        ("x,label\n1,a\n1e999,b\n2,a", "infinite"),
        ("x,label\n1,a\n2,a", "single class"),
        ("x,y\n1,a\n2,b", "no column “label”"),
        ("x,label\n1,a\n2,b\noops,a\n4,b", "“x” has “oops” in row 4"),
        ("x,label\n1,a\n2,5,b\n3,a", "Line 3 has 3 cells"),
        ("x,y,label\n1,2,a\n2,b\n3,4,a", "Line 3 has 2 cells"),
        ('x,label\n1,a\n2,"b\n3,a\n', "Line 3 opens a quotation mark"),
        ('x,label\n"1,234",a\n"2,500",b', "decimals or thousands"),
        ("x;label\n1.200;a\n950;b", "decimals or thousands"),
        ("x,label\n1,a\n1,b", "no usable feature"),
        (b"PK\x03\x04broken", "damaged"),
        (b"PAR1\x15broken", "damaged"),
        (bytes(range(256)) + b"\x81", "not text"),
    ],
)
def test_a_refusal_names_the_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_the_longest_sheet_is_read_and_doubtful_text_numbers_are_refused(read):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("data")
    for row in (["x", "mass", "label"], ["0,5", "7.642", "a"], ["1,25", "900", "b"]):
        sheet.append(row)
    book.save(buffer)
    with pytest.raises(InputError, match="decimals or thousands"):
        read(buffer.getvalue())
    assert list(read(buffer.getvalue(), decimal=",").X["mass"]) == [7642, 900]


def test_labels_that_look_alike_stay_apart_with_a_notice(read):
    data = read("x,label\n1,sea gull\n2,sea\xa0gull\n3,Sea gull.\n4,owl")
    assert len(data.hierarchy.leaves) == 3
    assert "look alike" in data.notices[0]


def test_each_choice_can_be_corrected(read):
    assert list(read('x,label\n"1,234",a\n"2,500",b', decimal=".").X["x"]) == [1234, 2500]
    assert list(read('x,label\n"1,234",a\n"2,500",b', decimal=",").X["x"]) == [1.234, 2.5]
    assert read("x,label\n1,a\n2,b\noops,a\n4,b", stray_words="empty").X["x"].isna().sum() == 1
    assert len(read("old,names\nx,label\n1,a\n2,b", header_row=2)) == 2


def test_a_first_row_of_data_is_not_lost(read):
    assert len(read("5.1,3.5,a\n4.9,3.0,b\n4.7,3.2,a", label="column 3")) == 3
    assert list(read("400,410,label\n4.9,3.0,b\n4.7,3.2,a").X.columns) == ["400", "410"]


def test_poor_features_are_left_out_and_giveaways_flagged(read):
    n = np.arange(40)
    frame = pd.DataFrame({"x": n % 7, "patient_id": n * 3, "same": 1, "note": [f"seen on day {i}" for i in n]})
    frame = frame.assign(hint=np.where(n % 2, "odd", "even"), label=np.where(n == 0, "", np.where(n % 2, "a", "b")))
    with pytest.warns(UserWarning, match="“hint” may give the label away"):
        data = read(frame.to_csv(index=False))
    assert list(data.X.columns) == ["x", "hint"]
    for words in (
        "“patient_id”: it looks like an ID",
        "“same”: it is constant",
        "“note”: it holds free text",
        "left to be classified: 1 row",
    ):
        assert any(words in notice for notice in data.notices)


def test_levels_and_paths_give_the_tree(read):
    by_levels = read(
        "x,top,low\n1,bird,owl\n2,bird,other\n3,fish,other\n4,fish,cod\n5,bird,\n6,,cod", None, levels=["top", "low"]
    )
    by_paths = read("x,p\n1,bird/owl\n2,bird/other\n3,fish/other\n4,fish/cod\n5,bird\n6,fish/cod", None, paths="p")
    assert list(by_levels.y) == list(by_paths.y) == ["owl", "bird/other", "fish/other", "cod", "bird", "cod"]
    assert by_levels.hierarchy == by_paths.hierarchy


def test_a_missing_parent_invents_no_class_and_oddities_get_a_notice(read):
    data = read("w,f,s\n1,A,x\n2,B,z\n3,,x\n4,A,y\n5,B,q", None, levels=["f", "s"])
    assert list(data.y) == ["x", "z", "x", "y", "q"]
    assert "line 2 runs over" in read('w,n,label\n1,",a\n2,x,b\n3,",a\n4,x,b\n5,x,a').notices[0]
    assert "“NA” was read as a class" in read("w,label\n1,a\n2,NA").notices[0]


def test_group_and_split_columns(read):
    data = read("x,g,part,label\n1,u,Train,a\n2,u,train,b\n3,v,TEST,a", group="g", split="part")
    assert (list(data.X.columns), list(data.groups), list(data.is_test)) == (
        ["x"],
        ["u", "u", "v"],
        [False, False, True],
    )


def test_labels_match_loosely_only_where_that_is_unambiguous(read):
    tree = tree_of("((Sea_Gull,other)bird,(hid,hId,other)fish,7);")
    data = read("x,label\n1,sea gull\n2,hId\n3,bird > other\n4,FISH\n5,7.0", hierarchy=tree)
    assert list(data.y) == ["Sea_Gull", "hId", "bird/other", "fish", "7"]
    for label, cause in (("HID", "could mean"), ("other", "could mean"), ("Sea_Gul", "Did you mean “Sea_Gull”")):
        with pytest.raises(InputError, match=cause):
            read(f"x,label\n1,hid\n2,{label}", hierarchy=tree)


def test_limits_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="1,000,000 rows"):
        read("x,label\n" + "1,a\n" * 1_000_001)
    with pytest.raises(InputError, match="20,000 features"):
        read("," * 30_000 + "\n")
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(buffer)
    with pytest.raises(InputError, match="cells"):
        read(buffer.getvalue())
    monkeypatch.setattr(limits, "TABLE_BYTES", limits.MB)
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2 * limits.MB)
    with pytest.raises(InputError, match="Unpacked"):
        read(buffer.getvalue())


def test_the_mice_as_found_give_the_clean_numbers(public):
    folder = public / "data" / "mice_protein"
    found, clean = (
        read_dataset(folder / "as_found_semicolon_decimal_comma.csv", "class"),
        read_dataset(folder / "data.csv", "label"),
    )
    pd.testing.assert_frame_equal(found.X.select_dtypes("number"), clean.X)
    notices = " ".join(found.notices)
    assert "“MouseID”: it looks like an ID" in notices
    assert "“Genotype”, “Treatment”, “Behavior” may give the label away" in notices


@pytest.mark.parametrize(("header", "n_unlabelled"), [("text,label", 3), ("text,label", 40), ("text,group,label", 40)])
def test_texts_without_labels_at_the_end_are_rows_and_no_footer(header, n_unlabelled):
    commas = header.count(",")
    labelled = [f"job number {n}" + f",kind {n % 2}" * commas for n in range(60)]
    lines = [header, *labelled, *(f"other job {n}" + "," * commas for n in range(n_unlabelled))]
    assert len(parse_table("\n".join(lines).encode()).lines) == 60 + n_unlabelled
