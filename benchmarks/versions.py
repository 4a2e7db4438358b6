"""Run hierviz on the lowest versions that requirements.txt allows, and on the newest.

    python -m benchmarks.versions [--oldest-python 3.11] [--newest-python 3.13] [lowest] [newest]

Each gets a fresh environment from `uv`, and compiles the kernels anew. A floor that is not the version installed counts
as a failure, and so does a warning about hierviz's use of a library. The script itself needs only Python and `uv`.
"""

import argparse
import io
import os
import re
import subprocess
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

TOP = Path(__file__).parent.parent
REQUIREMENTS = [TOP / "requirements.txt", TOP / "requirements-dask.txt"]
PAGES = ("playground", "hierarchy", "data", "fit", "compare", "runs", "learn", "write")


def try_in_fresh_environment(end: str, python: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        environment = Path(folder, "venv")
        files = [argument for path in REQUIREMENTS for argument in ("-r", path)]
        choice = ["--resolution", "lowest-direct"] if end == "lowest" else ["arviz"]
        commands = [
            ["uv", "venv", "--quiet", "--no-project", "--python", python, environment],
            ["uv", "pip", "install", "--quiet", "--python", environment, "--only-binary", ":all:", *files, *choice],
            [environment / ("Scripts" if os.name == "nt" else "bin") / "python", __file__, "--inside", folder, end],
        ]
        settings = {"PYTHONPATH": str(TOP), "HIERVIZ_DATA_DIR": folder, "NUMBA_CACHE_DIR": folder}
        return all(
            subprocess.run(command, cwd=folder, env=os.environ | settings).returncode == 0 for command in commands
        )


def check_versions(end: str) -> None:
    from packaging.requirements import Requirement
    from packaging.version import Version

    lines = [line for path in REQUIREMENTS for line in path.read_text().splitlines() if re.match(r"\w", line)]
    wanted = [one for one in map(Requirement, lines) if one.marker is None or one.marker.evaluate()]
    print(f"Python {sys.version.split()[0]}:", ", ".join(f"{one.name} {version(one.name)}" for one in wanted))
    floors = {one.name: bound.version for one in wanted for bound in one.specifier if bound.operator == ">="}
    untried = [name for name, floor in floors.items() if Version(floor) != Version(version(name))]
    if end == "lowest" and untried:
        sys.exit(f"Raise the floors of {', '.join(untried)} to the versions above: lower ones cannot be installed.")


def try_commands(folder: Path) -> None:
    """A fit of each family, a prediction and a comparison, from a CSV and a Parquet file."""
    from hierviz import load_run
    from hierviz.cli.main import main
    from hierviz.data.tables.examples import EXAMPLES
    from hierviz.data.trees.formats import newick

    data = EXAMPLES["penguins"].load()
    table = data.X.assign(label=data.y, side=["left", "right", None] * (len(data) // 3))
    table.to_csv(folder / "table.csv", index=False)
    table.to_parquet(folder / "table.parquet")
    (folder / "tree.nwk").write_text(newick.write(data.hierarchy))
    roles = ["--label", "label", "--tree", "tree.nwk"]
    for command in (
        ["fit", "table.csv", *roles, "--out", "logit.hierviz", "--with-rows", "--ard"],
        ["fit", "table.parquet", *roles, "--model", "hierarchical-rbm", "--out", "rbm.hierviz"],
        ["predict", "logit.hierviz", "table.csv"],
        ["compare", "table.csv", *roles, "--splits", "2", "--train-size", "60"],
    ):
        with redirect_stdout(io.StringIO()):
            assert main(command) == 0, command
    for name in ("logit.hierviz", "rbm.hierviz"):
        assert load_run(name).model.score(table, data.y) > 0.75, name


def try_readers() -> None:
    from hierviz import read_dataset, read_hierarchy

    samples = TOP / "tests" / "faults"
    assert read_hierarchy(samples / "tree.yaml").leaves == ("owl", "gull", "cod", "eel")
    for name in ("comments.obo", "skos.ttl"):
        assert len(read_hierarchy(samples / name).leaves) == 4
    Path("tree.nex").write_text("#NEXUS\nbegin trees; tree t = ((a,b),c); end;")
    assert read_hierarchy("tree.nex").leaves == ("a", "b", "c")
    for name in ("merged.xlsx", "merged.ods"):
        assert len(read_dataset(samples / name, levels=["family", "species"])) == 12


def try_baselines() -> None:
    from hierviz.data.tables.examples import EXAMPLES
    from hierviz.models.baselines import Baseline

    data = EXAMPLES["penguins"].load()
    for kind in ("tuned", "logistic", "svm", "network", "rbm-network"):
        assert Baseline(data.hierarchy, kind=kind, random_state=0).fit(data.X, data.y).score(data.X, data.y) > 0.6, kind


def try_workspace(folder: Path) -> None:
    """An upload, a run and a comparison on a cluster, all reopened by another server."""
    import distributed

    from hierviz.workspace import changes, comparing
    from hierviz.workspace.server import Server

    space = Server(folder).workspace("local")
    raw = (folder / "table.csv").read_bytes()
    space.change(space.history.revision, lambda now: changes.upload(now, "table.csv", raw))
    space.change(space.history.revision, changes.suggest_tree)
    space.change(space.history.revision, lambda now: changes.choose_comparison(now, splits=2, train_size=60))
    space.runner.wait(run := space.start_run(space.inputs))
    one_local_worker = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**one_local_worker) as cluster:
        os.environ["HIERVIZ_SCHEDULER"] = cluster.scheduler_address
        space.runner.wait(comparison := space.start_comparison(space.inputs, "verdict", comparing.verdict_plan))
        del os.environ["HIERVIZ_SCHEDULER"]
    assert run.status == comparison.status == "done", (run.error, comparison.error)

    again = Server(folder).workspace("local")
    assert again.history == space.history and again.inputs.changed_since(again.runs.open(run.id)) == []
    assert (again.runs.open(run.id).model.tau0_ == run.model.tau0_).all()
    assert again.comparisons.open(comparison.id).report == comparison.report


def try_pages() -> None:
    """Each page is drawn once, without a browser."""
    from streamlit.testing.v1 import AppTest

    app = AppTest.from_file(str(TOP / "hierviz" / "ui" / "shell.py"), default_timeout=300).run()
    for name in PAGES:
        page = app.switch_page(str(TOP / "pages" / f"{name}.py")).run()
        assert not page.exception and not page.error, (name, page.exception, page.error)


def try_exports(end: str) -> None:
    from hierviz import load_run
    from hierviz.cli.main import main
    from hierviz.results.exports.draws import arviz_netcdf
    from hierviz.results.exports.report import run_report
    from hierviz.teaching.lessons import own_file

    lesson = own_file.from_bytes((TOP / "tests" / "stored" / "v3" / "lesson.toml").read_bytes())
    assert own_file.read(own_file.write(lesson)) == lesson
    assert main(["course", "site", "priors"]) == 0

    run = load_run("logit.hierviz")
    assert "corMNL" in run_report(run)
    Path("draws.nc").write_bytes(arviz_netcdf(run.fitted, ["Take care."]))
    if end == "newest":
        import arviz

        draws = arviz.from_netcdf("draws.nc")
        assert draws.attrs["warning"] == "Take care." and (draws.posterior["tau0"] == run.model.tau0_).all()
        print(f"ArviZ {arviz.__version__} opens the draws, and summarises {len(arviz.summary(draws))} scales.")


def try_everything(folder: Path, end: str) -> None:
    check_versions(end)
    with warnings.catch_warnings(record=True) as caught:
        for category in (DeprecationWarning, FutureWarning):
            warnings.simplefilter("always", category)
        warnings.filterwarnings("ignore", r"\s*ArviZ is undergoing a major refactor")  # on a day's first import
        try_commands(folder)
        try_readers()
        try_baselines()
        try_exports(end)
        try_workspace(folder)
        try_pages()
    ours = {
        f"{one.filename}:{one.lineno}: {one.message}"
        for one in caught
        if issubclass(one.category, FutureWarning) or Path(one.filename).is_relative_to(TOP / "hierviz")
    }
    if ours:
        sys.exit("\n".join(sorted(ours)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ends", nargs="*", default=["lowest", "newest"], metavar="lowest|newest")
    parser.add_argument("--oldest-python", default="3.11", help="a version or a path")
    parser.add_argument("--newest-python", default="3.13", help="a version or a path")
    parser.add_argument("--inside", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    pythons = {"lowest": options.oldest_python, "newest": options.newest_python}
    if not set(options.ends) <= set(pythons):
        parser.error("choose lowest, newest or both")
    if options.inside:
        try_everything(options.inside, *options.ends)
        return
    passed = {end: try_in_fresh_environment(end, pythons[end]) for end in options.ends}
    for end, has_passed in passed.items():
        print(f"{end}: {'passed' if has_passed else 'FAILED'}")
    sys.exit(0 if all(passed.values()) else 1)


if __name__ == "__main__":
    main()
