import pytest
from playwright.sync_api import expect

from hierviz import read_hierarchy
from hierviz.data.trees.samples import sample_tree
from tests.helpers import FAULTS

FIGURE_3 = sample_tree("figure3.nwk")


def assert_is_figure_3(visitor):
    saved = read_hierarchy(visitor.settle().download("JSON"))
    assert (saved.parents, saved.leaves) == (FIGURE_3.parents, FIGURE_3.leaves)


def test_drawing_by_mouse_undoing_a_drag_and_finding_it_again(visitor):
    page = visitor.open("hierarchy").page
    visitor.tool("Clear")
    for number in range(1, 9):
        visitor.tool("Add child" if number == 1 else "Add sibling")
        page.keyboard.type(f"{number}\n")
    for members, name in ((["1", "2"], "A"), (["3", "4"], "B"), (["A", "B"], "C"), (["6", "7"], "D")):
        for position, member in enumerate(members):
            visitor.node(member).click(modifiers=["Shift"] if position else [])
        visitor.tool("Group")
        page.keyboard.type(f"{name}\n")
    visitor.drag(visitor.centre(visitor.node("5")), visitor.centre(visitor.node("B")))
    drawn = visitor.drawn()

    visitor.drag(visitor.centre(visitor.node("C")), visitor.centre(visitor.node("A")))  # into itself
    assert visitor.drawn() == drawn
    visitor.drag(visitor.centre(visitor.node("A")), visitor.centre(visitor.node("D")))
    assert visitor.drawn() != drawn
    visitor.tool("Undo")
    assert_is_figure_3(visitor)
    assert visitor.switch("Data").switch("Hierarchy").drawn() == drawn
    assert visitor.open("hierarchy").drawn() == drawn


def test_drawing_by_keyboard_with_no_pause_between_edits(visitor):
    page = visitor.open("hierarchy").page
    page.get_by_role("tree").focus()
    keys = "ArrowDown Delete ArrowDown Delete ArrowDown Delete "
    keys += "Tab C Tab A Tab 1 Enter Enter 2 Enter ArrowLeft Enter B Tab 3 Enter Enter 4 Enter Enter 5 Enter "
    keys += "Home Tab 6 Enter Enter 7 Enter Shift+ArrowUp g D Enter Tab 8 Enter Control+x Home Control+v"
    for key in keys.split():
        page.keyboard.press(key)
    assert_is_figure_3(visitor)


def test_labels_wait_in_the_tray_and_a_large_tree_can_be_searched(visitor, tmp_path):
    (tmp_path / "large.txt").write_text("\n".join(f"group {i // 25} > leaf {i}" for i in range(1000)))
    page = (
        visitor.open("hierarchy").upload(tmp_path / "large.txt").sees("was read as: Paths").sees("1,000 classes").page
    )
    page.get_by_role("searchbox").fill("leaf 777")
    expect(visitor.node("leaf 777")).to_be_in_viewport()
    visitor.drag(
        visitor.centre(page.get_by_role("button", name="Gentoo male")), visitor.centre(visitor.node("leaf 777"))
    )
    visitor.sees("1,001 classes")
    expect(visitor.node("Gentoo male")).to_contain_text("61")


def test_an_outline_can_be_pasted_and_a_broken_file_loses_nothing(visitor, tmp_path):
    page = visitor.open("hierarchy").page
    (tmp_path / "broken.nwk").write_text("((a,b),c")
    visitor.upload(tmp_path / "broken.nwk").sees("bracket still open").sees("6 classes")
    page.get_by_role("tab", name="Outline").click()
    page.get_by_role("textbox", name="One node a line").fill("pets\n\tcat\n\tdog")
    assert visitor.press("Use this tree").sees("2 classes").drawn() == [(0, "pets"), (1, "cat"), (1, "dog")]


def test_a_double_click_renames(visitor):
    visitor.open("hierarchy").chart("likeness").wait_for()  # Playwright's second click would wait for Plotly to load
    before = visitor.settle().drawn()
    visitor.page.mouse.dblclick(*visitor.centre(visitor.node("Gentoo")), delay=30)
    visitor.page.keyboard.type("gu gu\n")  # each letter is also a shortcut
    assert visitor.settle().open("hierarchy").drawn() == [
        (level, "gu gu" if n == "Gentoo" else n) for level, n in before
    ]


def test_after_clear_the_labels_wait_in_the_tray_and_fill_a_new_group(visitor):
    page = visitor.open("data").upload(FAULTS / "leak.csv").switch("Hierarchy").tool("Clear").settle().page
    assert visitor.open("hierarchy").drawn() == [(0, "root")]
    for group, members in (("birds", ["owl", "gull"]), ("fish", ["cod"])):
        visitor.node("root").click()
        visitor.tool("Add child").page.keyboard.type(f"{group}\n")
        for label in members:
            visitor.settle()  # a longer tray or a new notice moves the chips
            visitor.drag(visitor.centre(page.get_by_role("button", name=label)), visitor.centre(visitor.node(group)))
    expect(visitor.node("cod")).to_contain_text("50")  # its rows, which only the server knows
    tree = read_hierarchy(visitor.settle().download("JSON"))
    assert (tree.labels, tree.parents) == (("root", "birds", "owl", "gull", "fish", "cod"), (-1, 0, 1, 1, 0, 4))
    expect(page.locator(".chip")).to_have_count(3)


@pytest.fixture
def tall(visitor, tmp_path):
    (tmp_path / "tall.txt").write_text("\n".join(f"group {i // 10} > leaf_{i}" for i in range(50)))
    return visitor.open("hierarchy").upload(tmp_path / "tall.txt").sees("50 classes")


def test_the_wheel_cannot_scroll_the_tree_out_of_sight(tall):
    tall.page.mouse.move(*tall.centre(tall.node("root")))
    for across, down, last in ((0, 9_000, "leaf_49"), (9_000, -18_000, "leaf_0")):
        tall.page.mouse.wheel(across, down)
        expect(tall.node(last)).to_be_in_viewport()


def test_a_drag_that_rests_at_the_edge_scrolls(tall):
    box, mouse = tall.page.get_by_role("tree").bounding_box(), tall.page.mouse
    mouse.move(*tall.centre(tall.node("leaf_25")))
    mouse.down()
    mouse.move(box["x"] + 300, box["y"] + 10, steps=3)
    expect(tall.node("leaf_0")).to_be_in_viewport(ratio=1)
    mouse.move(*tall.centre(tall.node("group 0")), steps=2)
    mouse.up()
    tree = read_hierarchy(tall.settle().download("JSON"))
    assert tree.names[tree.parents[tree.index["leaf_25"]]] == "group 0"


def test_a_search_with_a_space_finds_an_underscore(tall):
    tall.page.get_by_role("searchbox").fill("Leaf 49")
    expect(tall.node("leaf_49")).to_be_in_viewport()
