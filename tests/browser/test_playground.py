import pytest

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
