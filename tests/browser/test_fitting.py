import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from hierviz.data.trees.formats import newick
from hierviz.data.trees.tree import Hierarchy
from tests.helpers import AWKWARD, RAGGED, blobs, csv_of, until


@pytest.mark.slow
def test_a_fit_survives_a_refresh_keeps_its_zoom_and_converges(visitor):
    visitor.open("fit").set(Draws_a_chain=100_000, Chains=16).press("Fit")
    page = visitor.sees(re.compile("has stopped at its quick answer|Still drawing")).page
    if page.get_by_text("has stopped at its quick answer").count():  # as it does if the machine warms up slowly
        visitor.press("Run the sampler").sees("Still drawing")
    page.reload()
    traces = visitor.sees("Still drawing").chart("fit-traces")
    traces.scroll_into_view_if_needed()
    box = traces.locator(".nsewdrag").first.bounding_box()
    visitor.drag((box["x"] + 60, box["y"] + 15), (box["x"] + 200, box["y"] + 16))
    zoom = traces.evaluate("plot => (plot.marked = true, plot.layout.xaxis.range)")
    visitor.sees_change("fit-traces", visitor.stamp("fit-traces"))
    assert zoom[0] > 0
    assert traces.evaluate("plot => plot.marked && plot.layout.xaxis.range") == zoom
    visitor.press("Stop and keep").sees("Converged")

    visitor.chart("fit-shrinkage").scroll_into_view_if_needed()
    page.mouse.click(*visitor.centre(visitor.chart("fit-shrinkage").locator(".subplot.x2y .point").nth(3)), delay=50)
    visitor.sees("The children of “Gentoo”")
    visitor.press("Discard").press("Discard it").sees("Press Fit to start")


@pytest.mark.slow
def test_uploaded_glass_converges_under_all_three_models(visitor, public):
    visitor.open("data").upload(public / "data" / "glass" / "data.csv").sees("214 rows")
    visitor.switch("Hierarchy").upload(public / "data" / "glass" / "tree.nwk").sees("6 classes in 3 levels").switch(
        "Fit"
    )
    for model in ("corMNL", "treeMNL", "MNL"):
        visitor.choose("Model", model).press("Fit").sees("Finished in").sees("Converged")


@pytest.mark.slow
def test_the_quick_answer_comes_first_and_can_be_kept(visitor, tmp_path):
    (tmp_path / "data.csv").write_bytes(csv_of(blobs(RAGGED, n=4_695, n_features=20)))
    (tmp_path / "tree.nwk").write_text(newick.write(RAGGED))
    visitor.open("data").upload(tmp_path / "data.csv").sees("4,695 rows")
    visitor.switch("Hierarchy").upload(tmp_path / "tree.nwk").switch("Fit")
    visitor.set(**{"Warm-up": 10_000, "Draws a chain": 100_000}).sees("The sampler would take roughly")
    visitor.press("Fit").sees("Shrinkage at each node (approximate)").chart("fit-regions").locator(
        "image"
    ).first.wait_for()
    visitor.sees("Held-out log-probability").sees("so this run has stopped at its quick answer").page.reload()
    visitor.press("Run the sampler").sees("Warming up").sees("quick, approximate answer").press("Keep this answer")
    visitor.sees("Stopped · The quick answer").sees("Run the sampler for exact draws").does_not_see("Converged")
    [run] = until(lambda: [run for run in visitor.runs() if run.status == "stopped"])
    assert run.fitted.is_approximate and len(run.split.train) == 3_521


@pytest.mark.slow
def test_an_rbm_trains_on_digits_pauses_and_resumes(visitor):
    visitor.open("data").tab("Examples").choose("Example", "Digits").press("Use this example and its tree")
    visitor.switch("Fit").choose("Model", "Hierarchical RBM").set(Epochs=20_000)
    with visitor.hurrying():  # on a busy machine, a page that follows this fit is never idle
        visitor.press("Fit").sees("Learnt filters").press("Pause").sees("Paused · Epoch").sees("Dreamt samples")
    paused = visitor.stamp("fit-curves")
    visitor.chart("fit-curves").evaluate("plot => (plot.marked = true)")
    with visitor.hurrying():
        visitor.press("Resume").sees("Still fitting").sees_change("fit-curves", paused)
        visitor.press("Stop and keep").sees("Stopped · Epoch")
    assert visitor.chart("fit-curves").evaluate("plot => plot.marked")


def test_simulated_data_bring_their_truth_and_the_prior_can_be_seen(visitor):
    visitor.open("data").tab("Simulate").tab("From my τ values").press("Simulate").sees("In use: Simulation")
    visitor.switch("Fit").choose("Prior", "My own").tab("Per node").sees("Correlation between classes")
    visitor.press("Fit").sees("best attainable").sees("true τ").sees("true boundaries")


@pytest.fixture
def awkward(tmp_path):
    tree = Hierarchy(("root", "<i>g</i>", *AWKWARD[:2], "</script>", *AWKWARD[2:]), (-1, 0, 1, 1, 0, 4, 4))
    data = blobs(tree)
    data.X.assign(label=data.y).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "tree.nwk").write_text(newick.write(tree))
    return tmp_path


def assert_literal(locator):
    for name in AWKWARD:
        expect(locator).to_contain_text(name)


@pytest.mark.slow
def test_from_an_upload_to_a_verdict_a_report_and_predictions_with_awkward_names(visitor, awkward):
    visitor.open("data").upload(awkward / "data.csv").sees("120 rows")
    visitor.switch("Hierarchy").choose("Sample tree", "Animals").switch("Data")
    assert_literal(visitor.page.get_by_role("alert"))
    visitor.switch("Hierarchy").upload(awkward / "tree.nwk")
    assert_literal(visitor.page.get_by_role("tree"))
    visitor.switch("Fit").press("Fit").sees("Converged")
    for name in ("shrinkage", "pooling", "regions", "confusion"):
        assert_literal(visitor.chart(f"fit-{name}"))
        room = visitor.page.locator(f".st-key-fit-{name}").bounding_box()
        assert room["height"] >= visitor.chart(f"fit-{name}").bounding_box()["height"] > 100
    visitor.chart("fit-shrinkage").hover()
    with visitor.page.expect_download() as svg:
        visitor.chart("fit-shrinkage").get_by_role("button", name="Download as SVG").click()
    assert "<b>x</b>" in "".join(ElementTree.parse(svg.value.path()).getroot().itertext())

    visitor.switch("Compare").press("Does my tree help?").sees("Finished in").sees("the right class")
    assert_literal(visitor.chart("compare-gains-3"))

    visitor.switch("Runs").upload(awkward / "data.csv", "Rows to predict")
    assert "'=1+1" in set(pd.read_csv(visitor.download("Download predictions"))["predicted class"])
    run_file = visitor.tab("Take it away").download("Run file")
    report = visitor.download("Report").rename(awkward / "report.html")
    visitor.upload(run_file, "Open a run file").tab("Side by side")
    assert_literal(visitor.chart("side1-confusion"))

    visitor.page.context.set_offline(True)
    visitor.page.goto(report.as_uri())
    assert_literal(visitor.page.locator(".chart").first)
