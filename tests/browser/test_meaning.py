import pytest

from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.formats import newick
from hierviz.jobs.comparisons.file import read_comparison
from tests.helpers import csv_of, until


@pytest.mark.slow
def test_text_is_read_by_its_meaning_in_a_fit_the_check_and_a_verdict(visitor, tmp_path):
    data = EXAMPLES["helpdesk"].load()
    (tmp_path / "rows.csv").write_bytes(csv_of(data))
    (tmp_path / "tree.nwk").write_text(newick.write(data.hierarchy))
    visitor.open("data").tab("Upload").upload(tmp_path / "rows.csv").tab("Meaning").sees("all read it so")
    visitor.switch("Hierarchy").upload(tmp_path / "tree.nwk").sees("The data agree with the tree")
    visitor.open("fit").press("Settings").choose("Sampler", "Quick fit (approximate)").page.keyboard.press("Escape")
    run = visitor.fit()
    assert (run.estimator.text_features, run.plan.n_features, run.plan.centre is None) == ("meaning", 384, False)
    visitor.sees("titles changed the score by").tab("Method").sees("sentence vectors of 384 numbers")

    visitor.switch("Compare").set(Splits=4).press("Does my tree help?").sees("Finished in")
    [path] = until(lambda: list(visitor.folder.glob("comparison-*.hierviz")))
    assert read_comparison(path).study.data.text_features == "meaning"
    visitor.switch("Data").tab("Words").switch("Fit").sees("not made with the data")
