"""Text by its meaning, with the real sentence model. It is downloaded once."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from hierviz import CorMNL, InputError, check_tree, load_run
from hierviz.analysis.evaluation.drivers import driver_table
from hierviz.cli.main import main
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.trees.formats import newick
from hierviz.features import sentences
from hierviz.features.meaning import language_caution
from hierviz.features.sentences import SETTING, SentenceModel
from tests.helpers import STORED, csv_of, tree_of

TREE = tree_of("((dog,cat)pets,(car,bicycle)vehicles)root;")
X = pd.DataFrame({"said": ["my puppy barks", "the kitten purrs", "a sedan with a diesel engine", "pedals and a bell"]})
Y = ["dog", "cat", "car", "bicycle"]


@pytest.fixture(scope="module")
def model():
    model = SentenceModel.chosen()
    model.fetch()
    return model


def fitted(X=X):
    return CorMNL(TREE, sampler="quick", text=["said"], text_features="meaning", random_state=0).fit(X, Y)


def test_rows_that_share_no_word_with_any_are_classified(model):
    new = pd.DataFrame({"said": ["labrador", "siamese feline", "automobile", "mountain bike"]})
    assert list(fitted().predict(new)) == Y
    mixed = fitted(X.assign(size=[1.0, 2.0, 2.0, 1.0]))
    assert list(mixed.predict(new.assign(size=1.5))) == Y
    drivers = driver_table(fitted().fitted_)
    assert drivers.loc[drivers["child"] == "dog", "feature"].iloc[0] in ("puppy", "barks")


def test_a_vector_does_not_depend_on_its_neighbours_and_is_worked_out_once(model, monkeypatch):
    texts = ["cat", "a very much longer text, so that the other is padded " * 5, ""]
    sentences._REMEMBERED.clear()
    together = model.vectors(texts)
    sentences._REMEMBERED.clear()
    np.testing.assert_allclose(np.vstack([model.vectors([text]) for text in texts]), together, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(together, axis=1), [1, 1, 0], atol=1e-5)
    monkeypatch.delattr(sentences, "_loaded")
    np.testing.assert_allclose(model.vectors(texts[::-1]), together[::-1], atol=1e-6)


def test_a_stored_run_of_version_3_predicts_as_it_did(model):
    expected = json.loads((STORED / "v3" / "expected.json").read_text(encoding="utf-8"))["meaning"]
    found = load_run(STORED / "v3" / "meaning.hierviz").model.predict_proba(pd.DataFrame(expected["X"]))
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-3)


def test_a_folder_serves_and_a_fit_refuses_another_model(model, tmp_path, monkeypatch):
    first = fitted()
    shutil.copytree(model._folder(), tmp_path / "mine")
    monkeypatch.setenv(SETTING, str(tmp_path / "mine"))
    second = fitted()
    assert str(tmp_path) not in second.fitted_.encoder.describe()[0] and list(second.predict(X)) == Y
    with pytest.raises(InputError, match="all-MiniLM-L6-v2@751bff"):
        first.predict(X)
    (tmp_path / "mine" / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="lacks “tokenizer"):
        fitted()


@pytest.mark.slow
def test_the_commands_fit_predict_and_check_by_meaning(model, tmp_path, capsys):
    data = EXAMPLES["helpdesk"].load()
    (tmp_path / "rows.csv").write_bytes(csv_of(data))
    (tmp_path / "tree.nwk").write_text(newick.write(data.hierarchy))
    files = [str(tmp_path / "rows.csv"), "--label", "label", "--tree", str(tmp_path / "tree.nwk"), "--text", "request"]
    scores = {}
    for way in ("words", "meaning"):
        out = ["--sampler", "quick", "--text-features", way, "--out", str(tmp_path / f"{way}.hierviz"), "--json"]
        assert main(["fit", *files, *out]) == 0
        scores[way] = json.loads(capsys.readouterr().out)["log_probability"]
    assert scores["meaning"] > scores["words"]
    saved = load_run(tmp_path / "meaning.hierviz").model
    assert saved.text_features == "meaning" and saved.score(data.X, data.y) > 0.9
    assert main(["predict", str(tmp_path / "meaning.hierviz"), files[0]]) == 0
    by_words, by_meaning = (check_tree(data.hierarchy, data.X, data.y, text_features=w, random_state=0) for w in scores)
    assert by_meaning.score > by_words.score


@pytest.mark.slow
def test_nothing_is_fetched_unasked_and_a_failed_download_is_a_message(model, tmp_path):
    asked = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path)}

        def run(*arguments, **more):
            return subprocess.run([sys.executable, *arguments], env=environment | more, capture_output=True, text=True)

        script = "from hierviz.features.sentences import *; print(SentenceModel.chosen().vectors(['a']).shape)"
        assert "has not been downloaded" in run("-c", script).stderr
        assert run("-c", script, HF_HUB_CACHE=str(model._folder().parents[2])).stdout.strip() == "(1, 384)"
        assert asked == []
        fetched = run("-m", "hierviz", "fetch-model")
        server.shutdown()
    assert asked and fetched.returncode == 2
    assert "could not be downloaded" in fetched.stderr and "Traceback" not in fetched.stderr


@pytest.mark.parametrize(
    ("texts", "is_foreign"),
    [
        (["Bäcker und Konditor", "Fahrer", "Leiter der Werkstatt"], True),
        (["面包师", "司机"], True),
        (["Café manager", *["Bus driver", "Die maker", "Nurse"] * 3], False),
    ],
)
def test_text_that_is_plainly_not_english_gets_a_caution(texts, is_foreign):
    assert bool(language_caution(texts)) == is_foreign
