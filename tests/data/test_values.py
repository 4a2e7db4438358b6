"""A value has one meaning, however a file or a data frame spells it."""

import datetime
import gzip
import io
import json
import warnings
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hierviz import MNL, Hierarchy, InputError, load_run, read_dataset
from hierviz.data.tables.reading import Roles, build_dataset
from hierviz.data.tables.table import parse_table
from hierviz.features.categories import Categories
from hierviz.features.table import TableEncoder
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.results.exports.new_rows import read_new_rows
from tests.helpers import FAULTS, STORED, finished

TREE = Hierarchy.flat(["no", "yes"])
WORDS = ["rain", "sun;", "wind,", "snow", "it's", "très", "cold", "7", "hot"]
N_ROWS = 24
FIRST_DAY = datetime.date(2023, 1, 14)


def random_table(seed):
    """Plain Python values, with None for an empty cell. Every column has some."""
    rng = np.random.default_rng(seed)

    def some_empty(values):
        return [None if row in rng.choice(N_ROWS, 3) or row == 5 else value for row, value in enumerate(values)]

    return {
        "size": some_empty(rng.normal(size=N_ROWS).round(3).tolist()),
        "count": some_empty(rng.integers(-5, 50, N_ROWS).tolist()),
        "price": some_empty([Decimal(int(cents)).scaleb(-2) for cents in rng.integers(100, 900, N_ROWS)]),
        "share": some_empty((rng.integers(0, 100, N_ROWS) / 100).tolist()),
        "smoker": some_empty([bool(flag) for flag in rng.permutation(N_ROWS) % 2]),
        "site": some_empty(rng.choice([101, 102, 100_000], N_ROWS).tolist()),
        "colour": some_empty(rng.choice(["red", "dark blue", "grün"], N_ROWS).tolist()),
        "note": some_empty([" ".join(rng.choice(WORDS, 7)) for _ in range(N_ROWS)]),
        "seen": some_empty([FIRST_DAY + datetime.timedelta(int(days)) for days in rng.integers(0, 900, N_ROWS)]),
        "label": ["no", "yes"] * (N_ROWS // 2),
    }


def typed_by_hand(table):
    """With per cent signs, the day first, and semicolons between decimal commas."""

    def cell(name, value):
        if value is None or isinstance(value, str):
            return f'"{value or ""}"'
        if name == "seen":
            return f"{value:%d.%m.%Y}"
        return f"{round(100 * value)}%" if name == "share" else str(value).replace(".", ",").lower()

    lines = [
        table,
        *([cell(*pair) for pair in zip(table, row, strict=True)] for row in zip(*table.values(), strict=True)),
    ]
    return "\n".join(map(";".join, lines)).encode()


def written_by_r(table):
    def cell(value):
        if value is None or isinstance(value, str):
            return "NA" if value is None else f'"{value}"'
        return "1e+05" if value == 100_000 else str(value).upper()

    rows = [("", *table), *zip(map(str, range(1, N_ROWS + 1)), *table.values(), strict=True)]
    return "\n".join(",".join(map(cell, row)) for row in rows).encode()


def workbook(table):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in [list(table), *zip(*table.values(), strict=True)]:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet(table):
    buffer = io.BytesIO()
    pl.DataFrame(table).write_parquet(buffer)
    return buffer.getvalue()


def records(table):
    rows = (dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True))
    return json.dumps(list(rows), default=str).encode()


def packed_lines(table):
    return gzip.compress(pl.DataFrame(table).write_ndjson().encode())


def written_by_pandas(table):
    return pd.DataFrame(table).to_csv().encode()


FILES = [typed_by_hand, written_by_r, written_by_pandas, workbook, parquet, records, packed_lines]


def frames(table):
    """The sites are categories, as each library says it."""
    features = {name: values for name, values in table.items() if name != "label"}
    sites = [None if site is None else str(site) for site in table["site"]]
    arrow = pa.table(features | {"site": pa.array(table["site"]).dictionary_encode()})
    return [
        pd.DataFrame(features).astype({"site": "category"}),
        pd.DataFrame(features).convert_dtypes().astype({"site": "category", "seen": "datetime64[ns]"}),
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
        arrow,
        pl.DataFrame(features | {"site": sites}),
    ]


@pytest.mark.slow
@settings(max_examples=3)
@given(st.integers(0, 10_000))
def test_a_model_fitted_on_any_form_of_a_table_predicts_the_same_from_each(seed):
    table, found = random_table(seed), []
    files, held = [write(table) for write in FILES], frames(table)
    roles = Roles("label", categories=["site"], text=["note"])
    runs = [finished("mnl", build_dataset(parse_table(raw), roles, "t"), sampler="quick", draws=4) for raw in files]
    read = [read_new_rows(raw, run).features for raw, run in zip(files, [*runs[1:], runs[0]], strict=True)]
    for run in runs:
        found += [run.model.predict_proba(X) for X in (*held, *read)]
    for X in held:
        model = MNL(TREE, sampler="quick", draws=4, random_state=0)
        model.fit(
            X[run.split.train.tolist()] if isinstance(X, pl.DataFrame) else X.take(run.split.train),
            run.data.y[run.split.train],
        )
        found += [model.predict_proba(other) for other in (*held, *read)]
    assert np.ptp(found[0][:, 0]) > 0.01
    np.testing.assert_allclose(found, np.broadcast_to(found[0], np.shape(found)), atol=1e-6)


def fitted_on(name, label, **roles):
    with warnings.catch_warnings(action="ignore"):
        return read_run(run_bytes(finished(data=read_dataset(FAULTS / name, label, **roles), sampler="quick")))


def predictions(run, name):
    return next(read_new_rows((FAULTS / name).read_bytes(), run).chunks()).probabilities


def test_a_percentage_is_the_same_in_a_csv_and_a_workbook():
    run = fitted_on("percent.csv", "label")
    np.testing.assert_array_equal(predictions(run, "percent.csv"), predictions(run, "percent.xlsx"))
    np.testing.assert_array_equal(
        run.fitted.predict(pd.read_csv(FAULTS / "percent.csv")), predictions(run, "percent.xlsx")
    )


def test_a_run_of_version_2_still_gets_percentages_as_it_learnt_them():
    run = read_run(run_bytes(load_run(STORED / "v2" / "percent.hierviz")))
    rows = read_new_rows((FAULTS / "percent.csv").read_bytes(), run)
    assert rows.features["moisture"][0] == pytest.approx(17)
    assert run.model.score(rows.features, rows.labels) > 0.75 > 2 * run.model.score(rows.features / 100, rows.labels)


def test_percentages_beside_bare_numbers_get_a_warning():
    rows = "".join(f"{number},{'ab'[number % 2]}\n" for number in range(20, 60))
    data = build_dataset(parse_table(f"wet,label\n{rows}".encode()), Roles("label", features=["wet"]), "table")
    assert read_new_rows(b"wet,id\n35%,1\n", finished(data=data)).notices[0].subject == ("wet",)
    mixed = build_dataset(parse_table(b"wet,label\n35%,a\n0,b\n40,b\n20%,a\n"), Roles("label"), "table")
    assert "“40” in row 4, among percentages" in mixed.notices[0]


def test_booleans_are_the_same_from_parquet_pandas_and_r():
    run, frame = fitted_on("booleans.parquet", "y"), pd.read_parquet(FAULTS / "booleans.parquet")
    assert run.model.score(frame, frame["y"]) > 0.9
    np.testing.assert_allclose(run.fitted.predict(frame), predictions(run, "booleans.parquet"))
    np.testing.assert_allclose(predictions(run, "booleans_from_r.csv"), predictions(run, "booleans.parquet"))


def test_a_category_of_whole_numbers_is_found_among_floats():
    run, frame = fitted_on("sites.csv", "label", categories=["site"]), pd.read_csv(FAULTS / "sites_as_floats.csv")
    rows = read_new_rows((FAULTS / "sites_as_floats.csv").read_bytes(), run)
    spelt_out = frame.assign(site=frame["site"].map("{:.0f}".format, na_action="ignore"))
    np.testing.assert_allclose(next(rows.chunks()).probabilities, run.fitted.predict(spelt_out))
    assert not any("unseen" in notice for notice in rows.notices)


def test_levels_that_an_earlier_release_stored_meet_their_values_and_codes_stay_apart():
    levels = {"flag": ["FALSE", "TRUE"], "code": ["01", "1", "250.1", "250.10", "2.50"]}
    encoder = TableEncoder(list(levels), True, (Categories(levels),), *[[0.0] * 7] * 2, [1.0] * 7)
    new = pd.DataFrame({"flag": [True, False, None], "code": ["1.0", "250.10", "2.5"]})
    assert [np.flatnonzero(row).tolist() for row in encoder.transform(new)] == [[1, 3], [0, 5], [6]]


def test_categories_that_look_alike_are_named():
    data = build_dataset(
        parse_table(b"colour,x,label\n" + b"Blue,1,a\nBLUE,2,b\nred,3,a\n" * 3), Roles("label"), "table"
    )
    assert "In “colour”, “BLUE”, “Blue” look alike, but were kept apart." in data.notices


def test_strings_of_many_whole_numbers_are_queried():
    X = pd.DataFrame({"age": [str(age) for age in range(40)]})
    with pytest.raises(InputError, match="numbers as text"):
        MNL(TREE).fit(X, ["no", "yes"] * 20)


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_merged_cells_hold_in_every_kind_of_workbook(suffix):
    tables = (parse_table((FAULTS / f"merged.{own}").read_bytes()) for own in ("xlsx", suffix))
    expected, found = ({name: column.cells for name, column in table.columns.items()} for table in tables)
    assert found == expected and "" not in found["family"].to_pylist()


def test_a_binary_workbook_is_read():
    data = read_dataset(FAULTS / "plain.xlsb", "label")
    assert data.X.to_dict("list") == {"x": [1.5, 2.5, 3], "flag": [1, 0, 1]} and list(data.y) == ["owl", "gull", "owl"]
