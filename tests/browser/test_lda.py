"""corLDA, branch lengths and the blend, as a morphologist meets them."""

import pytest
from playwright.sync_api import expect

from hierviz import CorLDA
from hierviz.data.trees.formats import newick
from hierviz.jobs.runs.findings import pagel_of
from tests.models.test_blend import measurements


def upload(visitor, data, folder):
    data.X.add_prefix("x").assign(label=data.y).to_csv(folder / "data.csv", index=False)
    (folder / "tree.nwk").write_text(newick.write(data.hierarchy))
    return visitor.open("data").upload(folder / "data.csv").switch("Hierarchy").upload(folder / "tree.nwk")


def test_the_editor_draws_to_scale_only_a_tree_with_lengths(visitor, tmp_path):
    (tmp_path / "dated.nwk").write_text("((a:1,b:3)ab:1,c:8)root;")
    to_scale = visitor.open("hierarchy").page.get_by_role("button", name="To scale")
    expect(to_scale).to_be_hidden()
    visitor.upload(tmp_path / "dated.nwk").node("ab").wait_for()
    visitor.tool("To scale")
    root, *others = (visitor.node(name).locator("rect").bounding_box()["x"] for name in ("root", "ab", "a", "b", "c"))
    assert [8 * (x - root) / (others[-1] - root) for x in others] == pytest.approx([1, 2, 4, 8], abs=0.05)


@pytest.mark.slow
def test_advice_leads_to_corlda_and_a_blend_opens_its_members(visitor, tmp_path):
    upload(visitor, measurements(8), tmp_path).switch("Fit").press("Settings")
    visitor.choose("Sampler", "Quick fit (approximate)").page.keyboard.press("Escape")
    first = visitor.fit()
    visitor.sees("corLDA would score better").press("Fit corLDA").sees("λ = ").sees("Pooling in")
    blend = visitor.choose("Model", "Blend").fit()
    _, advised, _ = visitor.runs()
    assert type(advised.estimator) is CorLDA and list(advised.split.test) == list(first.split.test)
    member = blend.model.members_["corLDA"]
    visitor.does_not_see("Pooling in").tab("corLDA").sees(f"λ = {member.lambda_:.2f}").tab("corMNL").sees("Traces")


@pytest.mark.slow
def test_cichlids_from_upload_to_lambda_the_pooling_and_a_report(visitor, public):
    visitor.open("data").upload(public / "data" / "cichlids" / "data.csv")
    visitor.switch("Hierarchy").upload(public / "classifications" / "cichlids.nex").sees("supported as a whole")
    run = visitor.switch("Fit").choose("Model", "corLDA").fit()
    train = run.data.take(run.split.train)
    assert run.model.lambda_interval_ == CorLDA(run.data.hierarchy).fit(train.X, train.y).lambda_interval_
    words, stamp = str(pagel_of(run, run.snapshot)), visitor.sees("Pooling in").stamp("fit-means")
    visitor.sees(words).choose("Plane", "Where they move most").sees_change("fit-means", stamp)
    report = visitor.switch("Runs").tab("Take it away").download("Report").read_text()
    assert words.startswith("Pagel's λ") and words.partition("λ")[2] in report and "Pooling in" in report
    plain = visitor.switch("Fit").press("Settings").page.get_by_text("Use branch lengths")
    plain.click()
    visitor.settle().page.keyboard.press("Escape")
    assert visitor.fit().fitted.plan.prior.lengths is None
    visitor.does_not_see("Pagel")
