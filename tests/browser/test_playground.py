from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

FINISHED = "Draw 600 of 600 · R-hat"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_it_opens_fitting_and_fits_a_projector(arrive, classroom, theme):
    visitor = arrive(classroom, color_scheme=theme).open().sees("τ at finches")
    assert visitor.page.locator("[data-testid=stMain]").evaluate("main => main.scrollHeight <= main.clientHeight")


def test_moving_a_leaf_refits_and_a_copied_link_reproduces_it(visitor, arrive, classroom):
    before = visitor.open().sees(FINISHED).settle().stamp("play-map-0")
    visitor.drag(visitor.centre(visitor.node("puffin")), visitor.centre(visitor.node("finches")))
    visitor.sees("Back to the true tree").sees_change("play-map-0", before)
    visitor.sees(FINISHED).settle()

    other = arrive(classroom).open(visitor.page.url.removeprefix(classroom.url)).sees(FINISHED).settle()
    assert other.drawn() == visitor.drawn()
    assert [other.stamp(name) for name in ("play-map-0", "play-traces")] == [
        visitor.stamp(name) for name in ("play-map-0", "play-traces")
    ]


def test_painting_changes_the_regions(visitor):
    regions = "plot => plot.data[0].source"
    before = visitor.open().sees(FINISHED).tab("Paint").chart("play-map-0").evaluate(regions)
    box = visitor.chart("play-map-0").bounding_box()
    visitor.drag((box["x"] + 40, box["y"] + 40), (box["x"] + 200, box["y"] + 60))
    visitor.sees("Painted rows are not scored").sees(FINISHED).settle()
    assert visitor.chart("play-map-0").evaluate(regions) != before
    assert (
        visitor.chart("play-map-0").evaluate("plot => plot._fullData.slice(1).reduce((n, t) => n + t.x.length, 0)")
        > 200
    )


def test_after_quick_slider_moves_only_the_last_result_shows(visitor, arrive, classroom):
    slider = visitor.open().page.get_by_role("slider")
    for key in ["ArrowLeft"] * 8 + ["ArrowRight"] * 7 + ["ArrowLeft"] * 5:
        slider.press(key, delay=30)
    visitor.page.wait_for_url("**rows=30&**")
    visitor.sees(FINISHED).settle()
    assert visitor.stamp("play-map-0") == arrive(classroom).open("?v=1&rows=30").sees(FINISHED).settle().stamp(
        "play-map-0"
    )


def test_a_mangled_link_gives_the_default_and_hidden_controls_stay_hidden(visitor):
    visitor.open("?v=1&tree=((a,b").sees("That link could not be read").sees("finches")
    visitor.open("playground?v=1&hidden=models,prior").sees("Training rows")
    assert visitor.page.get_by_role("combobox").count() == 0


def test_a_lesson_opens_its_scenario(visitor):
    visitor.open("learn").press("Open in the Playground").sees("Learning curves of Hierarchical RBM")


def address(visitor):
    return dict(parse_qsl(urlsplit(visitor.settle().page.url).query))


def points_drawn(visitor):
    plot = visitor.sees(FINISHED).settle().chart("play-map-0")
    return plot.evaluate("plot => plot._fullData.slice(1).reduce((n, trace) => n + trace.x.length, 0)")


def test_deleting_a_class_and_undoing_brings_back_its_points_and_the_truth(visitor):
    trees = {"tree": "((a,c)x,(b,d)y)r;", "true_tree": "((a,b)x,(c,d)y)r;"}
    before = address(visitor.open("?" + urlencode({"v": 1, **trees, "points": "0_0_0~1_1_1~-1_1_2~1_-1_3"})))
    visitor.node("c").click()
    assert address(visitor.tool("Delete").sees(FINISHED))["points"].count("~") == 2
    assert address(visitor.tool("Undo").sees(FINISHED)) == before
    assert address(visitor.undo()) != before == address(visitor.undo())


def test_renaming_a_group_or_reordering_leaves_a_right_tree_right(visitor):
    visitor.open().sees(FINISHED).node("seabirds").click()
    visitor.page.keyboard.press("Alt+ArrowUp")
    visitor.page.keyboard.press("F2")
    visitor.page.keyboard.type("gulls\n")
    visitor.page.wait_for_url("**gulls**")
    visitor.sees(FINISHED).sees("Dashes are the truth").does_not_see("Back to the true tree")


def test_painting_on_many_rows_outlasts_a_reload(visitor):
    box = visitor.open("?v=1&rows=400").sees(FINISHED).tab("Paint").settle().chart("play-map-0").bounding_box()
    visitor.drag((box["x"] + 60, box["y"] + 40), (box["x"] + 200, box["y"] + 60))
    painted = points_drawn(visitor.sees("Painted rows are not scored"))
    visitor.page.reload()
    assert points_drawn(visitor) == painted > 400
    visitor.switch("Data").page.reload()
    assert points_drawn(visitor.sees("In use").switch("Playground")) == painted
    assert points_drawn(visitor.undo().does_not_see("Painted rows are not scored")) == 400


def test_what_is_hidden_from_students_is_remembered(visitor):
    visitor.open().press("Share").pick("Hide from students", "Prior").sees("hidden=prior")
    visitor.page.mouse.click(5, 400)
    visitor.does_not_see("Hide from students").settle().press("Share").sees("hidden=prior")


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


def test_side_by_side_flags_fits_on_different_data(visitor):
    for seed in (1, 2):
        visitor.open(f"?v=1&seed={seed}").sees(FINISHED).press("Share").press("Keep these fits")
    visitor.open("runs").tab("Side by side").sees("made on different data")
