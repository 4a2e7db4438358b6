import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.formats import newick, nodes
from hierviz.jobs.comparisons.file import read_comparison
from tests.browser.driver import App
from tests.helpers import csv_of, until
from tests.models.test_titles import TRADES, rows, titled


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
    visitor.tab("Method").sees("titles changed the score by").sees("sentence vectors of 384 numbers")

    visitor.switch("Compare").set(Splits=4).press("Does my tree help?").sees("Finished in")
    [path] = until(lambda: list(visitor.folder.glob("comparison-*.hierviz")))
    assert read_comparison(path).study.data.text_features == "meaning"
    visitor.switch("Data").tab("Words").switch("Fit").sees("not made with the data")


@pytest.mark.slow
def test_a_table_with_no_labels_is_classified_from_the_titles(visitor, tmp_path):
    X, y = rows(120, list(TRADES), 0)
    X.to_csv(tmp_path / "jobs.csv", index=False)
    (tmp_path / "codes.json").write_text(nodes.write(titled(TRADES)))
    visitor.open("data").tab("Upload").upload(tmp_path / "jobs.csv").sees("jobs.csv has no labels")
    visitor.switch("Hierarchy").upload(tmp_path / "codes.json").switch("Data").sees("8 classes")
    visitor.press("Classify the rows").sees("Untested").sees("Download predictions")
    predictions = pd.read_csv(visitor.open("runs").download("Download predictions"), dtype=str)
    assert list(predictions.iloc[:, 1]) == list(y)


@pytest.mark.slow
def test_a_download_is_followed_and_its_failure_is_a_message(arrive, tmp_path):
    may_answer = threading.Event()

    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            may_answer.wait(8)  # the hub's client gives up after 10 seconds
            self.send_error(404)

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        elsewhere = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        app = App(tmp_path, **elsewhere)
        try:
            (tmp_path / "rows.csv").write_bytes(csv_of(EXAMPLES["helpdesk"].load()))
            visitor = arrive(app).open("data").tab("Upload").upload(tmp_path / "rows.csv").sees("91 MB")
            with visitor.hurrying():
                visitor.tab("Meaning").sees("Downloading the model")
                may_answer.set()
            visitor.sees("could not be downloaded").sees("Download the model").tab("Words").does_not_see("could not be")
        finally:
            app.kill()
            hub.shutdown()
    assert app.tracebacks() == []
