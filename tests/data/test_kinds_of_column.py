"""Dates, units, words among numbers, splits and cells of several labels: as they are read, and as they are mended."""

import json

import numpy as np
import pandas as pd
import pytest

from hierviz import MNL, Hierarchy, InputError, read_dataset
from hierviz.base.notices import Remedy
from hierviz.cli.main import main
from hierviz.data.tables.reading import Roles, build_dataset
from hierviz.data.tables.table import ReadOptions, parse_table
from hierviz.features.numbers import Numbers
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.results.exports.new_rows import RowChoices, read_new_rows
from tests.helpers import FAULTS, columns_of, finished

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def table_of(cells, labels="ab"):
    rows = [f'"{cell}",{row % 3},"{labels[row % len(labels)]}"' for row, cell in enumerate(cells)]
    return "\n".join(["v,x,label", *rows]).encode()


def read(cells, labels="ab", options=None, **roles):
    table = parse_table(table_of(cells, labels), options or ReadOptions())
    return build_dataset(table, Roles(**(roles if "paths" in roles else {"label": "label"} | roles)), "t")


def years(*moments):
    return [1970 + pd.Timestamp(moment).timestamp() / 86_400 / 365.2425 for moment in moments]


def close_to(values):
    return pytest.approx(values, rel=0, abs=1e-9, nan_ok=True)


def saved_run(data):
    return read_run(run_bytes(finished("mnl", data, sampler="quick", draws=4)))


def said(data):
    return " ".join(data.notices)


def test_a_date_is_a_feature():
    data = read_dataset(FAULTS / "dates.csv", "label")
    assert list(data.X) == ["seen_on", "height"] and [data.X["seen_on"][0]] == close_to(years("2023-01-14"))
    assert "“2023-01-14” is 14 January 2023, or 2023.04" in said(data)


@pytest.mark.parametrize(
    "cells",
    [
        ("2023-01-14", "2023-02-01"),
        ("2023/1/14", "2023/2/1"),
        ("14.01.2023", "1. 2. 2023"),
        ("1/14/23", "2/1/23"),
        ("14 January 2023", "01-Feb-23"),
        ("Jan 14, 2023", "Feb. 1 2023"),
        ("2023-01-14T01:30:00+01:30", "2023-01-31 19:00:00.000-0500"),
        ("1/14/2023 12:00 AM", "2023-02-01T00:00:00Z"),
    ],
)
def test_a_date_has_one_meaning_in_a_file_and_in_a_frame(cells):
    expected = years("2023-01-14", "2023-02-01")
    assert list(read([*cells, "NA"]).X["v"]) == close_to([*expected, np.nan])
    model = MNL(Hierarchy.flat(["a", "b"]), sampler="quick", draws=4).fit(pd.DataFrame({"v": cells * 2}), [*"abab"])
    assert model.fitted_.encoder.offset == close_to([np.mean(expected)])


def test_the_time_of_day_counts():
    found = read(["2023-01-14 1:30 PM", "2023-01-14 12:15:30"]).X["v"]
    assert list(found) == close_to(years("2023-01-14 13:30", "2023-01-14 12:15:30"))


def test_the_order_of_day_and_month_is_never_guessed():
    with pytest.raises(InputError, match=r"“01/02/2023” in row 3\. Its day could come first or second"):
        read(["01/01/2023", "01/02/2023"])
    for order, day in (("dmy", "2023-02-01"), ("mdy", "2023-01-02")):
        data = read(["01/01/2023", "01/02/2023"], options=ReadOptions(date_order=order))
        assert list(data.X["v"]) == close_to(years("2023-01-01", day))
    with pytest.raises(InputError, match="“01/13/2023” in row 4, among dates"):
        read(["13/01/2023", "14/01/2023", "01/13/2023"])
    with pytest.raises(InputError, match="could come first or second"):
        MNL(Hierarchy.flat(["a", "b"])).fit(pd.DataFrame({"v": ["01/02/2023", "03/04/2023"]}), ["a", "b"])


def test_new_dates_are_read_in_the_order_of_training():
    run = saved_run(read([f"1/{day}/2023" for day in range(1, 25)]))
    rows = read_new_rows(table_of(["02/01/2023"]), run)
    assert list(rows.features["v"]) == close_to(years("2023-02-01")) and "month first, as in the fit" in said(rows)
    frame = pd.DataFrame({"v": ["02/01/2023"], "x": [0]})
    np.testing.assert_allclose(run.model.predict_proba(frame), next(rows.chunks()).probabilities)

    day_first = table_of(["02/01/2023", "13/01/2023"])
    with pytest.raises(InputError, match="had the month first in training, but here it has “13/01/2023”"):
        read_new_rows(day_first, run)
    rows = read_new_rows(day_first, run, RowChoices(ReadOptions(date_order="dmy")))
    assert list(rows.features["v"]) == close_to(years("2023-01-02", "2023-01-13"))


def test_dates_and_numbers_do_not_stand_in_for_each_other():
    of_dates, of_numbers = (saved_run(read([form.format(n) for n in range(1, 25)])) for form in ("2023-01-{}", "{}.5"))
    for run, cell, cause in (
        (of_dates, "44940", "held dates in training"),
        (of_dates, "02/01/2023", "could come first or second"),
        (of_numbers, "2023-01-14", "held numbers in training, but here it holds dates"),
    ):
        with pytest.raises(InputError, match=cause):
            read_new_rows(table_of([cell]), run)
        with pytest.raises(InputError, match=cause):
            run.model.predict(pd.DataFrame({"v": [int(cell) if cell.isdecimal() else cell], "x": [0]}))


def test_codes_are_dates_only_if_the_user_says_so():
    assert list(read(["14.01.23", "15.01.23"] * 2).X["v"].cat.categories) == ["14.01.23", "15.01.23"]
    data = read(["20230114", "15.01.23", "unknown"], dates=["v"])
    assert list(data.X["v"]) == close_to([*years("2023-01-14", "2023-01-15"), np.nan])
    with pytest.raises(InputError, match="holds no dates"):
        read(["red", "blue"], dates=["v"])


def test_a_unit_is_dropped_and_must_be_the_same_in_new_rows():
    data = read_dataset(FAULTS / "with_unit.csv", "Species")
    assert list(data.X["Mass"][:2]) == [951.2, 1125.8] and "“Mass” is read as numbers, without the unit “g”" in said(
        data
    )
    run, frame = saved_run(data), pd.read_csv(FAULTS / "with_unit.csv")
    np.testing.assert_allclose(run.model.predict_proba(frame), run.model.predict_proba(data.X))
    assert list(read_new_rows(b"Length,Mass,Fat\n20,950g,9\n20,960,9\n", run).features["Mass"]) == [950, 960]
    with pytest.raises(InputError, match="was in “g” in training, but here it has “kg”"):
        read_new_rows(b"Length,Mass,Fat\n20,1.2 kg,9\n", run, RowChoices(stray_words="empty"))
    with pytest.raises(InputError, match="here it holds numbers in “cm”"):
        read_new_rows(b"Length,Mass,Fat\n20 cm,950 g,9\n", run)


@pytest.mark.parametrize("cells", [("12B", "14B"), ("5 mg", "10 mg", "placebo"), ("6 months", "2 years")])
def test_codes_doses_and_mixed_units_stay_categories(cells):
    assert set(read(cells * 4).X["v"].cat.categories) == set(cells)


def test_mixed_units_are_named_and_never_read_as_one():
    cells = [f"{n}.5 {'kg' if n % 5 else 'g'}" for n in range(30)]
    assert "“v”: it mixes the units “kg”, “g”" in said(read(cells))
    with pytest.raises(InputError, match="mixes the units"):
        read(cells, numbers=["v"])


def test_a_column_that_is_mostly_words_can_be_numbers_in_the_fit_and_in_new_rows():
    [offer] = [n for n in read_dataset(FAULTS / "not_detected.csv", "Species").notices if Remedy.NUMBERS in n.remedies]
    assert (offer.kind, offer.subject) == ("warning", ("Fat",))
    data = read_dataset(FAULTS / "not_detected.csv", "Species", numbers=["Fat"])
    np.testing.assert_array_equal(data.X["Fat"], pd.read_csv(FAULTS / "not_detected.csv", na_values="ND")["Fat"])
    rows = read_new_rows(b"Length,Mass,Fat\n20,950,ND\n20,950,ND\n21,960,12.5\n", saved_run(data))
    np.testing.assert_array_equal(rows.features["Fat"], [np.nan, np.nan, 12.5])


def test_a_declared_number_follows_the_files_decimal_mark():
    raw = b"v\tx\tlabel\nND\t0,5\ta\nND\t1,5\tb\n1.250\t2,5\ta\n"
    assert build_dataset(parse_table(raw), Roles("label", numbers=["v"]), "t").X["v"][2] == 1250
    with pytest.raises(InputError, match="decimals or thousands"):
        read(["ND", "ND", "1,250"], numbers=["v"])
    with pytest.raises(InputError, match="only one of"):
        read(["1", "2"], numbers=["v"], categories=["v"])


def test_points_beside_bare_hundreds_are_queried():
    with pytest.raises(InputError, match=r"“1\.155” in row 3.*choose the decimal mark"):
        read_dataset(FAULTS / "dot_thousands.csv", "label")
    assert list(read_dataset(FAULTS / "dot_thousands.csv", "label", decimal=",").X["Miete"][:2]) == [651, 1155]
    assert list(read(["1.155", "2", "0.5"]).X["v"]) == [1.155, 2, 0.5]


def test_a_code_for_missing_is_named_and_can_be_emptied_in_new_rows_too():
    [warning] = [n for n in read_dataset(FAULTS / "missing_code.csv", "label").notices if n.kind == "warning"]
    assert "“-99” may mean “missing”" in warning
    data = read_dataset(FAULTS / "missing_code.csv", "label", outliers="empty")
    assert (data.X["age"].isna().sum(), data.X["age"].min()) == (6, 18)
    np.testing.assert_array_equal(read_new_rows(b"age\n-99\n40\n", saved_run(data)).features["age"], [np.nan, 40])


def test_the_user_says_which_value_of_a_split_is_the_test():
    path = FAULTS / "split_0_1.csv"
    with pytest.raises(InputError, match="Choose the test value"):
        read_dataset(path, "Species", split="split")
    for value in (0, "1", "1.0"):
        is_test = read_dataset(path, "Species", split="split", test_value=value).is_test
        np.testing.assert_array_equal(is_test, pd.read_csv(path)["split"] == float(value))
    with pytest.raises(InputError, match="has no “2”"):
        read_dataset(path, "Species", split="split", test_value=2)


def test_the_command_line_mends_them_all(tmp_path, capsys):
    frame = pd.read_csv(FAULTS / "not_detected.csv")
    frame = frame.assign(fold=frame.index % 5, day=[f"{1 + row % 11}/2/2023" for row in frame.index])
    frame.to_csv(tmp_path / "t.csv", index=False)
    flags = "--label Species --numbers Fat --split fold --test-value 3 --date-order dmy --sampler quick --with-rows"
    assert main(["fit", str(tmp_path / "t.csv"), *flags.split(), "--out", str(tmp_path / "run"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["error_rate"] < 0.5
    run = read_run(tmp_path / "run")
    assert columns_of(run.fitted.encoder, Numbers) == ["Length", "Mass", "Fat", "day"]
    assert run.fitted.encoder.stored()["dates"] == {"day": "dmy"}
    assert list(run.split.test) == list(range(3, 180, 5))


def test_a_cell_with_two_labels_is_named_and_set_aside():
    data = read_dataset(FAULTS / "two_labels.csv", paths="category")
    assert (len(data), set(data.hierarchy.leaves)) == (24, {"lamps", "rugs", "pots", "seeds"})
    assert "3 rows, from row 10: “home > lamps|garden > pots”" in said(data) and "no label" not in said(data)


@pytest.mark.parametrize("several", [["owl;cod", "owl; eel"], ["cod, owl"], ["['owl', 'eel']"], ["eel|cod"]])
def test_several_labels_are_never_a_class(several):
    data = read(range(12), ["owl", "cod", *several])
    assert data.hierarchy.leaves == ("cod", "owl") and "several labels" in data.notices[0]


def test_a_list_of_labels_in_json_is_set_aside_unless_it_has_one():
    rows = [{"x": n % 3, "label": labels} for n, labels in enumerate([["owl"], ["cod"], ["owl", 7]] * 2)]
    data = build_dataset(parse_table(json.dumps(rows).encode()), Roles("label"), "t")
    assert list(data.y) == ["owl", "cod"] * 2


def test_names_intervals_and_paths_are_one_label_each():
    for labels in (["Cod", "Cod, Atlantic", "Owl"], ["[0, 5]", "(5, 10]"], ["birds", "birds;owl", "birds;gull"]):
        assert set(read(range(12), labels).y) == set(labels)
    assert len(read(range(12), ["toys", "baby", "baby|toys", "baby|food"], paths="label")) == 12


def test_a_code_that_may_have_lost_a_zero_gets_a_warning():
    data = read_dataset(FAULTS / "lost_zeros.csv", paths="code", cut=[1, 2, 3])
    assert [notice.subject for notice in data.notices if "leading zero" in notice] == [("110", "210")]
    assert "leading zero" not in said(read(range(12), ["111", "1111", "1112", "2111"], paths="label", cut=[1, 3]))


def test_a_row_with_a_blank_level_joins_its_class_if_that_has_one_place():
    data = read_dataset(FAULTS / "blank_genus.csv", levels=["Family", "Genus", "Species"])
    assert (len(data.hierarchy.leaves), data.y[7]) == (6, "Tawny owl") and "as in row 9, was filled in" in said(data)
    raw = b"x,a,b,c\n1,Fish,Cods,Other\n2,Fish,Eels,Other\n3,Fish,,Other\n4,Fish,,Pike\n"
    torn = build_dataset(parse_table(raw), Roles(levels=["a", "b", "c"]), "t")
    assert len(set(torn.y)) == 4 and "“Other” in several places" in said(torn)
