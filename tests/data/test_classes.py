"""From a table's columns to each row's class."""

import numpy as np
import pandas as pd
import pytest

from hierviz import CorMNL, InputError, read_dataset, read_hierarchy
from tests.helpers import FAULTS, tree_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TOYS = tree_of("((kites,dolls)toys,(toys,bibs)baby);")


def said(data):
    return " ".join(data.notices)


@pytest.mark.parametrize("tree", [None, TOYS, tree_of("(((kites,dolls)toys,(toys,bibs)baby)shop,rest);")])
@pytest.mark.parametrize("columns", [{"paths": "path"}, {"levels": ["top", "low"]}])
def test_rows_on_a_group_stay_there_beside_a_class_of_its_name(tmp_path, tree, columns):
    table = pd.read_csv(FAULTS / "path_group_vs_leaf.csv")
    table[["top", "low"]] = table["path"].str.split("/", expand=True)
    table.to_csv(tmp_path / "t.csv", index=False)
    data = read_dataset(tmp_path / "t.csv", hierarchy=tree, **columns)
    nodes = data.y.map(data.hierarchy.index)
    is_group = nodes.map(lambda node: bool(data.hierarchy.children[node]))
    assert list(is_group) == list(table["path"] == "toys") and nodes.nunique() == 5


def test_a_label_column_of_paths_is_matched_by_path_and_a_bare_name_is_queried(tmp_path):
    assert read_dataset(FAULTS / "path_group_vs_leaf.csv", "path", TOYS).y.value_counts()["baby/toys"] == 3
    (tmp_path / "t.csv").write_text("x,label\n1,kites\n2,toys\n4,bibs\n")
    assert "both a class and a group" in said(read_dataset(tmp_path / "t.csv", "label", TOYS))


def test_taxonomy_strings_give_a_tree_and_match_its_file():
    tree = read_hierarchy(FAULTS / "qiime_tree.txt")
    by_path = read_dataset(FAULTS / "qiime_column.csv", paths="Taxon")
    assert by_path.hierarchy == tree and len(tree.leaves) == 4
    assert list(read_dataset(FAULTS / "qiime_column.csv", "Taxon", tree).y) == list(by_path.y)


@pytest.mark.parametrize(
    ("name", "levels", "n_classes", "n_on_groups"),
    [
        ("qiime_empty_rank.csv", ["p", "g", "s"], 3, 6),
        ("r_na_ranks.csv", ["class", "order", "family", "species"], 4, 9),
    ],
)
def test_empty_ranks_leave_rows_on_groups(name, levels, n_classes, n_on_groups):
    data = read_dataset(FAULTS / name, levels=levels)
    assert len(data.hierarchy.leaves) == n_classes
    assert (~data.y.isin(data.hierarchy.leaves)).sum() == n_on_groups


def test_na_can_be_kept_as_a_name():
    levels = ["class", "order", "family", "species"]
    assert "empty rank" in said(read_dataset(FAULTS / "r_na_ranks.csv", levels=levels))
    assert len(read_dataset(FAULTS / "r_na_ranks.csv", levels=levels, keep_na=True).hierarchy.leaves) == 7


def test_paths_and_codes(tmp_path):
    assert read_dataset(FAULTS / "paths_dash.csv", paths="p").hierarchy == tree_of("((gull,owl)birds,(cod,eel)fish)")
    codes = read_dataset(FAULTS / "dotted_codes.csv", paths="label")
    assert codes.hierarchy == tree_of("(('1.1','1.10','1.2')'1',('2.1','2.10','2.2')'2')")
    assert list(codes.y[:2]) == ["1.1", "1.10"]
    (tmp_path / "t.csv").write_text("x,code\n1,311811\n2,311812\n4,445110\n8,445120\n")
    assert "No separator" in said(read_dataset(tmp_path / "t.csv", paths="code"))
    assert read_dataset(tmp_path / "t.csv", paths="code", cut=[2]).hierarchy.names[:3] == ("root", "31", "311811")
    with pytest.raises(InputError, match="separators"):
        read_dataset(tmp_path / "t.csv", paths="code", cut="two")


def test_any_column_can_be_declared_a_category(tmp_path):
    (tmp_path / "t.csv").write_text("x,site_id,label\n1,01,a\n2,1,b\n4,2,a\n")
    assert list(read_dataset(tmp_path / "t.csv", "label", categories=["site_id"]).X["site_id"]) == ["01", "1", "2"]


def test_far_off_cells_are_named_and_can_be_emptied_or_clipped(tmp_path):
    rng, classes = np.random.default_rng(0), np.arange(120) % 4
    table = pd.DataFrame(
        {"x": (12 + 8 * classes + rng.normal(size=120)).round(1), "label": np.array(list("abcd"))[classes]}
    )
    top = table["x"].drop([5, 70]).max()
    table.loc[[5, 70], "x"] = 9999
    table.assign(tail=rng.lognormal(0, 1.5, 120), rare=rng.poisson(0.1, 120) * 50).to_csv(
        tmp_path / "t.csv", index=False
    )
    [warning] = read_dataset(tmp_path / "t.csv", "label").notices
    assert "9999 in row 7, 9999 in row 72" in warning and warning.subject == ("x",)
    assert list(read_dataset(tmp_path / "t.csv", "label", outliers="clip").X["x"][[5, 70]]) == [top, top]
    data = read_dataset(tmp_path / "t.csv", "label", features=["x"], outliers="empty")
    assert list(np.flatnonzero(data.X["x"].isna())) == [5, 70]
    assert CorMNL(data.hierarchy, chains=1, draws=100, random_state=0).fit(data.X, data.y).score(data.X, data.y) > 0.9


@pytest.mark.parametrize(
    ("values", "odd"),
    [([0] * 53 + [1, 2, 3, 1, 2, 1], [5000]), (list(range(10, 41)), [9999] * 15), (list(range(10, 41)), [-99, -99])],
)
def test_far_off_cells_are_found_among_zeros_in_numbers_and_as_codes(tmp_path, values, odd):
    column = [*values, *odd]
    pd.DataFrame({"label": (["a", "b"] * 40)[: len(column)], "x": column}).to_csv(tmp_path / "t.csv", index=False)
    found = read_dataset(tmp_path / "t.csv", "label", outliers="empty").X["x"]
    assert list(found.isna()) == [False] * len(values) + [True] * len(odd)
