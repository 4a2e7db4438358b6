"""A class of 100 on a server that this starts on loopback. Parts: waits, edits and memory.

Two cores cannot run the browsers as well, so the visitors speak Streamlit's own protocol, polling as a page does.
"""

import asyncio
import json
import secrets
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
EDITORS, EDITING_SECONDS, MOST_SECONDS = 20, 3.0, 200


class Session:
    def __init__(self, socket):
        self.socket, self.page_hash, self.fragment, self.query, self.errors = socket, "", "", "", 0
        self.interval = 0.5

    async def open(self, page, query):
        """Return the seconds until a fit is drawn."""
        began, self.query = time.monotonic(), query
        elements = await self.rerun(page, query)
        while not any(map(is_picture, elements)) or any("Fitting…" in element.html.body for element in elements):
            await asyncio.sleep(self.interval)
            elements = await self.rerun(page, self.query, self.fragment)
        return time.monotonic() - began

    async def watch(self, page):
        """For as long as the page asks to be polled."""
        while self.fragment:
            await asyncio.sleep(self.interval)
            await self.rerun(page, self.query, self.fragment)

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
                self.page_hash, self.fragment = message.navigation.page_script_hash, ""
            elif message.HasField("auto_rerun") and message.auto_rerun.interval != HEARTBEAT_SECONDS:
                self.fragment, self.interval = message.auto_rerun.fragment_id, message.auto_rerun.interval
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
        for label in ("Fit", "Run the sampler"):  # so long a fit stops at its quick answer, to ask
            while not (buttons := [e.button.id for e in elements if e.button.label == label]):
                await asyncio.sleep(0.5)
                elements = await session.rerun("fit")
            elements = await session.rerun("fit", widgets=[{"id": buttons[0], "trigger_value": True}])


@contextmanager
def warm_server():
    with tempfile.TemporaryDirectory() as folder:
        app = App(Path(folder), HIERVIZ_CLASSROOM="1")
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
    """Nothing can be shared: each visitor asks for a scenario of their own, and watches it to its end."""
    with warm_server() as app:
        delays = np.linspace(0, EDITING_SECONDS, EDITORS)
        students = (student(app, [("", f"v=2&seed={1 + n}")], delay) for n, delay in enumerate(delays))
        common.show([asyncio.run(beside_a_long_fit(app, students))], f"{EDITORS} visitors' waits after an edit")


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
