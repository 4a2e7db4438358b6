import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import CHROMIUM, App, Visitor

THRIFT = ["--disable-gpu", "--js-flags=--no-turbofan --no-maglev --min-semi-space-size=64"]
"""Emulating a GPU is slow, and a page lives too briefly to repay optimising its scripts."""


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=THRIFT)


@pytest.fixture(scope="session")
def classroom(tmp_path_factory):
    """In a classroom each browser context has a workspace of its own, so one server does for many tests."""
    app = App(tmp_path_factory.mktemp("classroom"), HIERVIZ_CLASSROOM="1")
    yield app
    app.kill()
    assert app.tracebacks() == []
    shutil.rmtree(app.folder)


@pytest.fixture
def arrive(browser):
    visitors = []

    def arrive(app, **options):
        visitors.append(Visitor(browser, app, **options))
        return visitors[-1]

    yield arrive
    for visitor in visitors:
        visitor.page.context.close()
        assert (visitor.errors, visitor.hosts - {"127.0.0.1"}) == ([], set())


@pytest.fixture
def visitor(arrive, classroom):
    return arrive(classroom)


@pytest.fixture
def own_app(browser, tmp_path):
    """A server on loopback, for a test that stops it."""
    app = App(tmp_path)
    yield app
    app.kill()
    assert app.tracebacks() == []
