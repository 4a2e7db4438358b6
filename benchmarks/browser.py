"""How long a person waits, in Chromium. Parts: edit, score, what-if, click, paint."""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks import common
from benchmarks.checking import World
from hierviz.data.trees.formats import newick
from tests.browser.driver import CHROMIUM, App, Visitor

# Times are taken in the page, from the event to the frame that shows its result.
_WAIT = """([script, done]) => new Promise((resolve) => {
    const [act, test] = [script, done].map((body) => new Function("memo", body)), memo = {}, began = performance.now();
    act(memo);
    const poll = () => (test(memo) ? resolve((performance.now() - began) / 1000) : requestAnimationFrame(poll));
    poll();
})"""
_RERUN = [
    "for (const type of ['keydown', 'keyup'])"
    "  document.body.dispatchEvent(new KeyboardEvent(type, {key: 'r', keyCode: 82, bubbles: true}))",
    "const idle = document.querySelector('[data-testid=stApp]').dataset.testScriptState === 'notRunning';"
    "memo.ran ||= !idle; return memo.ran && idle",
]
_REGIONS = "document.querySelector('[data-chart=play-map-0]').data[0].source"
_POOLING = "document.querySelector('[data-chart=play-pooling]')"
_SHUFFLE = [
    f"memo.before = {_REGIONS}; memo.stamp = {_POOLING}.dataset.stamp;"
    "[...document.querySelectorAll('button')].find((b) => /Shuffle/.test(b.innerText)).click()",
    f"return ![undefined, memo.before].includes({_REGIONS})"
    f" && {_POOLING}.dataset.stamp !== memo.stamp && {_POOLING}.data.length > 0",
]
_DRAG = [
    "const slider = [...document.querySelectorAll('.st-key-tau-slider *')].find((e) => e.shadowRoot).shadowRoot;"
    "const range = slider.querySelector('input'); range.dispatchEvent(new PointerEvent('pointerdown'));"
    "range.value = memo.stop = (Math.round(range.value) + 1) % 20; range.dispatchEvent(new Event('input'))",
    "return ['play-pooling', 'play-map-0'].every((name) =>"
    "  document.querySelector(`[data-chart=${name}]`).dataset.frame === `stop ${memo.stop}`)",
]
_SCORE = "document.querySelector('.figure b')?.textContent"
_PASTE = [
    f"memo.before = {_SCORE};"
    "const editor = [...document.querySelectorAll('*')].map((e) => e.shadowRoot?.querySelector('svg')).find(Boolean);"
    "editor.dispatchEvent(new KeyboardEvent('keydown', {key: 'v', ctrlKey: true}))",
    f"return ![undefined, memo.before].includes({_SCORE})",
]
_WHAT_IF_MAP = "document.querySelector('[data-chart=what-if-map]').dataset.stamp"
_NEXT_TAU = [
    f"memo.stamp = {_WHAT_IF_MAP};"
    "const slider = [...document.querySelectorAll('.st-key-tau-slider *')].find((e) => e.shadowRoot).shadowRoot;"
    "const range = slider.querySelector('input');"
    "range.value = (Math.round(range.value) + 1) % 8; range.dispatchEvent(new Event('input'))",
    f"return {_WHAT_IF_MAP} !== memo.stamp",
]
ONE_CHART = "import streamlit as st\nst.button('x')\nst.plotly_chart({'data': [{'y': [1, 2]}]})\n"


@contextmanager
def served(script=None):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser, options = playwright.chromium.launch(executable_path=CHROMIUM), {}
        if script:
            Path(folder, "one.py").write_text(script)
            flags = ("--server.address=127.0.0.1", "--browser.gatherUsageStats=false")
            options["command"] = (sys.executable, "-m", "streamlit", "run", "one.py", *flags)
        began = time.perf_counter()
        app = App(Path(folder), **options)
        try:
            yield Visitor(browser, app), began
        finally:
            app.kill()


def median_wait(visitor, action, between) -> float:
    waits = []
    for _ in range(7):
        between()
        waits.append(visitor.page.evaluate(_WAIT, action))
    return float(np.median(waits))


def edit() -> None:
    with served() as (visitor, _):
        visitor.open()

        def at_rest() -> None:
            visitor.sees("· R-hat").settle().page.locator(".scored").wait_for()
            visitor.page.wait_for_timeout(1_000)

        rerun, change, drag = (median_wait(visitor, action, at_rest) for action in (_RERUN, _SHUFFLE, _DRAG))
    row = {"edit to new pictures s": change, "idle rerun s": rerun, "ratio": change / rerun, "a move of τ s": drag}
    common.show([row], "The Playground")


def score() -> None:
    """Each edit moves another class, so no tree has been scored before."""
    tree = common.even_tree(10, 15)
    X, y = World(1, 0.4, 1_500, n_features=50).rows(0, tree)
    with served() as (visitor, _):
        rows, nodes = visitor.app.folder / "rows.csv", visitor.app.folder / "tree.nwk"
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(rows, index=False)
        nodes.write_text(newick.write(tree))
        visitor.open("data").tab("Upload").upload(rows).switch("Hierarchy").upload(nodes).sees("The data agree")

        def at_rest() -> None:
            visitor.does_not_see("Checking").settle().page.wait_for_timeout(1_000)

        rerun, waits = median_wait(visitor, _RERUN, at_rest), []
        for number in range(7):
            visitor.page.get_by_role("searchbox").fill(f"c{number}.7")
            visitor.page.get_by_role("searchbox").press("Escape")
            visitor.page.keyboard.press("Control+x")
            visitor.page.get_by_role("searchbox").fill("g9")
            at_rest()
            waits.append(visitor.page.evaluate(_WAIT, _PASTE))
    change = float(np.median(waits))
    common.show([{"edit to new score s": change, "idle rerun s": rerun, "ratio": change / rerun}], "150 classes")


def seconds_to_fit(run) -> float:
    train, began = run.data.take(run.split.train), time.perf_counter()
    run.estimator.unfitted().fit(train.X, train.y)
    return time.perf_counter() - began


def what_if() -> None:
    """A move of τ is timed once its stops are fitted. Other what-ifs are set against one quick fit in Python."""
    rows = []
    for name, tree, n_rows in (("iras_lrs", "tree.nwk", None), ("isco08", "codes.csv", 2_667)):
        with served() as (visitor, _):
            folder, page, table = common.data_folder(name), visitor.page, visitor.app.folder / "rows.csv"
            pd.read_csv(folder / "data.csv", dtype=str).sample(frac=1, random_state=0)[:n_rows].to_csv(
                table, index=False
            )
            page.set_viewport_size({"width": 1366, "height": 768})
            visitor.open("data").tab("Upload").upload(table)
            if name == "isco08":
                visitor.tab("Meaning").sees("all read it so")
            visitor.switch("Hierarchy").upload(folder / tree).sees("agree").switch("Fit").press("Settings")
            visitor.choose("Sampler", "Quick fit (approximate)").page.keyboard.press("Escape")
            run = visitor.fit()
            visitor.sees("points").tab("What if")

            def at_rest(visitor=visitor) -> None:
                visitor.sees("The score on folds").settle().page.wait_for_timeout(1_500)

            began = time.perf_counter()
            visitor.sees("The score on folds")
            row = {"data": name, "all stops s": time.perf_counter() - began}
            row["quick fit s"] = quick = min(seconds_to_fit(run) for _ in range(2))  # the first also reads the text
            rerun, move = (median_wait(visitor, action, at_rest) for action in (_RERUN, _NEXT_TAU))
            row |= {"idle rerun s": rerun, "a move of τ s": move, "ratio": move / rerun}
            fitted = run.fitted.hierarchy
            visitor.press("Reset").choose("Move a class", fitted.caption(fitted.leaves[0], 200))
            at_rest()
            began = time.perf_counter()
            with visitor.hurrying():
                visitor.choose("To the group", fitted.caption(fitted.names[0], 200))
                visitor.sees("moved to")
                waited = time.perf_counter() - began
            rows.append(row | {"a moved class s": waited, "in quick fits": waited / quick})
    common.show(rows, "What-ifs on the Fit page")


def click() -> None:
    with served() as (visitor, _):
        visitor.open("data").tab("Examples").choose("Example", "Digits").press("Use this example and its tree")
        idle = median_wait(visitor, _RERUN, visitor.settle)
        visitor.switch("Fit").set(**{"Warm-up": 10_000, "Draws a chain": 50_000}).press("Fit")
        visitor.press("Run the sampler").sees("Warming up").switch("Data")  # so long a fit first stops to ask
        busy = median_wait(visitor, _RERUN, visitor.settle)
    common.show([{"idle s": idle, "beside a fit s": busy, "ratio": busy / idle}], "A rerun of the Data page")


def paint() -> None:
    """From launching the server, with compiled kernels in the cache."""
    rows = {}
    for name, script, first in (
        ("hierviz", None, "[data-testid=stTopNavLink]"),
        ("one chart", ONE_CHART, "button >> text=x"),
    ):
        times = []
        for _ in range(3):
            with served(script) as (visitor, began):
                visitor.page.goto(visitor.app.url, wait_until="commit")
                visitor.page.locator(first).locator("visible=true").first.wait_for()
                painted = time.perf_counter() - began
                visitor.page.locator(".js-plotly-plot .scatterlayer .trace").first.wait_for(state="attached")
                times.append((painted, time.perf_counter() - began))
        rows[name] = np.median(times, axis=0)
    rows["ratio"] = rows["hierviz"] / rows["one chart"]
    common.show({"app": name, "first paint s": first, "first chart s": chart} for name, (first, chart) in rows.items())


if __name__ == "__main__":
    common.chosen({"edit": edit, "score": score, "what-if": what_if, "click": click, "paint": paint})
