"""A real server on loopback, and what a person does in a page. The browser benchmarks use this too."""

import hashlib
import os
import re
import shutil
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import TimeoutError, expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from hierviz.base.folders import APP_FOLDER
from hierviz.jobs.runs.file import read_run
from tests.helpers import until

BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, BROWSERS)), None)
PATIENCE = int(os.environ.get("HIERVIZ_TEST_PATIENCE", 300_000))
"""Milliseconds. It allows for a comparison that gives way to two other tests' browsers, and measures nothing."""
A_WHILE = 5_000
"""Milliseconds after which a click is taken to have missed."""
HARMLESS = "starlette.websockets.WebSocketDisconnected"
"""Streamlit logs this if a tab closes while it is being sent a message."""
PAGES = ("", "playground", "hierarchy", "data", "fit", "compare", "runs", "learn")
IDLE_FOR_A_MOMENT = """async () => {
    for (const since = performance.now(); performance.now() - since < 200; ) {
        await new Promise((resume) => setTimeout(resume, 25));
        const state = document.querySelector("[data-testid=stApp]")?.dataset.testScriptState;
        if (state !== "notRunning") return false;
    }
    return true;
}"""
CROSS_EACH_REQUEST = """
    const timers = new Map(), [start, stop, send] = [setInterval, clearInterval, WebSocket.prototype.send];
    let isCrossing = false;
    const crossing = (act) => ((isCrossing = true), act(), (isCrossing = false));
    window.setInterval = (act, delay) => {
        const id = start(() => crossing(act), delay);
        if (String(act).includes("sendUpdateWidgetsMessage")) timers.set(id, act);
        return id;
    };
    window.clearInterval = (id) => (timers.delete(id), stop(id));
    WebSocket.prototype.send = function (message) {
        send.call(this, message);
        if (!isCrossing) setTimeout(() => timers.forEach(crossing));
    };"""
"""Every fragment's timer fires just after each request, as one does now and then by chance."""


expect.set_options(timeout=PATIENCE)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class App:
    def __init__(
        self, folder, command=(sys.executable, "-m", "streamlit", "run", str(APP_FOLDER / "app.py")), **environment
    ):
        self.port, self.folder, self.log = free_port(), folder, folder / "server.log"
        self._command = [*command, "--server.port", str(self.port), "--server.headless", "true"]
        self._environment = os.environ | {"HIERVIZ_DATA_DIR": str(folder)} | environment
        self.start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, cwd=self.folder, stdout=log, stderr=log
            )
        until(self.answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def tracebacks(self):
        """How each one in the log ends, but for the `HARMLESS`."""
        endings = re.findall(r"Traceback.*\n(?:[ \t].*\n)*(.*)", self.log.read_text())
        return [ending for ending in endings if not ending.startswith(HARMLESS)]

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return urllib.request.urlopen(self.url + "_stcore/health", timeout=5).status == 200
        except OSError:
            return False


class Exchange:
    """Whether the server has answered what a page has asked. The page looks idle until the answer begins.

    The run of a fragment's timer can cross a request for the whole page, and is no answer to that.
    """

    def __init__(self, page):
        self.n_asked = self._n_begun = self._n_answered = 0
        self._awaits_whole_page = False
        page.on("websocket", self._follow)

    @property
    def is_answered(self):
        return self._n_answered == self.n_asked

    def _follow(self, socket):
        self._give_up()
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)
        socket.on("close", self._give_up)

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.n_asked += 1
            self._awaits_whole_page |= not message.rerun_script.fragment_id

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        kind = message.WhichOneof("type")
        if kind == "new_session" and not (self._awaits_whole_page and message.metadata.run.fragment_ids):
            self._n_begun, self._awaits_whole_page = self.n_asked, False
        elif kind == "script_finished":
            self._n_answered = self._n_begun

    def _give_up(self, *_socket):
        self._n_begun = self._n_answered = self.n_asked
        self._awaits_whole_page = False


class Visitor:
    """One tab, of a browser context of its own unless it is given one."""

    def __init__(self, browser, app, context=None, **options):
        self.app, self.errors, self.hosts, self._hurries = app, [], set(), False
        context = context or browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE)
        self._exchange = Exchange(self.page)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.hosts.update(re.findall(r"^https?://([^/:]+)", request.url)))

    def second_tab(self):
        other = Visitor(None, self.app, self.page.context)
        other.errors, other.hosts = self.errors, self.hosts
        return other

    @contextmanager
    def hurrying(self):
        """Nothing waits for the page to settle."""
        self._hurries = True
        yield self
        self._hurries = False
        self.settle()

    @property
    def folder(self):
        """Where the server stores this visitor's workspace."""
        cookies = [cookie["value"] for cookie in self.page.context.cookies() if cookie["name"] == "hierviz_owner"]
        owner = hashlib.sha256(cookies[0].encode()).hexdigest()[:32] if cookies else "local"
        return self.app.folder / "workspaces" / owner

    def runs(self):
        """As they are stored, oldest first, so that a test can check what a fit received."""
        runs = [read_run(path, own=True) for path in self.folder.glob("run-*.hierviz")]
        return sorted(runs, key=lambda run: run.created)

    def fit(self):
        """Press Fit, and return the run once it has ended."""
        before = len(self.runs())
        self.press("Fit")

        def ended():
            self.page.wait_for_timeout(100)
            return [run for run in self.runs()[before:] if run.status == "done"]

        run = until(ended, PATIENCE / 1000)[-1]
        self.sees("Finished in").settle()  # the charts below come a moment after those words
        return run

    def open(self, path=""):
        self.page.goto(self.app.url + path)
        self.page.locator("[data-testid=stMain] :is(button, .notice)").first.wait_for()
        return self.settle()

    def settle(self):
        """Wait until the server has answered, and the page has then asked for nothing for a moment."""
        if not self._hurries:
            until(self._stays_idle, PATIENCE / 1000)
            assert self.page.locator("[data-testid=stException]").all_inner_texts() == []
        return self

    def _stays_idle(self):
        if not self._exchange.is_answered:
            self.page.wait_for_timeout(30)
            return False
        n_asked = self._exchange.n_asked
        return self.page.evaluate(IDLE_FOR_A_MOMENT) and self._exchange.n_asked == n_asked

    def switch(self, title):
        link = self.page.locator("[data-testid=stTopNavLink]", has_text=title).locator("visible=true")
        link.click()
        if not self._hurries:
            expect(link).to_have_attribute("aria-current", "page")
        return self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=re.compile(rf"(^|\s){re.escape(name)}$")).locator(
            "visible=true"
        ).last.click()
        return self.settle()

    def tab(self, name):
        self.page.locator("[data-testid=stButtonGroup] button", has_text=name).first.click()
        return self.settle()

    def choose(self, label, option):
        return self._choose_in(self.page.get_by_role("combobox", name=label).first, option)

    def use_of(self, column):
        """Its list in the table of columns. A wide table is searched first."""
        self.page.locator(".st-key-columns").wait_for()
        if (search := self.page.get_by_role("textbox", name="Find a column")).count():
            search.fill(column)
            search.press("Enter")
            self.settle()
        name = self.page.locator(".column b").get_by_text(column, exact=True)
        return self.page.locator(".st-key-columns [data-testid=stHorizontalBlock]", has=name).get_by_role("combobox")

    def take(self, *columns, to_be):
        for column in columns:
            self._choose_in(self.use_of(column), to_be)
        return self

    def _choose_in(self, box, option):
        if box.input_value() != option:
            until(partial(self._take_option, box, option, self._exchange.n_asked), PATIENCE / 1000)
        return self.settle()

    def _take_option(self, box, option, n_asked):
        """Whether the page sent the choice. A list can close, or shift under the pointer, and a person tries again."""
        box.click()
        box.fill(option)
        try:
            self.page.get_by_role("option", name=option, exact=True).click(timeout=A_WHILE)
        except TimeoutError:
            return False
        for _ in range(A_WHILE // 30):
            if self._exchange.n_asked > n_asked:
                return True
            self.page.wait_for_timeout(30)
        return False

    def set(self, **settings):
        """Number fields of the Settings panel, by label."""
        self.press("Settings")
        for label, value in settings.items():
            self.enter(label.replace("_", " "), value)
        self.page.keyboard.press("Escape")
        return self

    def field(self, label):
        return self.page.get_by_role("spinbutton", name=label)

    def enter(self, label, value):
        self.field(label).fill(str(value))
        self.field(label).press("Enter")
        return self.settle()

    def pick(self, label, *options):
        """Add to a list of several choices."""
        box = self.page.get_by_role("combobox", name=label).first
        for option in options:
            self._choose_in(box, option)
        self.page.keyboard.press("Escape")
        return self

    def tool(self, name):
        """A button of the tree editor."""
        self.page.locator(".toolbar").get_by_role("button", name=name, exact=True).click()
        return self

    def undo(self):
        self.page.locator(".st-key-undo").get_by_role("button", name="Undo").click()
        return self.settle()

    def upload(self, path, label=None):
        area, n_asked = self.page.locator("[data-testid=stFileUploader]", has_text=label), self._exchange.n_asked

        def is_sent_or_refused():
            self.page.wait_for_timeout(30)
            return self._exchange.n_asked > n_asked or area.get_by_role("alert").count()

        area.locator("visible=true").locator("input[type=file]").set_input_files(path)
        until(is_sent_or_refused, PATIENCE / 1000)
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).last.click()
        self.last_download = download.value.suggested_filename
        return download.value.path()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        return self

    def does_not_see(self, text):
        expect(self.page.get_by_text(text).locator("visible=true")).to_have_count(0)
        return self

    def scrolls(self):
        areas = self.page.locator("[data-testid=stMain], .st-key-prose")
        return areas.evaluate_all("areas => areas.some(area => area.scrollHeight > area.clientHeight)")

    def chart(self, name):
        """It is scrolled to, because a chart out of sight waits for a lull."""
        self.page.locator(f".st-key-{name}").evaluate("room => room.scrollIntoView({ block: 'nearest' })")
        return self.page.locator(f"[data-chart='{name}']")

    def stamp(self, name):
        """Changes whenever the chart is drawn anew."""
        return self.chart(name).get_attribute("data-stamp")

    def sees_change(self, name, stamp):
        expect(self.chart(name)).not_to_have_attribute("data-stamp", stamp)

    def node(self, name):
        return self.page.get_by_role("treeitem", name=name, exact=True)

    def centre(self, locator):
        box = until(locator.bounding_box)  # None if it was just redrawn
        return box["x"] + min(box["width"] / 2, 30), box["y"] + box["height"] / 2

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()

    def drawn(self):
        """The editor's tree, as (level, name) in reading order."""
        items = self.page.get_by_role("treeitem")
        items.first.wait_for()
        return [
            tuple(item)
            for item in items.evaluate_all(
                "nodes => nodes.map(n => [+n.ariaLevel - 1, n.querySelector('.label').textContent])"
            )
        ]
