"""Twenty visitors use the Playground beside one long fit, on a server that this starts on loopback.

Two cores cannot run twenty browsers as well, so the visitors speak Streamlit's own protocol, polling as a page does.
Each opens a new scenario, watches it for a few seconds, and goes on to the next.
Parts: waits, and memory, which follows one process through 500 passing fits.
"""

import asyncio
import secrets
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from benchmarks import common
from hierviz.figures.maps import Maps
from hierviz.playground.scenario import Scenario
from hierviz.playground.stage import Stage
from hierviz.runs.file import read_run
from hierviz.runs.runner import Runner
from tests.browser.driver import App

VISITORS, EDITS, WATCH_SECONDS, MOST_SECONDS = 20, 4, 3.0, 300


class Session:
    def __init__(self, socket):
        self.socket, self.page_hash, self.fragment, self.errors = socket, "", "", 0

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
            if message.HasField("stop_auto_rerun") or (message.HasField("new_session") and not fragment):
                self.fragment = ""
            elif message.HasField("navigation"):
                self.page_hash = message.navigation.page_script_hash
            elif message.HasField("auto_rerun"):
                self.fragment = message.auto_rerun.fragment_id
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


async def student(app, number):
    async with visit(app) as socket:
        session, waits = Session(socket), []
        await asyncio.sleep(number * WATCH_SECONDS / VISITORS)
        for edit in range(EDITS):
            began = time.monotonic()
            session.query = f"v=2&seed={number * EDITS + edit}"
            elements = await session.rerun(query=session.query)
            while not any("The true model" in element.html.body for element in elements):
                await asyncio.sleep(0.5)
                elements = await session.rerun(query=session.query, fragment=session.fragment)
            waits.append(time.monotonic() - began)
            until = time.monotonic() + WATCH_SECONDS
            while time.monotonic() < until:
                await asyncio.sleep(0.5)
                if session.fragment:
                    await session.rerun(query=session.query, fragment=session.fragment)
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


async def main(app):
    await start_long_fit(app)
    began = time.monotonic()
    found = await asyncio.wait_for(asyncio.gather(*(student(app, n) for n in range(VISITORS))), MOST_SECONDS)
    waits, [long_fit] = np.array([waits for waits, _ in found]), app.folder.glob("workspaces/*/run-*.hierviz")
    row = {"fits": waits.size, "seconds": time.monotonic() - began, "errors": sum(errors for _, errors in found)}
    row |= {"median wait s": np.median(waits), "95th s": np.quantile(waits, 0.95), "longest s": waits.max()}
    row |= {"slowest visitor's median s": np.median(waits, axis=1).max()}
    row["steps of the long fit"] = read_run(long_fit, own=True).steps_taken
    common.show([row], "From an edit to its first result")


def waits() -> None:
    with tempfile.TemporaryDirectory() as folder:
        server = App(Path(folder), HIERVIZ_CLASSROOM="1")
        try:
            asyncio.run(main(server))
        finally:
            server.kill()
        print("Tracebacks in the server's log:", server.log.read_text().count("Traceback"))


def memory() -> None:
    stage, sizes = Stage(Runner(), "visitor"), {}
    for seed in range(1, 501):
        stage.show(Scenario(seed=seed))
        for snapshot in (results := stage.results()).learnt.values():
            Maps(results).figure(snapshot.fitted)
        if seed % 100 == 0:
            sizes[f"MB after {seed} fits"] = round(psutil.Process().memory_info().rss / 1e6)
    common.show([sizes])


if __name__ == "__main__":
    common.chosen({"waits": waits, "memory": memory})
