"""`help()` explains the whole public interface, and the example in its page runs."""

import ast
import inspect
import re
import runpy
from pathlib import Path

import plotly.graph_objects as go
import pytest

import hierviz
from hierviz.data.tables.dataset import Dataset
from hierviz.models.diagnostics import Diagnostics
from hierviz.models.estimator import TreeClassifier
from hierviz.scripting.checking import TreeCheck
from hierviz.scripting.comparing import Verdict
from tests.helpers import blobs

PAGE = (Path(__file__).parents[1] / "docs" / "interface.md").read_text(encoding="utf-8")
PUBLIC = [getattr(hierviz, name) for name in hierviz.__all__ if name != "InputError"]
ESTIMATORS = [own for own in PUBLIC if inspect.isclass(own) and issubclass(own, TreeClassifier)]
METHODS = [getattr(TreeClassifier, name) for name in ("fit", "predict", "predict_proba", "score")]


def entries(subject, heading):
    """The type of each name that a section of the docstring explains."""
    section = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", inspect.cleandoc(subject.__doc__), re.M | re.S)
    found = re.findall(r"^([\w*, ]+) : (.+)\n {4}\S", section[1] if section else "", re.M)
    return {name.lstrip("*"): kind for names, kind in found for name in names.split(", ")}


@pytest.mark.parametrize("subject", [*PUBLIC, *METHODS, hierviz.Hierarchy.from_networkx], ids=lambda own: own.__name__)
def test_every_parameter_is_explained_with_its_true_default(subject):
    parameters = {name: own for name, own in inspect.signature(subject).parameters.items() if name != "self"}
    explained = entries(subject, "Parameters")
    assert explained.keys() == parameters.keys()
    for name, parameter in parameters.items():
        if not explained[name].endswith(", optional"):
            _, _, default = explained[name].partition(", default=")
            assert (ast.literal_eval(default) if default else parameter.empty) == parameter.default, name


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_every_fitted_attribute_is_explained(estimator):
    fitted = {name for name in dir(estimator) if name.endswith("_") and not name.startswith("_")}
    assert entries(estimator, "Attributes").keys() == fitted >= {"classes_", "diagnostics_"}


@pytest.mark.parametrize(
    ("result", "opening"),
    [
        (hierviz.Hierarchy, "- `read_hierarchy`"),
        (Dataset, "- `read_dataset"),
        (TreeCheck, "- `check_tree"),
        (Verdict, "- `compare"),
        (Diagnostics, "`diagnostics_` has"),
    ],
)
def test_every_attribute_that_the_page_promises_is_explained(result, opening):
    sentence = re.search(rf"{re.escape(opening)}.*?\.\s", PAGE, re.S)[0]
    promised = set(re.findall(r"`(\w+)`", re.split(r"\sgives\s|\shas\s", sentence)[-1])) - {"Hierarchy"}
    assert promised
    assert promised <= entries(result, "Attributes").keys()


@pytest.mark.slow
def test_the_example_runs(tmp_path, monkeypatch, capsys):
    data = blobs(n=40, n_features=2)
    data.X.assign(species=data.y).to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "tree.nwk").write_text("((a,b)left,(c,d)right)root;")
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], encoding="utf-8")
    shown = []
    monkeypatch.setattr(go.Figure, "show", lambda figure: shown.append(figure))
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path("example.py")
    assert list(names["model"].classes_) == list("abcd")
    assert len(shown) == 1
    assert "tree − flat" in capsys.readouterr().out
