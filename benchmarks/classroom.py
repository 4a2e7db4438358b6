"""A class of 100 on a server that this starts on loopback. Parts: waits, edits and memory.

Two cores cannot run the browsers as well, so the visitors speak Streamlit's own protocol, polling as a page does.
"""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks import common
from hierviz.base.folders import APP_FOLDER
from hierviz.jobs.runs.file import read_run
from tests.browser.driver import App

VISITORS, ARRIVALS = 100, (30.0, 10.0)
"""They open their links within so many seconds of each other."""
LINKS = [
    ("", ""),
    ("", "v=2&models=mnl,treemnl,cormnl&rows=100&seed=7"),
    *(("learn", f"lesson={key}&step=1") for key in ("why-pool", "little-data", "no-examples", "wrong-tree")),
]
HEARTBEAT_SECONDS = 60
EDITORS, EDITING_SECONDS, MOST_SECONDS = 20, (3.0, 0.0), 200


class Session:
    def __init__(self, socket):
        self.socket, self.page_hash, self.query, self.errors = socket, "", "", 0
        self.timers = {}
        """For each fragment that the page asks to have polled: its interval, and when it is next due."""

    async def open(self, page, query):
        """Return the seconds until a fit is drawn."""
        began, self.query = time.monotonic(), query
        elements = await self.rerun(page, query)
        while not any(map(is_picture, elements)) or any("Fitting…" in element.html.body for element in elements):
            elements = await self.poll(page)
        return time.monotonic() - began

    async def watch(self, page):
        """For as long as the page asks to be polled."""
        while self.timers:
            await self.poll(page)

    async def poll(self, page):
        fragment = min(self.timers, key=lambda own: self.timers[own][1])
        interval, due = self.timers[fragment]
        await asyncio.sleep(due - time.monotonic())
        self.timers[fragment] = (interval, time.monotonic() + interval)
        return await self.rerun(page, self.query, fragment)

    async def rerun(self, page="", query="", fragment="", widgets=()):
        """Return the elements that the run drew."""
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string, state.fragment_id = page, query, fragment
        state.page_script_hash, state.is_auto_rerun = self.page_hash, bool(fragment)
        for widget in widgets:
            state.widget_states.widgets.add(**widget)
        await self.socket.send(request.SerializeToString())
        elements = []
        while True:
            message = ForwardMsg.FromString(await self.socket.recv())
            if message.HasField("navigation"):  # the whole page is drawn anew, with its timers
                self.page_hash, self.timers = message.navigation.page_script_hash, {}
            elif message.HasField("auto_rerun") and message.auto_rerun.interval != HEARTBEAT_SECONDS:
                interval = message.auto_rerun.interval
                self.timers.setdefault(message.auto_rerun.fragment_id, (interval, time.monotonic() + interval))
            elif message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            elif message.delta.HasField("new_element"):
                elements.append(message.delta.new_element)
                self.errors += elements[-1].HasField("exception")
            elif message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return elements


def visit(app):
    address = f"ws://127.0.0.1:{app.port}/_stcore/stream"
    headers = {"Cookie": f"hierviz_owner={secrets.token_hex(16)}"}
    return connect(address, subprotocols=["streamlit"], additional_headers=headers, max_size=None, ping_timeout=None)


def is_picture(element):
    data = json.loads(element.bidi_component.json or "{}")
    return "figure" in data and bool(json.loads(data["figure"])["data"])


async def student(app, links, delay=0.0, stay=None):
    """The wait for each link, and the errors. The tab stays open until everyone has passed the barrier `stay`."""
    await asyncio.sleep(delay)
    async with visit(app) as socket:
        session, waits = Session(socket), []
        for page, query in links:
            waits.append(await session.open(page, query))
            await session.watch(page)
        if stay:
            await stay.wait()
        return waits, session.errors


async def start_long_fit(app):
    async with visit(app) as socket:
        session = Session(socket)
        elements = await session.rerun("fit")
        for label, value in (("Warm-up", 10_000), ("Draws a chain", 100_000), ("Chains", 16)):
            field = next(e.number_input.id for e in elements if e.number_input.label == label)
            elements = await session.rerun("fit", widgets=[{"id": field, "double_value": value}])
        for label in ("Fit", "Run the sampler"):  # on a slow machine, so long a fit stops at its quick answer to ask
            for _ in range(20):
                if buttons := [e.button.id for e in elements if e.button.label == label]:
                    elements = await session.rerun("fit", widgets=[{"id": buttons[0], "trigger_value": True}])
                    break
                await asyncio.sleep(0.5)
                elements = await session.rerun("fit")


@contextmanager
def warm_server(checkout=APP_FOLDER):
    compiling = "from hierviz.models.compiling import compile_kernels; compile_kernels()"
    subprocess.run([sys.executable, "-c", compiling], cwd=checkout, check=True)
    with tempfile.TemporaryDirectory() as folder:
        command = (sys.executable, "-m", "streamlit", "run", str(checkout / "app.py"))
        app = App(Path(folder), command, HIERVIZ_CLASSROOM="1", PYTHONPATH=str(checkout))
        try:
            for link in (("", "v=2&seed=999999"), ("learn", "lesson=priors")):
                asyncio.run(student(app, [link]))
            yield app
        finally:
            app.kill()


async def beside_a_long_fit(app, students):
    await start_long_fit(app)
    everyone, began = asyncio.gather(*students), time.monotonic()
    process, most_files = psutil.Process(app.process.pid), 0
    async with asyncio.timeout(MOST_SECONDS):
        while not everyone.done():
            most_files = max(most_files, process.num_fds())
            await asyncio.sleep(0.2)
    waits, errors = zip(*everyone.result(), strict=True)
    [long_fit] = app.folder.glob("workspaces/*/run-*.hierviz")
    row = {"median s": np.median(waits), "95th s": np.quantile(waits, 0.95), "longest s": np.max(waits)}
    row |= {"all done s": time.monotonic() - began}
    row |= {"errors": sum(errors) + len(app.tracebacks()), "open files": most_files}
    return row | {"steps of the long fit": read_run(long_fit, own=True).steps_taken}


def waits() -> None:
    """The lone visitor has an idle server, on which nobody has opened that link before."""
    with warm_server() as app:
        alone = np.median([asyncio.run(student(app, [link]))[0] for link in LINKS])
    rows = []
    for seconds in ARRIVALS:
        with warm_server() as app:
            delays, stay = np.random.default_rng(0).uniform(0, seconds, VISITORS), asyncio.Barrier(VISITORS)
            students = (student(app, [LINKS[n % len(LINKS)]], delay, stay) for n, delay in enumerate(delays))
            row = asyncio.run(beside_a_long_fit(app, students))
        rows.append({"arriving within s": seconds, "times a lone visitor's": row["median s"] / alone} | row)
    common.show(rows, f"{VISITORS} visitors' waits for a first picture. A lone visitor's is {alone:.2f} s")


def edits() -> None:
    """Nothing can be shared: each visitor asks for a scenario of their own, and watches it to its end.

    HIERVIZ_EARLIER may name a checkout of an earlier commit, to be measured too.
    """
    earlier = os.environ.get("HIERVIZ_EARLIER")
    for seconds in EDITING_SECONDS:
        rows = []
        for checkout in (APP_FOLDER, *([Path(earlier).resolve()] if earlier else [])):
            with warm_server(checkout) as app:
                delays = np.linspace(0, seconds, EDITORS)
                students = (student(app, [("", f"v=2&seed={1 + n}")], delay) for n, delay in enumerate(delays))
                rows.append({"checkout": checkout.name} | asyncio.run(beside_a_long_fit(app, students)))
        rows = [row | {"share of the last one's median": row["median s"] / rows[-1]["median s"]} for row in rows]
        common.show(rows, f"The waits of {EDITORS} visitors who each make an edit, within {seconds:g} s")


def memory() -> None:
    """Each scenario is two fits, with the tree and without."""
    sizes = {}
    with warm_server() as app:
        for first in range(0, 250, 10):
            asyncio.run(student(app, [("", f"v=2&seed={seed}") for seed in range(first, first + 10)]))
            if (n_fits := 2 * (first + 10)) % 100 == 0:
                sizes[f"MB after {n_fits} fits"] = round(psutil.Process(app.process.pid).memory_info().rss / 1e6)
    common.show([sizes])


if __name__ == "__main__":
    common.chosen({"waits": waits, "edits": edits, "memory": memory})
