"""Two tabs, a restart, a slip of the hand: none of them loses work."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz import read_hierarchy
from hierviz.data.tables.examples import EXAMPLES
from hierviz.jobs.runs.file import run_bytes
from tests.browser.driver import CROSS_EACH_REQUEST
from tests.helpers import FAULTS, finished


def names(visitor):
    return [name for _, name in visitor.drawn()]


def sleeping_tab(visitor):
    """Its timers are held, as a browser holds those of a tab in the background, so it hears of no change."""
    other = visitor.second_tab()
    other.page.add_init_script(
        """window.isAsleep = true;
        const start = setInterval;
        window.setInterval = (act, delay) => start(() => window.isAsleep || act(), delay);"""
    )
    return other


def rename(visitor, old, new):
    visitor.node(old).click()
    visitor.tool("Rename").page.keyboard.type(new + "\n")
    return visitor


@pytest.mark.slow
def test_an_imported_run_keeps_apart_from_its_namesake_and_keeps_its_results(visitor, tmp_path):
    own = visitor.open("fit").fit()
    theirs = finished(data=EXAMPLES["penguins"].load())
    theirs.name = own.name
    (tmp_path / "theirs.hierviz").write_bytes(run_bytes(theirs, with_rows=True))
    visitor.switch("Runs").upload(tmp_path / "theirs.hierviz", "Open a run file").press("Reopen").sees("Draw 60 of 60")
    visitor.does_not_see("Draw more").press("Fit it again").sees("corMNL (2) (2)").sees("Finished in")
    assert len(visitor.runs()) == 3

    visitor.switch("Runs").choose("Run", "corMNL (2) · Penguins").press("Delete").sees(
        "Delete “corMNL (2) · Penguins”?"
    )
    visitor.press("Delete it").sees("Deleted “corMNL (2) · Penguins”").choose("Run", "corMNL · Penguins")
    visitor.open("runs").page.get_by_text("Recently deleted").click()
    visitor.press("Restore").choose("Run", "corMNL (2) · Penguins").press("Reopen").sees("Draw 60 of 60")


@pytest.mark.slow
def test_each_tab_deletes_the_run_that_it_shows(visitor):
    visitor.open("fit").fit()
    visitor.choose("Model", "MNL").fit()
    other = visitor.switch("Runs").choose("Run", "corMNL · Penguins").second_tab().open("runs")
    other.choose("Run", "MNL · Penguins")
    visitor.press("Delete").sees("Delete “corMNL · Penguins”?").press("Delete it").sees("Deleted “corMNL · Penguins”")
    assert other.settle().open("runs").press("Reopen").sees("Finished in").page.get_by_text("Shrinkage").count()
    expect(other.page.get_by_role("combobox", name="Run")).to_have_value("MNL · Penguins")
    other.page.get_by_role("combobox", name="Run").click()
    expect(other.page.get_by_role("option")).to_have_text(["MNL · Penguins"])
    visitor.undo().sees("Restored “corMNL · Penguins”")
    expect(visitor.page.get_by_role("combobox", name="Run")).to_have_value("corMNL · Penguins")


@pytest.mark.slow
def test_a_message_stays_when_a_timer_crosses_the_redraw(visitor, tmp_path):
    def stays(text):
        visitor.sees(text).page.wait_for_timeout(500)  # for the timer's own redraw, if it makes one
        assert visitor.settle().page.get_by_text(text).count() == 1

    (tmp_path / "broken.hierviz").write_text("no run")
    visitor.page.add_init_script(CROSS_EACH_REQUEST)
    visitor.open("fit").fit()
    visitor.switch("Runs").upload(tmp_path / "broken.hierviz", "Open a run file")
    stays("The run file is damaged")
    visitor.press("Delete").press("Delete it")
    stays("Deleted “corMNL · Penguins”")


@pytest.mark.slow
def test_an_edit_in_a_second_tab_never_erases_the_first_tabs(visitor):
    other = sleeping_tab(visitor.open("hierarchy")).open("hierarchy")
    other.drawn()
    rename(visitor, "Adelie", "first").settle()
    rename(other, "Gentoo", "second").settle()
    assert "first" in names(visitor.open("hierarchy"))
    other.sees("your last edit was not applied")
    assert "first" in names(other)

    visitor.node("Chinstrap").click()
    visitor.tool("Rename").page.keyboard.type("thi")
    rename(other, "Gentoo", "second")
    expect(visitor.node("second")).to_be_visible()
    visitor.page.keyboard.type("rd\n")
    assert {"first", "second", "third"} <= set(names(visitor.settle().open("hierarchy")))


def test_a_stale_tab_fits_nothing_that_it_does_not_show(visitor):
    other = sleeping_tab(visitor.open("fit")).open("fit")
    visitor.choose("Model", "MNL")
    other.press("Fit").sees("changed in another tab")
    assert other.runs() == []
    other.page.evaluate("window.isAsleep = false")
    assert type(other.fit().model).__name__ == "MNL"


@pytest.mark.slow
def test_an_edit_made_while_the_server_is_down_says_so_and_arrives_later(arrive, own_app):
    visitor = arrive(own_app).open("hierarchy")
    visitor.drawn()
    visitor.download("Newick")  # so that the page has loaded all its scripts
    own_app.kill()
    rename(visitor, "Adelie", "offline").sees("Not saved yet")
    own_app.start()
    visitor.does_not_see("Not saved yet")
    assert "offline" in names(visitor.second_tab().open("hierarchy"))


@pytest.mark.slow
def test_downloads_work_after_a_restart(arrive, own_app):
    visitor = arrive(own_app).open("hierarchy")
    visitor.download("Newick")  # so that the button's own script has loaded before the server goes
    drawn = visitor.page.locator("[data-testid=stElementContainer]:has([data-testid=stFileUploader])").first
    old_session = drawn.get_attribute("class")
    own_app.kill()
    own_app.start()
    expect(drawn).not_to_have_attribute("class", old_session)  # the page redraws by itself
    assert len(read_hierarchy(visitor.settle().download("Newick")).leaves) == 6


def test_correcting_a_files_format_keeps_my_last_tree(visitor, tmp_path):
    (tmp_path / "pairs.csv").write_text("birds,owl\nbirds,gull\nfish,cod\n")
    mine = names(visitor.open("hierarchy").upload(FAULTS / "six.nwk"))
    visitor.upload(tmp_path / "pairs.csv").sees("3 classes").choose("Format", "List of classes").sees("in 1 level")
    assert names(visitor.press("Restore my last tree").sees("6 classes")) == mine


@pytest.mark.slow
def test_downloads_are_named_after_their_run_and_carry_its_warning(visitor, tmp_path):
    EXAMPLES["penguins"].load().X.to_csv(tmp_path / "new.csv", index=False)
    visitor.open("fit").set(Draws_a_chain=25).fit()
    visitor.choose("Model", "MNL").fit()
    visitor.switch("Runs").upload(tmp_path / "new.csv", "Rows to predict")
    assert "Not converged" in pd.read_csv(visitor.download("Download predictions"))["warning"][0]
    files = []
    for run in ("MNL · Penguins", "corMNL · Penguins"):
        visitor.choose("Run", run).tab("Take it away")
        for kind in ("Report", "Draws for ArviZ"):
            assert b"Not converged" in visitor.download(kind).read_bytes()
            files.append(visitor.last_download)
    assert files == [f"{name}-Penguins-{end}" for name in ("MNL", "corMNL") for end in ("report.html", "draws.nc")]
