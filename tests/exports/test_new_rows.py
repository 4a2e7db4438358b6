from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hierviz import InputError
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.matching import align, match_labels
from hierviz.data.tables.reading import Roles, build_dataset
from hierviz.data.tables.table import ReadOptions, parse_table
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.results.exports.new_rows import RowChoices, read_new_rows
from hierviz.results.exports.tally import describe_scores
from tests.helpers import FIGURE_2, blobs, csv_of, finished, tally_of

GERMAN = "old;names;here\nmass;length;label\n" + "".join(f"{10 + n},5;{n % 7},25;{'ab'[n % 2]}\n" for n in range(30))


def fitted(**roles):
    """As it comes back from a file without its rows."""
    options = ReadOptions(header_row=2)
    data = build_dataset(parse_table(GERMAN.encode(), options), Roles("label", **roles), "t.csv", options)
    return read_run(run_bytes(finished(data=data)))


def score_rows(rows):
    return tally_of(rows).scores()


def test_rows_are_read_with_the_fits_choices_where_those_suit():
    run = fitted()
    assert read_new_rows(b"old;names\nmass;length\n12,125;3\n", run).features.to_numpy().tolist() == [[12.125, 3]]
    assert read_new_rows(b"mass,length\n12.5,3\n13,4\n", run).features.to_numpy().tolist() == [[12.5, 3], [13, 4]]
    own = RowChoices(ReadOptions(decimal=".", header_row=1))
    assert read_new_rows(b"mass;length\n12,125;3\n", run, own).features["mass"][0] == 12_125


def test_an_empty_column_and_a_far_off_row_are_named():
    empty, far = read_new_rows(b"mass,length\n12,\n9999,\n", fitted()).notices[-2:]
    assert "“length” is missing or wholly empty" in empty
    assert "1 row" in far and "“mass” has 9999 in row 3" in far
    assert np.isnan(read_new_rows(b"mass,length\n12,1\n9999,1\n", fitted(outliers="empty")).features["mass"][1])


def test_a_missing_column_is_refused_until_the_user_goes_on_without_it():
    run = fitted()
    with pytest.raises(InputError, match="lacks the column “length”"):
        read_new_rows(b"mass,other\n12,1\n", run)
    rows = read_new_rows(b"mass,other\n12,1\n", run, RowChoices(allow_missing=True))
    assert rows.features["length"].isna().all() and "“length”" in rows.notices[-1]


TEXTS = ["wrong size; send it back", "order 7 is 3 days late", "a; b; c", 'the "big" box, please', "2 of 3 broke"]


@pytest.mark.parametrize("texts", [TEXTS, TEXTS[:1] * 4, TEXTS[1:2] * 4])
@pytest.mark.parametrize("options", [{"index": False}, {}, {"index": False, "sep": ";"}])
def test_a_csv_of_one_column_is_not_split(texts, options, helpdesk_run):
    raw = pd.DataFrame({"request": texts}).to_csv(**options).encode()
    assert list(read_new_rows(raw, helpdesk_run).features["request"]) == texts


@pytest.fixture(scope="module")
def helpdesk_run():
    return finished(data=EXAMPLES["helpdesk"].load(), sampler="quick")


@pytest.mark.parametrize("roles", [Roles("label"), Roles(levels=["side", "label"])])
def test_labels_that_were_mapped_by_hand_are_mapped_in_new_rows(roles):
    rows = [("left", "a"), ("left", "b"), ("right", "c"), ("right", "typo"), ("right", "junk"), ("left", "d")] * 8
    raw = ("x,side,label\n" + "".join(f"{n}.5,{side},{label}\n" for n, (side, label) in enumerate(rows))).encode()
    source = build_dataset(parse_table(raw), replace(roles, features=["x"]), "table")
    data = align(source, match_labels(source, FIGURE_2, {"typo": "d", "junk": None, "d": "a"}))
    run = read_run(run_bytes(finished(data=data, sampler="quick")))
    assert list(read_new_rows(raw, run).labels[:6]) == ["a", "b", "c", "d", None, "a"]
    assert list(read_new_rows(b"x,label\n1,Typo\n2,b\n", run).labels) == ["d", "b"]


def test_scores_say_how_many_of_their_rows_trained_the_model():
    data = blobs()
    run = finished(data=data, sampler="quick")
    scores = score_rows(read_new_rows(csv_of(data), run))
    assert f"{len(run.split.train)} of these rows trained the model" in describe_scores(scores)
    assert score_rows(read_new_rows(csv_of(data.take(run.split.test)), run))["seen"][0] == 0
