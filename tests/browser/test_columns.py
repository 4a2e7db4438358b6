"""The table of columns on the Data page."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz.features.numbers import Numbers
from tests.helpers import AWKWARD, FAULTS, columns_of


@pytest.mark.slow
def test_words_units_dates_and_a_split_of_digits_are_mended(visitor, tmp_path):
    table = pd.read_csv(FAULTS / "not_detected.csv")
    table = table.assign(Mass=table["Mass"].map("{} g".format), fold=table.index // 120)
    table.assign(Seen=[f"{1 + row % 11}/2/2023" for row in table.index]).to_csv(tmp_path / "t.csv.gz", index=False)
    visitor.open("data").upload(tmp_path / "t.csv.gz").sees("could come first or second")
    visitor.choose("Order of dates", "Day first").sees("is 1 February 2023").sees("has numbers beside “ND”")
    visitor.take("Fat", to_be="number").take("fold", to_be="split").sees("Choose the test value")
    run = visitor.choose("Test value", "1").sees("120 training rows").switch("Fit").fit()
    assert columns_of(run.fitted.encoder, Numbers) == ["Length", "Mass", "Fat", "Seen"]
    assert list(run.split.test) == list(range(120, 180))


@pytest.mark.slow
def test_five_thousand_columns_are_searched_and_changed_together(visitor, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 5_000)).round(2)).add_prefix("gene")
    table.assign(**dict.fromkeys(AWKWARD, "<i>"), label=[*"ab"] * 6).to_csv(tmp_path / "wide.csv", index=False)
    page = visitor.open("data").upload(tmp_path / "wide.csv").sees("5,000 features").sees("Label: “label”").page
    expect(page.locator(".column b")).to_have_count(8)
    visitor.press("Next").sees("9 to 16 of 5,005 columns").take("gene499", to_be="unused").sees("4,999 features")
    visitor.choose("Take all of these for", "unused").sees("4,989 features")
    visitor.use_of("")
    visitor.choose("Columns to show", "unused: 15").press("Next")
    expect(page.locator(".column b")).to_contain_text(AWKWARD)
