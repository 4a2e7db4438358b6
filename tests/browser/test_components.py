"""What holds for every browser component."""

from hierviz.teaching.playground.scenario import BIRDS

HOLD_EARLY_UPDATES = """
    const addressOf = URL.createObjectURL, type = "text/javascript", held = [];
    let isHolding = true;
    window.turn = () => isHolding && new Promise((resume) => held.push(resume));
    window.stopHolding = () => ((isHolding = false), held.length);
    window.release = () => held.forEach((resume) => resume());
    const afterItsTurn = (blob) => ({ toString: () => addressOf(new Blob(["await turn();", blob], { type })) });
    URL.createObjectURL = (blob) => (blob.type === type ? afterItsTurn(blob) : addressOf(blob));"""
"""Streamlit imports a component's module for each update. These imports end late, as they do now and then by chance."""


def test_an_update_that_comes_late_does_not_replace_a_newer_one(visitor):
    def on_show():
        slider, tree = (visitor.page.locator(part).all_text_contents() for part in (".slider label", "[role=tree]"))
        return slider, tree, visitor.stamp("play-pooling"), visitor.stamp("play-map-0")

    visitor.page.add_init_script(HOLD_EARLY_UPDATES)
    visitor.open().sees("Draw 600 of 600 · R-hat").settle()
    assert visitor.page.evaluate("stopHolding()") >= 4
    visitor.press("Shuffle").sees("The curve is the held-out score").sees("Draw 600 of 600 · R-hat").settle()
    visitor.page.wait_for_timeout(1000)  # for Plotly
    newest = on_show()
    visitor.page.evaluate("release()")
    visitor.page.wait_for_timeout(1000)
    assert on_show() == newest


def test_a_click_counts_when_the_chart_is_redrawn_under_it(visitor):
    visitor.open().sees("The curve is the held-out score").sees("redpoll (0)").settle()
    chart, mouse = visitor.chart("play-map-0"), visitor.page.mouse
    mouse.move(*visitor.centre(chart.locator(".point").first))
    mouse.down()
    chart.evaluate(
        "plot => { const now = Date.now(); Date.now = () => now; return Plotly.redraw(plot).then(() => {}) }"
    )
    visitor.page.wait_for_timeout(200)  # Plotly's clock stands still, so to it the release follows at once
    mouse.up()
    visitor.sees("The probability of linnet")


def test_a_class_that_is_picked_on_a_map_takes_the_trees_selection_with_it(visitor):
    visitor.open().sees("The curve is the held-out score").node("tern").click()
    visitor.sees("The probability of tern").settle()
    visitor.page.mouse.click(*visitor.centre(visitor.chart("play-map-0").locator(".point").first))
    visitor.sees("The probability of linnet").page.keyboard.press("Delete")  # the tree has lost the focus
    visitor.settle().page.get_by_role("button", name="Delete").click()
    assert set(BIRDS.all_names) - {name for _, name in visitor.settle().drawn()} == {"linnet"}
