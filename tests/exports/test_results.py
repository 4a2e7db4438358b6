"""The results that an analyst takes away, against scikit-learn and sums by hand."""

import io
import warnings
from dataclasses import replace

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, precision_recall_fscore_support

from benchmarks.common import even_tree
from benchmarks.posterior_intervals import shares_covered
from hierviz import CorMNL, SharedPrior, load_run, read_dataset
from hierviz.analysis.evaluation.by_class import class_table, headline_table
from hierviz.analysis.evaluation.confidence import calibration, coverage
from hierviz.analysis.evaluation.drivers import driver_table
from hierviz.analysis.evaluation.metrics import Predictions
from hierviz.base.memo import Memo
from hierviz.cli.main import main
from hierviz.data.tables.dataset import as_labels
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.formats import newick
from hierviz.jobs.runs.file import read_run, run_bytes
from hierviz.jobs.runs.findings import findings
from hierviz.jobs.runs.follow_ups import FollowUp
from hierviz.jobs.runs.held_out import HeldOut
from hierviz.results.exports.draws import arviz_netcdf
from hierviz.results.exports.method import method_paragraphs
from hierviz.results.exports.report import run_report
from hierviz.results.exports.results import RESULTS
from hierviz.results.exports.summary import run_summary, run_text
from hierviz.results.figures.views import views_of
from tests.helpers import FAULTS, FIGURE_2, RAGGED, SIDES, blobs, finished

HELPDESK = EXAMPLES["helpdesk"].load()


def calibrated(n, seed, tree=RAGGED):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(len(tree.leaves), 0.2), n)
    return Predictions.from_probabilities(chances, rng.multinomial(1, chances).argmax(axis=1))


def test_scores_by_class_and_level_are_scikit_learns():
    own, tree = calibrated(300, 0), RAGGED
    table, scores = class_table(own, RAGGED).set_index("name"), headline_table(own, RAGGED).set_index("score")["value"]
    theirs = precision_recall_fscore_support(own.truth, own.predicted)
    np.testing.assert_allclose(table.loc[list(tree.leaves), ["precision", "recall", "F1", "rows"]].T, theirs)
    paths = [[set(tree.path(tree.leaf_nodes[k])) - {0} for k in side] for side in (own.truth, own.predicted)]
    is_big = [[tree.index["big"] in path for path in side] for side in paths]
    assert table.loc["big", "F1"] == pytest.approx(f1_score(*is_big))
    assert scores["Macro-F1"] == pytest.approx(f1_score(own.truth, own.predicted, average="macro"))
    tops = [[min(path) for path in side] for side in paths]
    assert scores["Macro-F1 at level 1"] == pytest.approx(f1_score(*tops, average="macro"))
    shared = sum(len(true & predicted) for true, predicted in zip(*paths, strict=True))
    assert scores["Hierarchical F1"] == pytest.approx(2 * shared / sum(len(path) for side in paths for path in side))


def test_intervals_cover_and_know_that_a_group_of_rows_counts_once():
    truth = headline_table(calibrated(200_000, 0, FIGURE_2), FIGURE_2)["value"]
    tables = [headline_table(calibrated(200, seed, FIGURE_2), FIGURE_2) for seed in range(1, 201)]
    assert np.mean([(table["low"] <= truth) & (truth <= table["high"]) for table in tables]) > 0.92
    once = calibrated(100, 0)
    copies = Predictions(*(np.tile(values, 9) for values in vars(once).values() if values is not None))
    widths = [
        headline_table(own, RAGGED, groups).eval("high - low")[0]
        for own, groups in ((once, None), (copies, np.tile(np.arange(100), 9)), (copies, None))
    ]
    assert widths[1] == pytest.approx(widths[0]) and widths[2] == pytest.approx(widths[0] / 3, rel=0.2)


def test_few_errors_at_any_level_get_the_exact_binomial_interval():
    truth = np.zeros(135, dtype=int)
    own = Predictions(truth, 2 * (np.arange(135) < 2), np.full(135, -0.1), np.full(135, 0.9))
    highs = headline_table(own, FIGURE_2).set_index("score")["high"]
    assert list(highs[["Error rate", "Error rate at level 1"]]) == pytest.approx([0.0525] * 2, abs=1e-4)


def test_a_group_with_one_child_is_a_level_like_any_other():
    with warnings.catch_warnings(action="ignore"):
        run = finished(
            data=read_dataset(FAULTS / "one_genus.csv", levels=["family", "genus", "species"]), sampler="quick"
        )
    scores, classes = (RESULTS[name].table(run, run.snapshot) for name in ("scores", "classes"))
    errors, levels = scores.set_index("score")["value"], classes.set_index("name")["level"]
    assert errors["Error rate at level 2"] == 0 < errors["Error rate"]
    assert (levels["Felidae"], levels["Panthera"]) == (1, 2)
    assert errors["Hierarchical F1"] == pytest.approx(1 - errors["Error rate"] / 3)


def test_the_table_of_confidence_uses_every_row_or_says_how_many(monkeypatch):
    tree = even_tree(25, 20)
    run = finished("rbm", replace(blobs(tree, 2_500), is_test=np.arange(2_500) >= 500), epochs=1)
    result = RESULTS["coverage"]
    assert result.table(run, run.snapshot)["rows"][0] == 2_000
    monkeypatch.setattr("hierviz.results.figures.views.confidence.MOST_CELLS", 600_000)
    again = replace(run.snapshot, cached=Memo())
    assert "1,000 of the 2,000" in result.note(run, again, result.table(run, again))


def test_calibration_and_coverage():
    bins = calibration(calibrated(20_000, 0))
    assert abs(bins["claimed"] - bins["right"]).max() < 3.5 * 0.5 / np.sqrt(2_000)
    chances = np.array([[0.92, 0.04, 0.02, 0.02], [0.55, 0.4, 0.03, 0.02], [0.3, 0.1, 0.3, 0.3], [0, 0, 1, 0]])
    table = (
        coverage([(slice(3), chances[:3]), (slice(3, 4), chances[3:])], np.array([0, 1, 0, 0]), FIGURE_2)
        .set_index("confidence")
        .drop(columns="rows")
    )
    assert list(table.loc[0.9]) == pytest.approx([2 / 4, 1 / 2, 3 / 4, 2 / 3])
    assert list(table.loc[0.5]) == pytest.approx([3 / 4, 1 / 3, 1, 1 / 4])


@pytest.mark.parametrize("key", ["cormnl", "mnl", "treemnl"])
def test_drivers_are_contrasts_of_the_coefficients_with_their_spread_over_draws(key):
    run = finished(key)
    table, posterior = driver_table(run.fitted).set_index(["child", "feature"]), run.fitted
    a, b, c, d = (
        np.moveaxis(posterior.class_coefficients(posterior.draws.weights)[..., 2], 1, 0) * posterior.encoder.scale[1]
    )
    for child, draws in (("a", (a - b) / 2), *([("left", (a + b - c - d) / 4)] if key != "treemnl" else [])):
        expected = draws.mean() + 1.96 * draws.std() * np.array([0, -1, 1])
        assert list(table.loc[(child, "f1"), ["effect", "low", "high"]]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_a_quick_fit_of_nearly_separable_rows_has_intervals_that_cover():
    assert min(shares_covered(CorMNL, (4, 4), 150, 30, range(20)).values()) >= 0.92


@pytest.mark.parametrize(("size", "has_intervals"), [(1, True), (4, False)])
def test_drivers_of_grouped_rows_have_no_intervals_and_say_why(size, has_intervals):
    run = finished(data=replace(blobs(), groups=np.arange(120) // size))
    for own in (run, read_run(run_bytes(run))):
        table = RESULTS["drivers"].table(own, own.snapshot)
        assert table["effect"].notna().all() and set(table["low"].notna()) == {has_intervals}
        assert ("come in groups" in RESULTS["drivers"].note(own, own.snapshot, table)) != has_intervals


@pytest.mark.parametrize(("size", "has_intervals"), [(1, True), (4, False)])
def test_scales_of_grouped_rows_have_no_intervals_and_say_why(size, has_intervals):
    data = replace(blobs(RAGGED), groups=np.arange(120) // size)
    run = finished(data=data, also=[SIDES], prior=SharedPrior(ard=(1, 1)))
    summary = run_summary(run)
    assert {own["low"] is not None for own in [*summary["tau"].values(), *summary["relevance"]]} == {has_intervals}
    assert all(own["median"] > 0 for own in summary["tau"].values())
    assert ("95%" in run_text(run), "come in groups" in run_text(run)) == (has_intervals, not has_intervals)
    for name in ("shrinkage", "relevance", "trees"):
        picture = views_of(run, run.snapshot)[name].drawing(run, run.snapshot, {"node": "root"})
        assert ("come in groups" in picture.finding) != has_intervals
        assert name == "relevance" or ("(95%" in str(picture.figure)) == has_intervals


def test_drivers_of_text_are_words_and_the_report_has_every_table(runner):
    run = finished(data=HELPDESK, sampler="quick")
    titled = driver_table(run.fitted).groupby("child")["feature"].first()
    assert all(titled[leaf] in leaf.split() for leaf in HELPDESK.hierarchy.leaves)
    drivers = driver_table(finished(data=HELPDESK, sampler="quick", use_names=False).fitted)
    for leaf, word in drivers.groupby("child")["feature"].first()[list(HELPDESK.hierarchy.leaves)].items():
        assert HELPDESK.y[HELPDESK.X["request"].str.lower().str.contains(rf"\b{word}\b")].mode()[0] == leaf
    runner.submit(follow_up := FollowUp.of_baselines(run))
    runner.wait(follow_up)
    again = read_run(run_bytes(run))
    standing = RESULTS["baselines"].table(again, again.snapshot).set_index("model")
    assert list(standing.index[1:]) == [
        "Logistic regression (tuned)",
        "Random forest",
        "Gradient boosting",
        "Shrunk LDA",
        "Guessing",
    ]
    lead = standing["log-probability"].iloc[0] - standing["log-probability"]
    np.testing.assert_allclose(standing["this run's lead"][1:], lead[1:])
    assert standing.loc["Guessing", "verdict"] == "this run is better" and standing["error rate"][1:4].max() < 0.7
    report, (method, reference) = run_report(run), method_paragraphs(run)
    assert {name for name, result in RESULTS.items() if result.title not in report} == {"members", "novel"}
    assert "Calibration" in report
    assert "122 training rows" in method and "TF-IDF" in method and "posterior mode" in method and "Neal" in reference


def test_a_wrong_label_is_the_most_confident_mistake_and_its_cell_opens_it():
    data = blobs(n_features=8)
    row = finished(data=data).split.test[0]
    labels = data.y.copy()
    labels[row] = wrong = "a" if data.y[row] != "a" else "d"
    run = finished(data=replace(data, y=labels, is_test=np.isin(np.arange(120), [row, *range(100, 120)])))
    rows = HeldOut.of(run, run.snapshot)
    cell = rows.between(FIGURE_2.index[wrong], FIGURE_2.index[data.y[row]])
    for table in (rows.mistakes(), cell):
        assert list(table.loc[0, ["row", "label", "predicted", "f3"]]) == [
            row + 1,
            wrong,
            data.y[row],
            data.X["f3"][row],
        ]


def test_a_class_that_is_never_predicted_is_named():
    data = blobs()
    run = finished(data=replace(data, is_test=(data.y == "d").to_numpy() | (np.arange(120) < 8), y=as_labels(data.y)))
    assert any(notice.subject == ("d",) and "Never predicted" in notice for notice in findings(run))


@pytest.mark.parametrize("sampler", ["auto", "quick"])
def test_the_draws_can_hold_the_coefficients(sampler):
    run = finished(sampler=sampler)
    with h5netcdf.File(io.BytesIO(arviz_netcdf(run.fitted, with_coefficients=True)), "r") as file:
        drawn, taus = file["posterior"]["coefficient"][...], file["posterior"]["tau"][...]
    assert drawn.shape == (*taus.shape[:2], 4, 3)
    np.testing.assert_allclose(drawn.mean(axis=(0, 1)), run.model.coef_, atol=1e-5 if sampler == "auto" else 0.2)


def test_text_from_the_command_line_to_scored_predictions(tmp_path, capsys):
    table = HELPDESK.X.assign(label=HELPDESK.y, hour=np.arange(162) % 7 + 0.5)
    table[:126].to_csv(tmp_path / "train.csv", index=False)
    new = table[126:].assign(label=[label.upper() for label in table["label"][126:-1]] + ["other"])
    new.to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "tree.nwk").write_text(newick.write(HELPDESK.hierarchy))
    train, tree, out = (str(tmp_path / name) for name in ("train.csv", "tree.nwk", "run.hierviz"))
    assert (
        main(
            ["fit", train, "--label", "label", "--tree", tree, "--text", "request", "--sampler", "quick", "--out", out]
        )
        == 0
    )
    assert "holds their words" in capsys.readouterr().err
    assert main(["predict", out, str(tmp_path / "new.csv")]) == 0
    printed, model = capsys.readouterr(), load_run(out).model
    assert list(pd.read_csv(io.StringIO(printed.out))["predicted class"]) == list(model.predict(new))
    error = 1 - model.score(table[126:-1], table["label"][126:-1])
    assert "35 labelled rows" in printed.err and f"Error rate {error:.3f}" in printed.err and "“other”" in printed.err
