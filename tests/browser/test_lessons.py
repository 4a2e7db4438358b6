import pytest

from benchmarks.lessons import carried_out
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.playground.stage import Stage


@pytest.mark.slow
def test_every_step_fits_a_projector_and_shows_its_tested_result(visitor, runner):
    visitor.open("learn?lesson=why-pool")
    stages = [Stage(runner, "before"), Stage(runner, "now")]
    for lesson in LESSONS.values():
        for step in lesson.steps:
            assert not visitor.sees(step.question.text).scrolls()
            with visitor.hurrying():
                visitor.press(step.question.answers[step.question.right])
                if step.exercise:
                    visitor.press("Do it for me")
                visitor.sees(step.result(*carried_out(step, stages)))
                assert not visitor.scrolls()
                visitor.page.locator(".st-key-turning button[kind=primary]").click()
    assert visitor.page.get_by_text("✓ Done").count() == len(LESSONS)


@pytest.mark.slow
def test_an_exercise_is_noticed_and_the_place_is_kept(visitor):
    visitor.open("learn?lesson=no-examples&step=2").sees("for real linnets falls").does_not_see("Now find out")
    visitor.press("MNL's").press("Predict again").press("Both").sees("Drag linnet onto the falcons").sees(
        "gives linnet"
    ).settle()
    visitor.drag(visitor.centre(visitor.node("linnet")), visitor.centre(visitor.node("seabirds")))
    visitor.settle().sees("Now find out")
    visitor.drag(visitor.centre(visitor.node("linnet")), visitor.centre(visitor.node("falcons")))
    visitor.sees("The answer: corMNL's").sees("MNL never looks at the tree")
    visitor.node("tern").click()
    visitor.page.keyboard.press("Delete")
    visitor.sees("classes can only be moved").node("tern").wait_for()
    visitor.undo().sees("When you had done it: corMNL gave")

    visitor.page.reload()
    visitor.sees("When you had done it: corMNL gave").page.get_by_role("button", name="Redo").first.click()
    visitor.sees("MNL never looks at the tree").does_not_see("When you had done it")

    other = visitor.second_tab().open("learn").sees("1 of 2 done").press("Go on").sees("MNL never looks")
    assert other.page.url.endswith("learn?lesson=no-examples&step=2")


def test_the_browsers_back_button_goes_back_one_step(visitor):
    visitor.open("learn?lesson=why-pool&step=1").press("Next").sees("step 2 of 3").page.wait_for_timeout(700)
    visitor.page.go_back()
    visitor.sees("step 1 of 3")


@pytest.mark.slow
def test_the_browsers_back_button_leaves_a_page_in_one_press(visitor):
    visitor.open("data").switch("Playground").press("Shuffle").press("Shuffle").switch("Learn").press("Start")
    for words in ("Your own lesson", "Back to the true tree", "In use"):
        visitor.page.wait_for_timeout(700)
        visitor.page.go_back()
        visitor.sees(words).settle()


def test_a_finished_lesson_can_be_reviewed_and_is_erased_only_when_that_is_confirmed(visitor):
    visitor.open("learn?lesson=funnel")
    for step in LESSONS["funnel"].steps:
        visitor.press(step.question.answers[0]).press("Do it for me")
        visitor.page.locator(".st-key-turning button").nth(1).click()
    visitor.open("learn").press("Start again").sees("Erase your answers").press("Review").sees("You said: Longer")
    visitor.press("All lessons").press("Start again").press("Erase them").sees("step 1 of 3").does_not_see("You said")


@pytest.mark.parametrize(
    ("query", "words"), [("lesson=nope", "names no lesson"), ("lesson=priors&step=9", "step 1 of 3")]
)
def test_a_mangled_link_lands_somewhere_useful(visitor, query, words):
    visitor.open(f"learn?{query}").sees(words)


def test_a_lesson_works_on_a_phone(arrive, classroom):
    visitor = arrive(classroom, viewport={"width": 390, "height": 780}, has_touch=True)
    slider = visitor.open("learn?lesson=why-pool&step=2").press("Those of few").page.get_by_role("slider", name="τ")
    slider.tap()
    visitor.sees("More eggs can insist more")
    main = visitor.page.locator("[data-testid=stMain]")
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth") and main.evaluate("main => main.scrollTop")
    visitor.press("Next").sees("step 3 of 3")
    assert main.evaluate("main => main.scrollTop") == 0
