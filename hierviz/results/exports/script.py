"""A short Python script that repeats a run through the public interface, with the tree and rows that it needs."""

import io
import zipfile
from dataclasses import fields

import numpy as np
import pandas as pd
from scipy import sparse

from hierviz.base.errors import InputError
from hierviz.data.trees.formats import nodes
from hierviz.jobs.runs.file import run_bytes
from hierviz.jobs.runs.run import Run
from hierviz.models.logit.priors import Prior

# Only settings go into the script, each through `repr`. Names from the data stay in the data files.
_SCRIPT = '''"""Repeats a hierviz run. Keep it beside the files that came with it."""

from pathlib import Path

import pandas as pd
{imports}
import hierviz

here = Path(__file__).parent
tree = hierviz.read_hierarchy(here / "tree.json")
{read_features}
rows = pd.read_parquet(here / "rows.parquet")
y, train = rows["label"].to_numpy(), rows["train"].to_numpy()

model = hierviz.{estimator}(
    tree,
{settings}
)
{fit}

{score}
'''
_LOAD = """# This run was stopped early, or trained further by hand, so no single fit gives it again.
# It is loaded as it stood. For a whole fit, use the next line in place of the one after it.
# {fit}
model = hierviz.load_run(here / "run.hierviz").model"""


def is_repeatable(run: Run) -> bool:
    """Return whether one call of `fit` gives its model again."""
    has_ended = run.has_ended or (run.shows_quick_answer and not run.fitted.diagnostics.has_failed)
    return has_ended and run.fitted.is_repeatable(run.plan, run.provenance["train_rows"])


def script_bundle(run: Run) -> bytes:
    """Zip the script with its data. Parquet keeps every number and name exactly, which a CSV would not."""
    if run.data is None or run.split is None:
        raise InputError("This run was saved without its rows, so no script can repeat it.")
    data = run.data.take(np.concatenate(run.split))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        bundle.writestr("repeat.py", script_text(run))
        if not is_repeatable(run):
            bundle.writestr("run.hierviz", run_bytes(run, with_rows=True))
        bundle.writestr("tree.json", nodes.write(run.fitted.hierarchy))
        for number, tree in enumerate(run.estimator.also):
            bundle.writestr(_tree_file(number), nodes.write(tree))
        rows = pd.DataFrame({"label": data.y, "train": np.arange(len(data)) < len(run.split.train)})
        if data.groups is not None:
            rows["group"] = data.groups
        bundle.writestr("rows.parquet", rows.to_parquet())
        if sparse.issparse(data.X):
            with bundle.open("features.npz", "w") as member:
                sparse.save_npz(member, data.X)
        else:
            bundle.writestr("features.parquet", data.X.to_parquet())
    return buffer.getvalue()


def script_text(run: Run) -> str:
    model, is_sparse = run.fitted, run.data is not None and sparse.issparse(run.data.X)
    settings = {name: _literal(value) for name, value in model.settings_without_trees.items()}
    if also := run.estimator.also:
        trees = (f"hierviz.read_hierarchy(here / {_tree_file(number)!r})" for number in range(len(also)))
        settings["also"] = f"[{', '.join(trees)}]"
    score = ['print("error rate", 1 - model.score(X[~train], y[~train]))']
    if model.is_approximate:
        score.insert(0, """print("Approximate: this is a quick fit. For exact draws, set sampler='auto'.")""")
    if model.gives_probabilities:
        score.append('print("log-probability", hierviz.log_probability(model, X[~train], y[~train]))')
    groups = "" if run.plan.groups is None else ', groups=rows["group"][train]'
    fit = f"model.fit(X[train], y[train]{groups})"
    return _SCRIPT.format(
        fit=fit if is_repeatable(run) else _LOAD.format(fit=fit),
        imports="from scipy import sparse\n" if is_sparse else "",
        read_features='X = sparse.load_npz(here / "features.npz")'
        if is_sparse
        else 'X = pd.read_parquet(here / "features.parquet")',
        estimator=type(run.estimator).__name__,
        settings="\n".join(f"    {name}={value}," for name, value in settings.items()),
        score="\n".join(score) if run.snapshot and run.snapshot.held_out else "print(model)",
    )


def _tree_file(number: int) -> str:
    return f"tree-{number + 2}.json"


def _literal(value: object) -> str:
    if not isinstance(value, Prior):
        return repr(value.item() if isinstance(value, np.generic) else value)
    arguments = ", ".join(f"{field.name}={getattr(value, field.name)!r}" for field in fields(value))
    return f"hierviz.{type(value).__name__}({arguments})"
