from playwright.sync_api import expect

from hierviz import read_hierarchy
from hierviz.hierarchy.samples import sample_tree

FIGURE_3 = sample_tree("figure3.nwk")


def assert_is_figure_3(visitor):
    saved = read_hierarchy(visitor.settle().download("JSON"))
    assert (saved.parents, saved.leaves) == (FIGURE_3.parents, FIGURE_3.leaves)


def tool(visitor, name):
    visitor.page.locator(".toolbar").get_by_role("button", name=name, exact=True).click()


def test_drawing_by_mouse_undoing_a_drag_and_finding_it_again(visitor):
    page = visitor.open("hierarchy").page
    tool(visitor, "Clear")
    for number in range(1, 9):
        tool(visitor, "Add child" if number == 1 else "Add sibling")
        page.keyboard.type(f"{number}\n")
    for members, name in ((["1", "2"], "A"), (["3", "4"], "B"), (["A", "B"], "C"), (["6", "7"], "D")):
        for position, member in enumerate(members):
            visitor.node(member).click(modifiers=["Shift"] if position else [])
        tool(visitor, "Group")
        page.keyboard.type(f"{name}\n")
    visitor.drag(visitor.centre(visitor.node("5")), visitor.centre(visitor.node("B")))
    drawn = visitor.drawn()

    visitor.drag(visitor.centre(visitor.node("C")), visitor.centre(visitor.node("A")))  # into itself
    assert visitor.drawn() == drawn
    visitor.drag(visitor.centre(visitor.node("A")), visitor.centre(visitor.node("D")))
    assert visitor.drawn() != drawn
    tool(visitor, "Undo")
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
