"""A lecturer writes a lesson, and takes lessons and scenarios away as pages that need no server."""

import shutil
from itertools import product

import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.lessons import carried_out
from hierviz.cli.main import main
from hierviz.jobs.storage.store import Store
from hierviz.teaching.lessons import own_file
from hierviz.teaching.lessons.course import LESSONS
from hierviz.teaching.lessons.library import Library
from hierviz.teaching.playground.stage import Stage
from tests.browser.test_playground import FINISHED
from tests.helpers import until

AWKWARD = "<img src=x onerror=alert(1)> [a](http://example.invalid) $x$ :smile: </script>"
HELD = "τ is held at 0.05 for “finches”, “seabirds”, “falcons”."


def write(visitor, label, text):
    field = visitor.page.get_by_role("textbox", name=label)
    field.fill(text)
    field.blur()
    return visitor.settle()


@pytest.fixture
def offline(arrive, tmp_path):
    """Opens a saved page in a browser with no network."""

    def offline(path, **options):
        reader = arrive(None, offline=True, **options)
        if path.suffix != ".html":
            path = shutil.copy(path, tmp_path / "page.html")
        assert path.stat().st_size <= 8_000_000
        reader.page.goto(path.as_uri())
        reader.page.locator(".js-plotly-plot, nav").first.wait_for()
        return reader

    return offline


def bars(visitor):
    return visitor.page.locator(".scores").text_content()


@pytest.mark.slow
def test_a_lesson_is_written_reordered_shared_by_link_and_file_and_taken_offline(visitor, arrive, classroom, offline):
    visitor.open("?v=3&rows=30").sees(FINISHED).press("Lesson").press("Add as a step").sees("Answers, one a line")
    write(visitor, "Prose", f"**Thirty** {AWKWARD}")
    write(visitor, "Question", "Who moves?")
    write(visitor, "Answers, one a line", f"[x] The common\n*rare* {AWKWARD}")
    write(visitor, "Explanation", "So it is.")
    write(write(visitor, "Title", "Birds"), "Summary", "Few rows.").pick("Until they answer", "The tree alone")
    visitor.press("To the Playground").pick("Models", "corLDA").press("Lesson").press("Add as a step")
    write(visitor.sees("Step, of 2"), "Prose", "Two models.").press("Move earlier").press("Remove the step").undo()
    link = visitor.press("Share").page.locator("code").inner_text()
    file, page = visitor.download("Lesson file"), visitor.download("Web page")
    lesson = own_file.from_bytes(file.read_bytes())
    first, second = lesson.steps
    assert (lesson.title, lesson.summary, second.pictures_before) == ("Birds", "Few rows.", ("bare tree",))
    assert (first.text, first.scenario.models, second.scenario.rows) == ("Two models.", ("cormnl", "corlda"), 30)

    student = arrive(classroom).open(link.removeprefix(classroom.url)).sees("Two models.")
    student.does_not_see("Edit").press("Next").sees(f"Thirty {AWKWARD}")
    student.page.get_by_role("button", name=f"*rare* {AWKWARD}").click()
    student.sees("The answer: The common.").sees("So it is.").sees("The curve is the held-out score")
    reader = offline(page).sees("Two models.")
    reader.page.get_by_role("button", name="Next").click()
    reader.sees(f"Thirty {AWKWARD}").page.get_by_role("button", name=AWKWARD).click()
    assert bars(reader.sees("The answer: The common.")) == bars(student)

    colleague = arrive(classroom).open("learn").press("Copy or open")
    damaged = file.with_name("damaged.toml")
    damaged.write_text(file.read_text().replace('"pooling"', '"poling"'))
    expect(colleague.page.get_by_role("button", name="Upload").last).to_be_in_viewport(ratio=1)
    colleague.upload(damaged).sees("Step 1: It cannot have the picture")
    colleague.upload(shutil.copy(file, file.with_name("lesson.toml"))).sees("Two models.").sees("Step 1 of 2")


@pytest.mark.slow
def test_an_oversized_file_is_refused_in_words_that_can_be_read(visitor, tmp_path):
    (tmp_path / "large.toml").write_bytes(b"#" * 2 * own_file.LARGEST)
    visitor.open("learn").press("Copy or open").upload(tmp_path / "large.toml")
    reason = visitor.page.get_by_role("alert").get_by_text("or smaller")
    expect(reason).to_be_in_viewport(ratio=1)
    assert reason.bounding_box()["width"] > 100


@pytest.mark.slow
def test_a_refusal_is_not_covered_by_the_menu_that_took_the_file(visitor, tmp_path):
    (tmp_path / "cut.toml").write_text(f"{own_file.MARK} = {own_file.VERSION}")
    visitor.open("learn").press("Copy or open").upload(tmp_path / "cut.toml").sees("may be cut short")
    message = visitor.page.locator(".st-key-message")
    box, menu = message.bounding_box(), visitor.page.get_by_role("dialog").bounding_box()
    x, y = box["x"] + box["width"] - 8, box["y"] + 8
    assert menu["x"] < x < menu["x"] + menu["width"] and menu["y"] < y < menu["y"] + menu["height"]
    assert message.evaluate("(message, point) => message.contains(document.elementFromPoint(...point))", [x, y])


@pytest.mark.slow
def test_typing_is_kept_without_leaving_the_field_and_is_not_disturbed(visitor):
    visitor.open().sees(FINISHED).press("Lesson").press("Add as a step").sees("Answers, one a line")
    title, prose, answers = (visitor.page.get_by_role("textbox", name=name) for name in ("Title", "Prose", "Answers"))

    def type_until_stored(keys, words):
        visitor.page.keyboard.type(keys, delay=50)
        until(
            lambda: any(words in own_file.write(own) for own in Library(Store(visitor.settle().folder)).own().values())
        )

    answers.click()
    type_until_stored("The common \n\n[x]", "The common")
    type_until_stored("The rare", "The rare")
    expect(answers).to_have_value("The common \n\n[x]The rare")
    for keys, reason in (("\n[x] Both", "Only one answer"), ("\nc\nd\ne\nf\ng", "up to 6 answers")):
        visitor.page.keyboard.type(keys)
        visitor.sees(reason).settle()
        expect(answers).to_have_value("The common \n\n[x]The rare" + keys)
        for _ in keys:
            visitor.page.keyboard.press("Backspace")
        visitor.does_not_see("not saved yet")
    title.fill("")
    visitor.page.wait_for_timeout(600)  # long enough for the empty field to be sent
    type_until_stored("Rare ", "Rare ")
    type_until_stored("birds", 'title = "Rare birds"')
    prose.click()
    type_until_stored(sentence := "Typed steadily, over several seconds, and saved meanwhile.", sentence)
    visitor.page.reload()
    expect(prose).to_have_value(sentence)
    visitor.sees("The right answer is “The rare”.").undo()
    expect(prose).to_have_value("")


@pytest.mark.slow
def test_a_copy_of_a_built_in_lesson_is_edited_beside_its_own_tree(visitor):
    visitor.open("learn").press("Copy or open").choose("Copy a lesson", LESSONS["means"].title).sees(
        "Answers, one a line"
    )
    assert [name for _, name in visitor.drawn()] == list(LESSONS["means"].steps[0].start.tree.all_names)


@pytest.mark.slow
def test_a_saved_playground_shows_the_apps_numbers_at_each_tau_and_class(visitor, offline):
    visitor.open().sees("The curve is the held-out score").press("Share")
    reader = offline(visitor.download("Web page"), viewport={"width": 800, "height": 450}).sees("These need the app")
    visitor.page.keyboard.press("Escape")
    learnt = bars(visitor)
    assert bars(reader) == learnt
    for person in (visitor, reader):
        person.page.get_by_role("slider", name="τ").press("Home")
        person.sees("τ held: 0.05").node("tern").click()
        person.sees("The probability of tern")
    assert bars(reader) == bars(visitor.settle()) != learnt
    for person, name in product((visitor, reader), ("play-pooling", "play-map-0")):
        expect(person.chart(name)).to_have_js_property("layout.meta", HELD)
    expect(reader.chart("play-map-0")).to_have_attribute("data-frame", "stop 0")
    reader.page.get_by_role("button", name="Let the data decide").click()
    assert bars(reader.does_not_see("τ held")) == learnt

    reader.chart("play-pooling").hover()
    printed = Image.open(reader.download("Download for print")).convert("L")
    foot = printed.crop((0, printed.height - 70, 200, printed.height))  # where only a caption has ink
    assert printed.width == 2_100 and foot.getextrema()[0] < 60 and foot.getextrema()[1] == 255
    assert "seabirds" in reader.download("Download the tree as SVG").read_text()


@pytest.mark.slow
def test_the_course_is_a_static_site_with_the_apps_results(offline, runner, tmp_path):
    keys, stages = ("why-pool", "no-examples", "funnel"), [Stage(runner, "before"), Stage(runner, "now")]
    assert main(["course", str(tmp_path / "site"), *keys]) == 0
    reader = offline(tmp_path / "site" / "index.html")
    reader.page.get_by_role("link", name="Why pool at all?").click()
    for step in (step for key in keys for step in LESSONS[key].steps):
        reader.sees(step.question.text).page.locator(".answer-buttons button").nth(step.question.right).click()
        if step.exercise:
            reader.sees(step.exercise.task).page.get_by_role("button", name="Do it for me").click()
        reader.sees(step.result(*carried_out(step, stages))).page.locator(".turning .primary").click()
    reader.sees("Classes that form a tree")
