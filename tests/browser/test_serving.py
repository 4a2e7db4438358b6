import copy
import os
import shutil
import subprocess
import urllib.error
import urllib.request

import pytest
from sklearn.base import clone

from hierviz import load_run
from hierviz.base.folders import APP_FOLDER
from hierviz.jobs.runs.file import read_run
from tests.browser.driver import PAGES, App, free_port
from tests.helpers import assert_same_arrays, blobs, until

NGINX = """daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{ access_log off; {folders} server {{ listen 127.0.0.1:{port}; {location} }} }}"""


@pytest.fixture
def proxied(classroom, tmp_path):
    """The classroom behind nginx on loopback, as the manual sets it up."""
    if not (nginx := shutil.which("nginx")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not on the PATH")
    manual = (APP_FOLDER / "docs" / "serving.md").read_text(encoding="utf-8")
    location = manual.split("```nginx")[1].split("```")[0].replace("8501", str(classroom.port))
    folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    app = copy.copy(classroom)
    app.port = free_port()
    (tmp_path / "nginx.conf").write_text(NGINX.format(folders=folders, port=app.port, location=location))
    with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf"]) as app.process:
        until(app.answers)
        yield app
        app.process.kill()


@pytest.mark.slow
def test_two_browsers_behind_a_proxy_see_nothing_of_each_other(arrive, proxied, tmp_path):
    data = blobs()
    data.X.assign(label=data.y).to_csv(tmp_path / "private.csv", index=False)
    owner, other = arrive(proxied), arrive(proxied)
    owner.open("data").upload(tmp_path / "private.csv").switch("Fit").press("Fit").sees("Finished in")
    assert "?" not in owner.page.url
    for page in ("data", "hierarchy", "fit", "runs"):
        assert "private" not in other.open(page).page.content()
    other.sees("There are no runs yet")
    owner.open("data").sees("In use: private.csv")


@pytest.mark.slow
def test_a_killed_server_resumes_to_the_draws_of_an_unbroken_run(arrive, tmp_path):
    app = App(tmp_path)
    try:
        with pytest.raises(urllib.error.HTTPError):  # a page from elsewhere, under its own host name
            urllib.request.urlopen(urllib.request.Request(app.url, headers={"Host": "elsewhere.example"}))
        visitor = arrive(app).open("fit").set(Chains=1, Draws_a_chain=30_000).press("Fit")
        [path] = until(lambda: list(tmp_path.glob("workspaces/local/run-*.hierviz")))
        until(lambda: (saved := read_run(path, own=True)).steps_taken > 500 and not saved.shows_quick_answer)
        app.kill()
        assert load_run(path).progress < 1
        app.start()
        visitor.open("fit").sees("The server stopped while this was running").press("Resume").sees("Finished in")
    finally:
        app.kill()
    run = load_run(path)
    train = run.data.take(run.split.train)
    assert_same_arrays(run.fitted.arrays, clone(run.model).fit(train.X, train.y).fitted_.arrays)


@pytest.mark.slow
@pytest.mark.parametrize("source", [str(APP_FOLDER), f"git+{APP_FOLDER.as_uri()}"], ids=["wheel", "git"])
def test_an_install_serves_every_page_on_a_cold_link(arrive, tmp_path, source):
    if not (uv := shutil.which("uv")):
        pytest.skip("uv is not on the PATH")
    subprocess.run([uv, "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", source], check=True)
    app = App(tmp_path, [str(tmp_path / "site" / "bin" / "hierviz")], PYTHONPATH=str(tmp_path / "site"))
    try:
        visitor = arrive(app)
        for page in PAGES:
            assert "Page not found" not in visitor.open(page).page.content()
        visitor.open("hierarchy").choose("Sample tree", "Groceries").sees("11 classes")
    finally:
        app.kill()
    assert f"URL: {app.url[:-1]}" in app.log.read_text() and "Traceback" not in app.log.read_text()
    assert list((tmp_path / "site" / "hierviz" / "_app").glob("sample_trees/*.json"))
