"""What is chosen reaches the fit, and nothing else changes it."""

import json
import re
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz import read_hierarchy
from hierviz.jobs.comparisons.file import read_comparison
from tests.browser.driver import PAGES
from tests.helpers import FAULTS, blobs

WIDGET_SCRIPTS = re.compile(r"/static/js/(NumberInput|Selectbox|Multiselect|Slider|Checkbox|ButtonGroup|TextInput)\.")


def with_six_classes(visitor, table):
    return (
        visitor.open("hierarchy")
        .upload(FAULTS / "six.nwk")
        .sees("6 classes in 2")
        .switch("Data")
        .upload(FAULTS / table)
    )


def command_line(*arguments):
    command = [sys.executable, "-m", "hierviz", *arguments, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def stored(visitor):
    """All but the check's evidence, which is only a cache."""
    return {path.name: path.read_bytes() for path in visitor.folder.glob("*.hierviz") if path.stem != "check"}


@pytest.mark.slow
def test_the_choice_of_columns_and_a_new_file_reach_the_fit(visitor, tmp_path):
    table = pd.read_csv(FAULTS / "leak.csv")
    with_six_classes(visitor, "leak.csv").take("code", to_be="unused").take("set", to_be="split")
    run = visitor.switch("Fit").fit()
    assert list(run.data.X) == ["noise1", "noise2"]
    assert list(run.split.test) == list(np.flatnonzero(table["set"] == "test")) and len(run.split.train) == 150
    assert run.snapshot.held_out.error_rate > 0.7  # the features are noise, and guessing errs on five in six
    visitor.sees("not clearly better than guessing").sees("guessing 17%")

    other = table.assign(noise1=table["noise1"] + 1, site=[f"s{row % 7}" for row in table.index])
    other.drop(columns=["code", "set"]).to_csv(tmp_path / "leak.csv", index=False)
    visitor.switch("Data").upload(tmp_path / "leak.csv").take("site", to_be="group")
    run = visitor.switch("Fit").sees("Stale").fit()
    np.testing.assert_allclose(run.data.X["noise1"], other["noise1"])
    assert not set(other["site"][run.split.train]) & set(other["site"][run.split.test])
    assert len(run.split.train) + len(run.split.test) == 300


@pytest.mark.slow
def test_level_columns_and_a_split_by_recording_score_as_on_the_command_line(visitor, public):
    table = public / "data" / "anuran" / "with_levels.csv"
    visitor.open("data").upload(table).sees("7,195 rows")
    visitor.take("genus", "family", to_be="level").take("recording", to_be="group")
    slider = visitor.sees("by group").page.get_by_role("slider")
    for _ in range(13):  # a tenth of the rows train, which converges in seconds
        slider.press("ArrowRight")
    visitor.sees("719 training rows").sees("Unused, because their groups are in training")
    scores = visitor.switch("Fit").fit().snapshot.held_out
    visitor.sees("Converged").sees(f"{1 - scores.error_rate:.1%}")
    visitor.switch("Compare").enter("Training rows", 100).set(Splits=2)
    visitor.press("Does my tree help?").sees("Finished in")

    choices = [table, "--levels", "family,genus,species", "--group", "recording"]
    fit = command_line("fit", *choices, "--test-share", "0.9")
    assert len(fit["classes"]) == 10 and fit["error_rate"] < 0.5
    assert (fit["log_probability"], fit["error_rate"]) == (scores.mean_log_probability, scores.error_rate)
    verdict = command_line("compare", *choices, "--train-size", "100", "--splits", "2")
    _agreement, gain = verdict["explanation"].splitlines()
    visitor.sees(gain)


def look_at_everything(visitor):
    """Open every tab, popover and expander of the page, and choose nothing."""
    page = visitor.page
    main_area = page.locator("[data-testid=stMain]")
    rows = main_area.get_by_role("radiogroup", name=re.compile("^(Source|Question|Task|Picture)$")).get_by_role("radio")
    for tab in (main_area.get_by_role("tab").all() + rows.all()) or [None]:
        if tab is not None:
            tab.click()
            visitor.settle()
        for summary in main_area.locator("[data-testid=stExpander] details:not([open]) > summary").element_handles():
            summary.click()
            visitor.settle()
        for popover in main_area.get_by_test_id("stPopoverButton").all():
            popover.click()
            visitor.settle().page.get_by_test_id("stPopoverBody").wait_for()
            visitor.settle().page.keyboard.press("Escape")
            visitor.settle()


@pytest.mark.slow
def test_looking_at_everything_changes_nothing_even_if_widgets_mount_late(visitor):
    with_six_classes(visitor, "leak.csv").take("set", to_be="split").tab("Simulate").press("Simulate")
    visitor.switch("Compare").set(Splits=3).press("Does my tree help?").sees("Finished in")
    visitor.switch("Fit").choose("Model", "MNL").choose("Prior", "My own").set(Chains=3).fit()
    before, held = stored(visitor.settle()), []
    for name in PAGES[1:]:
        visitor.page.route(WIDGET_SCRIPTS, lambda route: held.append(route))  # so the page's script ends first
        visitor.open(name + "?v=1&rows=80" * (name == "playground")).page.wait_for_timeout(500)
        assert held or name == "learn"
        while held:
            held.pop().continue_()
        visitor.page.unroute(WIDGET_SCRIPTS)
        visitor.page.wait_for_timeout(300)
        look_at_everything(visitor.settle())
        if name == "playground":
            assert re.search("rows=80&features=2&seed=5&models=cormnl&prior=wide", visitor.page.url)
            slider = visitor.page.get_by_role("slider", name="Training rows")
            expect(slider).to_have_attribute("aria-valuetext", "80")
        assert stored(visitor) == before, name
    visitor.open("data").sees("In use: Simulation")


@pytest.mark.slow
def test_settings_that_nobody_touched_stay_at_their_defaults_and_others_can_be_reset(visitor):
    visitor.open("fit").choose("Model", "MNL").press("Settings")
    expect(visitor.field("Chains")).to_have_value("4")
    visitor.page.keyboard.press("Escape")
    model = visitor.fit().model
    assert (type(model).__name__, model.chains, model.warmup, model.standardize) == ("MNL", 4, 250, True)

    visitor.set(Chains=2, Draws_a_chain=50).sees("Chains: 2 · Draws a chain: 50")
    visitor.open("fit").press("Settings").press("Auto").does_not_see("Draws a chain: 50").page.keyboard.press("Escape")
    visitor.press("Reset to defaults").does_not_see("Not at their defaults").press("Settings")
    expect(visitor.field("Chains")).to_have_value("4")
    visitor.undo().sees("Chains: 2")


def test_choices_made_in_a_hurry_all_reach_one_fit(visitor):
    page = with_six_classes(visitor, "leak.csv").page
    with visitor.hurrying():
        visitor.enter("Split seed", 3).take("code", to_be="group").take("code", to_be="category")
        visitor.take("code", "set", to_be="unused").switch("Fit")
        visitor.choose("Model", "treeMNL").choose("Model", "MNL").press("Settings").enter("Chains", 2)
        visitor.field("Warm-up").fill("77")  # which only the click on Fit confirms
        page.get_by_role("button", name="Fit", exact=True).dblclick(delay=40)
    visitor.sees("Finished in")
    [run] = visitor.runs()
    assert (type(run.model).__name__, run.model.chains, run.model.warmup) == ("MNL", 2, 77)
    assert list(run.data.X) == ["noise1", "noise2"] and run.data.groups is None
    expect(visitor.switch("Data").field("Split seed")).to_have_value("3")


def test_no_error_in_reading_removes_the_control_that_mends_it(visitor, tmp_path):
    visitor.open("data").upload(FAULTS / "two_headers.csv").enter("Header on line", 2).take("Site", to_be="group")
    visitor.sees("by group").does_not_see("decimal mark must be")
    visitor.enter("Header on line", 900).sees("The table is empty").enter("Header on line", 2).sees("by group")

    book = openpyxl.Workbook()
    for row in [["x", "label"], *([n / 7, "ab"[n % 2]] for n in range(20))]:
        book.active.append(row)
    book.create_sheet("Blank")
    book.save(tmp_path / "book.xlsx")
    visitor.upload(tmp_path / "book.xlsx").sees("20 rows")
    if not visitor.field("Header on line").is_visible():
        visitor.page.get_by_text("How the file was read").click()
    visitor.choose("Sheet", "Blank").sees("The table is empty").choose("Sheet", "Sheet").sees("In use: book.xlsx")


@pytest.mark.slow
def test_opening_the_upload_tab_leaves_a_simulation_alone(visitor):
    with_six_classes(visitor, "leak.csv").tab("Simulate").press("Simulate").sees("In use: Simulation")
    assert visitor.tab("Upload a table").switch("Fit").fit().data.name == "Simulation"
    visitor.switch("Data").press("Use it again").sees("In use: leak.csv").undo().sees("In use: Simulation")
    table = pd.read_csv(visitor.download("Download as CSV"))
    assert table["set"].value_counts().to_dict() == {"train": 100, "test": 1000}


@pytest.mark.slow
def test_a_renamed_suggestion_is_still_a_suggestion(visitor):
    visitor.open("hierarchy").press("Suggest a tree").node("root").click()
    visitor.tool("Rename").page.keyboard.type("penguins\n")
    assert read_hierarchy(visitor.settle().download("JSON")).labels[0] == "penguins"
    visitor.switch("Compare").set(Splits=2).press("Does my tree help?").sees("Finished in")
    [path] = visitor.folder.glob("comparison-*")
    assert read_comparison(path).study.arms[1].suggest


@pytest.mark.slow
def test_labels_are_mended_one_by_one(visitor):
    def row(label):
        return visitor.page.get_by_test_id("stHorizontalBlock").filter(has_text=f"“{label}”,").last

    def choose(label, option):
        row(label).get_by_role("combobox").click()
        visitor.page.get_by_role("option", name=option, exact=True).click()
        visitor.settle()

    with_six_classes(visitor, "typos.csv").sees("Is it “crow”?")
    for label in ("gul", "cow"):
        row(label).get_by_role("button", name="Yes").click()
    choose("Gadus morhua", "cod")
    visitor.sees("All 10 labels match")
    row("cow").get_by_role("button", name="Reset").click()
    visitor.sees("9 of 10 labels match")
    choose("cow", "Set its rows aside")
    visitor.sees("Set aside: 5 rows")
    choose("cow", "Add it as a new class")
    counts = visitor.switch("Fit").fit().data.y.value_counts().to_dict()
    assert counts == {"owl": 20, "gull": 20, "cod": 20, "eel": 20, "pike": 20, "crow": 15, "cow": 5}


@pytest.mark.slow
def test_a_reopened_run_stands_under_its_own_description(visitor, tmp_path):
    data = blobs()
    data.X.assign(label=data.y).to_csv(tmp_path / "blobs.csv", index=False)
    visitor.open("fit").choose("Model", "MNL").fit()
    visitor.switch("Data").upload(tmp_path / "blobs.csv").switch("Fit").choose("Model", "treeMNL")
    visitor.switch("Runs").press("Reopen").sees("MNL on Penguins: 4 features, 250 training rows")
    visitor.sees("The next fit gets blobs.csv").sees("Stale")
