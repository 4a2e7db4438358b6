import itertools
import re
import signal
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tests.helpers import until

FINISHED = "Draw 600 of 600 · R-hat"


def label_boxes(visitor):
    texts = visitor.chart("play-pooling").locator(".textpoint text")
    return texts.evaluate_all("texts => texts.map(text => text.getBoundingClientRect().toJSON())")


def assert_apart(boxes):
    for a, b in itertools.combinations(boxes, 2):
        assert min(a["right"], b["right"]) <= max(a["left"], b["left"]) or abs(a["y"] - b["y"]) > 0.85 * a["height"]


@pytest.mark.parametrize(("theme", "width", "height"), [("light", 1280, 720), ("dark", 1024, 768)])
def test_it_fits_a_projector_with_every_label_clear(arrive, classroom, theme, width, height):
    visitor = arrive(classroom, color_scheme=theme, viewport={"width": width, "height": height})
    visitor.open().sees(FINISHED).sees("redpoll (0)").settle()
    assert not visitor.scrolls()
    assert len(label_boxes(visitor)) == 15
    assert_apart(label_boxes(visitor))


def test_the_pictures_follow_a_drag_of_tau_with_no_server(arrive, own_app):
    visitor = arrive(own_app).open().sees("The curve is the held-out score").settle()
    before = visitor.chart("play-map-0").evaluate("plot => plot.data[0].source")
    box = visitor.page.get_by_role("slider", name="τ").bounding_box()
    own_app.process.send_signal(signal.SIGSTOP)
    visitor.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 60)
    visitor.page.mouse.down()
    visitor.page.mouse.move(box["x"], box["y"] + 60, steps=4)
    for name in ("play-pooling", "play-map-0"):
        expect(visitor.chart(name)).to_have_attribute("data-frame", "stop 0")
    widths = "plot => plot.layout.shapes.map(disc => disc.x1 - disc.x0)"
    assert visitor.chart("play-pooling").evaluate(widths) == pytest.approx([0.1] * 3, abs=0.002)
    assert visitor.chart("play-map-0").evaluate("plot => plot.data[0].source") != before
    assert_apart(label_boxes(visitor))
    dragged = visitor.sees("τ held: 0.05").page.locator(".scores").text_content()
    own_app.process.send_signal(signal.SIGCONT)
    visitor.page.mouse.up()
    assert address(visitor.sees("τ held: 0.05").sees("approximate"))["held"] == "all_0.05"
    assert visitor.page.locator(".scores").text_content() == dragged

    visitor.node("falcons").click()
    visitor.sees("τ of falcons").page.get_by_role("slider", name="τ").press("End")
    visitor.sees("τ held: 4").settle().page.reload()
    visitor.sees("τ held: 4").sees("Each group has its own τ").sees("linnet (6)")
    expect(visitor.page.locator(".st-key-undo").get_by_role("button", name="Undo")).to_be_enabled()
    assert visitor.chart("play-pooling").evaluate(widths) == pytest.approx([0.1, 0.1, 8], abs=0.002)
    assert "held" not in address(visitor.press("Let the data decide").does_not_see("τ held"))


@pytest.mark.slow
def test_a_class_with_no_rows_can_be_seen_and_other_pictures_open(visitor):
    visitor.open().sees(FINISHED).node("redpoll").click()
    visitor.sees("The probability of redpoll").sees("Outlines: held-out rows").tab("Paint")
    expect(visitor.page.get_by_role("combobox", name="Class to paint")).to_have_value("redpoll")
    visitor.tab("Prior and posterior").sees("Before the data").tab("20 samples").sees("Estimates from 20 fresh samples")
    visitor.press("Prior: Groups are alike").page.get_by_text("Paper, §4 (ARD)").click()
    assert address(visitor.sees("Prior: Paper, §4"))["prior"] == "section 4"


def test_erasing_everything_leaves_painting_within_reach_and_a_later_visit_only_looks(visitor):
    visitor.open("playground").tab("Erase").press("Erase all").sees("Paint some").does_not_see("Fitting…")
    expect(visitor.page.locator("[data-testid=stTopNavLink][aria-current=page]").first).to_contain_text("Playground")
    box = visitor.page.locator(".painting").bounding_box()
    visitor.drag((box["x"] + 40, box["y"] + 40), (box["x"] + 100, box["y"] + 60))
    visitor.does_not_see("0 rows").switch("Data").switch("Playground").sees("as painted")
    expect(visitor.page.locator(".painting")).to_have_count(0)


@pytest.mark.slow
def test_three_models_fit_a_projector(visitor):
    assert not visitor.open("?v=3&models=hierarchical-rbm,treemnl,cormnl&prior=section 3, three levels").scrolls()


@pytest.mark.slow
@pytest.mark.parametrize("model", ["cormnl", "corlda"])
def test_the_fits_that_are_kept_are_those_on_show_and_are_kept_once(visitor, model):
    for _ in range(2):
        visitor.open(f"?v=3&models={model}&held=all_0.05").sees("The curve is").press("Share").press("Keep these fits")
        until(lambda: all(run.status == "done" for run in visitor.runs()))
    [held] = [run for run in visitor.runs() if run.name.endswith("τ held")]
    assert len(visitor.runs()) == 2 and held.model.tau_["finches"].mean() == pytest.approx(0.05, rel=0.02)
    shown = re.search(r"−(\d\.\d\d)", visitor.page.locator(f"[data-model={model}]").inner_text())[1]
    assert held.snapshot.held_out.mean_log_probability == pytest.approx(-float(shown), abs=0.02)


@pytest.mark.slow
def test_the_playground_starts_from_the_data_pages_table_and_keeps_it_over_a_reload(visitor):
    visitor.open().press("Data").press("Use the Data page's table").sees("Gentoo male").page.reload()
    visitor.sees("Always right, and sure").sees(FINISHED).sees("Gentoo male").sees("projection of 4 features")


def test_a_full_canvas_says_why_it_takes_no_more(visitor):
    box = visitor.open("?v=2&rows=1000&models=mnl").tab("Paint").chart("play-map-0").bounding_box()
    visitor.page.locator(".painting").wait_for()
    visitor.drag((box["x"] + 40, box["y"] + 40), (box["x"] + 100, box["y"] + 60))
    visitor.sees("That is 1,000 points")


def test_moving_a_leaf_refits_and_a_copied_link_reproduces_it(visitor, arrive, classroom):
    before = visitor.open().sees(FINISHED).settle().stamp("play-map-0")
    visitor.drag(visitor.centre(visitor.node("puffin")), visitor.centre(visitor.node("finches")))
    visitor.sees("Back to the true tree").sees_change("play-map-0", before)
    visitor.sees(FINISHED).settle()

    other = arrive(classroom).open(visitor.page.url.removeprefix(classroom.url)).sees(FINISHED).settle()
    assert other.drawn() == visitor.drawn()
    assert [other.stamp(name) for name in ("play-map-0", "play-pooling")] == [
        visitor.stamp(name) for name in ("play-map-0", "play-pooling")
    ]


def test_painting_changes_the_regions(visitor):
    """The words on the page come before its charts are drawn, so each step waits for the chart itself."""
    regions, marks = (
        "plot => plot.data[0].source",
        "plot => plot._fullData.slice(1).reduce((n, t) => n + t.x.length, 0)",
    )
    plot = visitor.open().sees(FINISHED).tab("Paint").chart("play-map-0")
    expect(plot).to_have_class(re.compile("painting"))
    before, box = until(lambda: plot.evaluate(regions)), plot.bounding_box()
    visitor.drag((box["x"] + 40, box["y"] + 40), (box["x"] + 200, box["y"] + 60))
    visitor.sees("nothing is scored").sees(FINISHED).settle()
    until(lambda: plot.evaluate(regions) not in (before, None) and plot.evaluate(marks) > 60)
    assert plot.bounding_box() == box


@pytest.mark.slow
def test_after_quick_slider_moves_only_the_last_result_shows(visitor, arrive, classroom):
    wanted = arrive(classroom).open("?v=2&rows=30").sees(FINISHED).settle().stamp("play-map-0")
    slider = visitor.open().page.get_by_role("slider", name="Training rows")
    for key in ["ArrowLeft"] * 4 + ["ArrowRight"] * 7 + ["ArrowLeft"] * 5:
        slider.press(key, delay=30)
    expect(visitor.chart("play-map-0")).to_have_attribute("data-stamp", wanted)
    assert address(visitor.sees(FINISHED))["rows"] == "30" and visitor.stamp("play-map-0") == wanted


@pytest.mark.slow
def test_a_mangled_link_gives_the_default_and_hidden_controls_stay_hidden(visitor):
    visitor.open("?v=1&tree=((a,b").sees("That link could not be read").sees("finches")
    visitor.open("playground?v=1&hidden=models,prior").sees("Training rows")
    assert visitor.page.get_by_role("combobox").count() == 0
    visitor.does_not_see("Prior:").press("Share").press("Show all the controls").sees("Prior:").sees("hidden=models")


def address(visitor):
    return dict(parse_qsl(urlsplit(visitor.settle().page.url).query))


def points_drawn(visitor):
    plot = visitor.sees(FINISHED).settle().chart("play-map-0")
    return plot.evaluate("plot => plot._fullData.slice(1).reduce((n, trace) => n + trace.x.length, 0)")


@pytest.mark.slow
def test_deleting_a_class_and_undoing_brings_back_its_points_and_the_truth(visitor):
    trees = {"tree": "((a,c)x,(b,d)y)r;", "true_tree": "((a,b)x,(c,d)y)r;"}
    before = address(visitor.open("?" + urlencode({"v": 1, **trees, "points": "0_0_0~1_1_1~-1_1_2~1_-1_3"})))
    visitor.node("c").click()
    visitor.tool("Delete")
    until(lambda: address(visitor) != before)
    assert address(visitor.sees(FINISHED))["points"].count("~") == 2
    visitor.tool("Undo")
    until(lambda: address(visitor) == before)
    assert address(visitor.undo()) != before == address(visitor.undo())


def test_renaming_a_group_or_reordering_leaves_a_right_tree_right(visitor):
    visitor.open().sees(FINISHED).node("seabirds").click()
    visitor.page.keyboard.press("Alt+ArrowUp")
    visitor.page.keyboard.press("F2")
    visitor.page.keyboard.type("gulls\n")
    visitor.page.wait_for_url("**gulls**")
    visitor.sees(FINISHED).tab("Traces").sees("Dashes are the truth").does_not_see("Back to the true tree")


@pytest.mark.slow
def test_painting_on_many_rows_outlasts_a_reload(visitor):
    box = visitor.open("?v=1&rows=400").sees(FINISHED).tab("Paint").settle().chart("play-map-0").bounding_box()
    visitor.drag((box["x"] + 60, box["y"] + 40), (box["x"] + 200, box["y"] + 60))
    painted = points_drawn(visitor.sees("nothing is scored"))
    visitor.page.reload()
    assert points_drawn(visitor) == painted > 400
    visitor.switch("Data").page.reload()
    assert points_drawn(visitor.sees("In use").switch("Playground")) == painted
    assert points_drawn(visitor.undo().does_not_see("nothing is scored")) == 400


@pytest.mark.slow
def test_what_is_hidden_from_students_is_remembered(visitor):
    visitor.open().press("Share").pick("Hide from students", "Prior").sees("hidden=prior")
    visitor.page.mouse.click(5, 400)
    visitor.does_not_see("Hide from students").settle().press("Share").sees("hidden=prior")


@pytest.mark.slow
def test_models_added_in_a_hurry_all_appear_and_no_message_relies_on_a_cache(visitor):
    kinds = set()

    def note(frame):
        kinds.add((ForwardMsg.FromString(frame).WhichOneof("type"), ForwardMsg.FromString(frame).metadata.cacheable))

    visitor.page.on("websocket", lambda socket: socket.on("framereceived", note))
    with visitor.open().hurrying():
        visitor.pick("Models", "MNL", "treeMNL")
    visitor.sees(FINISHED).chart("play-map-2").wait_for()
    assert address(visitor)["models"] == "cormnl,mnl,treemnl"
    assert ("delta", False) in kinds and not any(cached or kind == "ref_hash" for kind, cached in kinds)


@pytest.mark.slow
def test_side_by_side_flags_fits_on_different_data(visitor):
    for seed in (1, 2):
        visitor.open(f"?v=3&models=mnl&seed={seed}").sees(FINISHED).press("Share").press("Keep these fits")
    visitor.open("runs").tab("Side by side").sees("made on different data")
