"""Trees that come as rows: each column's role is proposed, and the result is judged."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest

from hierviz import Hierarchy, InputError, read_hierarchy
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.matching import label_fit
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.data.trees.tabular.choice import TreeOptions
from tests.helpers import FAULTS, FIGURE_2, bare, tree_of

FOUR = "((owl,gull)birds,(cod,eel)fish)"
EXPECTED = {
    "taxid_levels.csv": "((barn owl,tawny owl)Strigiformes,(teal,eider)Anseriformes)Aves",
    "id_then_levels.csv": "((Litter,Bowls)Cats,(Leads,Kennels)Dogs)Pets",
    "id_and_path.txt": "((Litter,'Bowls, Dishes & Mats')Cats,(Leads,Kennels)Dogs)Pets",
    "codes_and_names.csv": "(((Goats,Sheep)Livestock)Animals,((Tin,Zinc)Ores)Minerals)",
    "levels_superfamily.csv": "(((owl,gull)birds,(cod)fish)A,((oak,elm)tree)B)",
    "levels_with_counts.csv": FOUR,
    "levels_with_ids.csv": FOUR,
    "header_words.csv": "((helper T,killer T)T cells,(naive B,memory B)B cells)",
    "paths_comma.txt": "((fig,date)'Fruit, dried',(kale)'Veg, fresh')Food",
    "pairs_weighted.csv": "((owl,gull)birds,cod)root",
    "pairs_named_ids.csv": "((owl,gull)birds,cod)all",
    "pairs_arrows.txt": "((owl,gull)birds,cod)root",
    "pairs.json": "((owl,gull)birds,cod)root",
    "self_parent.csv": "(('0101','0102')'01',('0201')'02')ALL",
    "ncbi_self_parent.csv": "((owl,gull)birds,(cod)fish)root",
    "darwin_core.tsv": "((Tyto alba,Larus canus)Aves,(Gadus morhua)Pisces)Animalia",
    "adjacency.json": FOUR + "ROOT",
    "paths.json": FOUR,
    "level_records.json": "((owl,gull)birds,(cod)fish)",
    "treelib.json": FOUR + "animals",
    "tree.yaml": FOUR + "animals",
    "qiime_tree.txt": "((g__Aa,g__Ab)p__Alpha,(g__Ba,g__Bb)p__Beta)k__B",
}


def warnings_of(text, **options):
    return [notice for notice in parse_hierarchy(text, TreeOptions(**options)).notices if notice.kind == "warning"]


@pytest.mark.parametrize("name", EXPECTED)
def test_files_that_were_misread(name):
    assert bare(tree_of((FAULTS / name).read_bytes())) == tree_of(EXPECTED[name])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("owl,birds,12\ngull,birds,3\ncod,fish,7\neel,fish,7", FOUR),
        ("Nr,Familie,Art\n4,birds,owl\n9,birds,gull\n2,fish,cod\n7,fish,eel", FOUR),
        ("family,species,notes\nbirds,owl,rare\nbirds,gull,\nfish,cod,rare\nfish,eel,ask", FOUR),
        ("family,species,common name\nbirds,owl,Hoot\nbirds,gull,Mew\nfish,cod,Tom\nfish,eel,Slim", FOUR),
        ("birds > owl,3\nbirds > gull,1\nfish > cod,2\nfish > eel,2", FOUR),
        ("birds - owl\nbirds - gull\nfish - cod\nfish - eel", FOUR),
        ("1\tbirds\t\n2\tfish\t\n3\towl\t1\n4\tgull\t1\n5\tcod\t2\n6\teel\t2", FOUR),
        ("all > birds\nall > fish\nbirds > owl\nbirds > gull\nfish > cod\nfish > eel", FOUR + "all"),
        ("birds:\n  owl\n  gull\nfish:\n  cod\n  eel", FOUR),
        ("# mine\nbirds: [owl, gull]\nfish:\n- cod\n- eel", FOUR),
        ("- name: birds\n  children: [owl, gull]\n- name: fish\n  children:\n  - name: cod\n  - name: eel", FOUR),
        ("a:\n - no\n - 01\n - 1.10", "(no,'01','1.10')a"),
        ('{"birds": null, "fish": null, "owl": "birds", "gull": "birds", "cod": "fish", "eel": "fish"}', FOUR),
        ('["birds/owl", "birds/gull", "fish/cod", "fish/eel"]', FOUR),
        ('[["a", "b"], ["c", "d"]]', "((a,b),(c,d))"),
        ('{"data": [{"id": 1, "name": "r"}, {"id": 2, "name": "a", "parentId": 1}, {"id": 3, "name": "b", "parentId": 1}]}', "(a,b)r"),
        ("Feature ID\tTaxon\nf1\tk__B; p__A; g__x\nf2\tk__B; p__A; g__y\nf3\tk__B; p__C; g__", "((g__x,g__y)p__A,p__C)k__B"),
        ("id,name,parent_id\n1,birds,\\N\n2,fish,\\N\n3,owl,1\n4,gull,1\n5,cod,2\n6,eel,2", FOUR),
        ("child_id,child_name,parent_id,parent_name\n3,owl,1,birds\n4,gull,1,birds\n5,cod,2,fish\n6,eel,2,fish", FOUR),
        ("id\tparent_id\tname\n1\t\tAves\n2\t1\tStrix L., 1758\n3\t1\tLarus L., 1758", "('Strix L., 1758','Larus L., 1758')Aves"),
        ("| group | class |\n|---|---|\n| birds | owl |\n| birds | gull |\n| fish | cod |\n| fish | eel |", FOUR),
        ("birds:owl\nbirds:gull\nfish:cod\nfish:eel", FOUR),
        ("GO:01\nGO:02", "('GO:01','GO:02')"),
        ("birds -> owl, gull\nfish -> cod, eel", FOUR),
        ("owl -> birds\ngull -> birds\ncod -> fish\neel -> fish", FOUR),
        ("o1\tbirds(100);owl(99);\no2\tbirds(98);gull(80);\no3\tfish(100);cod(99);\no4\tfish(91);eel(70);", FOUR),
        ("birds;\t2\tclass\t\nbirds;owl;\t6\tgenus\t138\nbirds;gull;\t7\tgenus\t\nfish;cod;\t9\tgenus\t\nfish;eel;\t11\tgenus\t", FOUR),
        ("1\t|\t1\t|\tno rank\t|\n2\t|\t1\t|\tphylum\t|\n6\t|\t2\t|\tgenus\t|\n7\t|\t2\t|\tgenus\t|\n9\t|\t1\t|\tgenus\t|", "(('6','7')'2','9')'1'"),
        ("WBS,Name\n1,Food\n1.1,Fruit\n1.2,Bread\n2,Toys\n2.1,Kites", "(('1.1','1.2')'1',('2.1')'2')"),
        ('[{"id": "a", "name": "birds", "child_ids": ["b", "c"]}, {"id": "b", "name": "owl", "child_ids": []}, {"id": "c", "name": "gull"}]', "(owl,gull)birds"),
        ("a,b,c\na,b,d\na,e,NA", "((c,d)b,e)a"),
        ("E11.65\nE11.9\nE10.9\nI10", "((E11.65,E11.9)E11,(E10.9)E10,I10)"),
        ("1.2.1.3\n1.2.1.4\n1.3.-.-", "((('1.2.1.3','1.2.1.4')'1.2.1')'1.2','1.3')'1'"),
    ],
)  # fmt: skip
def test_others_of_their_kinds(text, expected):
    assert bare(tree_of(text)) == tree_of(expected)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("family,genus,species\na,b,c\na,d,e\nf,g,h", "single member"),
        ("Category,Subcategory\nFood,Fruit\nFood,Other\nOther,Gift\nOther,Fee", "both a class and a group"),
        ("birds,12\nbirds,30\nfish,7", "not counts"),
        ("a\n  b -> c\n  d\n  e", "syntax"),
        ((FAULTS / "levels_with_counts.csv").read_text(), "Not used: “Samples”"),
        ("family,species\nbirds,owl\nbirds,gull\nTotal,", "If it sums"),
        ("Code,Title\n111,Crops\n112,Animals\n211,Oil", "If “Code” holds codes"),
        ("id,name,lft,rgt\n1,All,1,6\n2,Food,2,3\n3,Toys,4,5", "Not used"),
        ("version: 2\ntaxonomy:\n  - a\n  - b", "Not used: “version”"),
        ("311811\n311812\n445110", "look like codes"),
        ("Africa,ZA\nAfrica,NA\nEurope,FR\nEurope,DE", "“NA” at the end"),
    ],
)
def test_a_doubtful_tree_is_never_a_plain_success(text, words):
    assert any(words in notice for notice in warnings_of(text))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ((FAULTS / "tree.dot").read_text(), "DOT"),
        ((FAULTS / "phylo.xml").read_text(), "XML"),
        ("graph TD\n  a --> b\n  a --> c", "Mermaid"),
        ("% a comment\n@RELATION birds\n@attribute x numeric", "ARFF"),
        ("a:\n  b: [c\nd:", "YAML is broken"),
        ("a: &x [b, *x]", "levels"),
        ("a: &a [[x], [y]]\n" + "".join(f"k{n}: &k{n} [*{'a' if n == 0 else f'k{n - 1}'}, *{'a' if n == 0 else f'k{n - 1}'}]\n" for n in range(40)), "20,000 nodes"),
    ],
    ids=lambda value: value[:12],
)  # fmt: skip
def test_a_foreign_format_is_refused_by_name(text, name):
    with pytest.raises(InputError, match=name):
        tree_of(text)


def test_the_user_can_correct_roles_cuts_and_na(tmp_path):
    assert tree_of((FAULTS / "paths_comma.txt").read_bytes(), format="paths").leaves == ("fig", "date", "kale")
    with warnings.catch_warnings(action="error"):
        by_id = read_hierarchy(FAULTS / "pairs_arrows.txt", roles=["parent", "id"])
    assert by_id.leaves == ("owl", "gull", "cod")
    ids = (FAULTS / "levels_with_ids.csv").read_bytes()
    assert tree_of(ids, roles={"family": "level", "ontology id": "level"}).leaves[:2] == ("X:01", "X:02")
    assert tree_of(ids, roles=["unused", "level", "unused"]).height == 1
    naics = tree_of("code,title\n311811,Bakeries\n311812,Bread\n312111,Drinks\n445110,Shops", cut="2,3")
    assert bare(naics) == tree_of("((('311811','311812')'311',('312111')'312')'31',(('445110')'445')'44')")
    assert tree_of("E11.65\nE10.9\nI10", cut=[1, 4]).names == ("root", "E", "E11", "E11.65", "E10", "E10.9", "I", "I10")
    assert tree_of("Seq. No.,Code,Title\n1,311,a\n2,312,b\n3,445,c", cut=[2]).leaves == ("311", "312", "445")
    assert "NA" in tree_of("Africa,ZA\nAfrica,NA", keep_na=True).leaves
    for options, cause in (
        ({"roles": ["level", "level"]}, "one for each"),
        ({"roles": ["level", "path", "id"]}, "must be"),
    ):
        with pytest.raises(InputError, match=cause):
            tree_of(ids, **options)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("levels_with_ids.csv", ["X:01", "X:02", "X:03", "X:04"]),
        ("pairs_named_ids.csv", ["3", "4", "5"]),
        ("codes_and_names.csv", ["101001", "101002", "111001", "111002"]),
        ("levels_superfamily.csv", ["birds", "fish", "tree"]),
    ],
)
def test_the_datas_labels_choose_among_readings(name, labels):
    data = Dataset(pd.DataFrame({"x": range(len(labels))}), as_labels(labels), Hierarchy.flat(labels))
    tree = parse_hierarchy((FAULTS / name).read_bytes(), fit=label_fit(data)).hierarchy
    assert list(tree.leaves) == labels and tree.height > 1


def random_table(rng):
    """A tree, and its rows as levels, paths or pairs, among other columns in any order.

    It always has a group, because nothing tells the unknown heading of a bare list from a class.
    """
    words = iter(
        rng.sample([a + b + c for a in "bdfgklmnprstvz" for b in "aeiou" for c in ("x", "rt", "lm", "sk")], 200)
    )
    labels, parents, depths = ["root"], [-1], [0]
    for node in range(40):
        if node < len(labels) and depths[node] < 3 and (node <= 1 or rng.random() < 0.75):
            for _ in range(rng.randint(2, 3)):
                labels, parents, depths = [*labels, next(words)], [*parents, node], [*depths, depths[node] + 1]
    tree, form = Hierarchy.from_parents(labels, parents), rng.choice(["levels", "paths", "pairs"])
    nodes = range(len(tree)) if form == "pairs" else tree.leaf_nodes
    steps = [[tree.labels[step] for step in tree.path(node)] for node in nodes]
    ids = [str(n) for n in rng.sample(range(100, 999), len(nodes))]
    if form == "levels":
        titles = rng.choice([["family", "genus", "species"], ["Ordnung", "Gattung", "Art"]])[: tree.height]
        table = {title: [[*path, "", ""][depth] for path in steps] for depth, title in enumerate(titles)}
    elif form == "paths":
        table = {rng.choice(["path", "Pfad"]): [" > ".join(path) for path in steps]}
    else:
        above = ["", *(ids[parent] for parent in tree.parents[1:])]
        table = {"id": ids, "parent id": above, rng.choice(["name", "Bezeichnung"]): list(tree.labels)}
    extras = {
        rng.choice(["sku id", "Nummer"]): [f"X-{n}" for n in range(len(nodes))],
        rng.choice(["count", "Anzahl"]): [str(rng.randint(1, 30)) for _ in nodes],
        rng.choice(["note", "Bemerkung"]): [rng.choice(["", "check", "seen twice", next(words)]) for _ in nodes],
    }
    table |= dict(rng.sample(sorted(extras.items()), rng.randint(0, 3)))
    frame = pd.DataFrame(table)[rng.sample(list(table), len(table))]
    return tree, frame.to_csv(index=False, sep=rng.choice(",;\t"), header=rng.random() < 0.8)


def test_a_random_table_reads_back_right_or_is_queried():
    def paths_of(tree):
        return {tuple(tree.labels[step] for step in tree.path(leaf)) for leaf in tree.leaf_nodes}

    right = []
    for seed in range(400):
        tree, text = random_table(random.Random(seed))
        try:
            reading = parse_hierarchy(text)
        except InputError:
            right.append(False)
            continue
        right.append(paths_of(reading.hierarchy) == paths_of(tree))
        assert right[-1] or any(notice.kind == "warning" for notice in reading.notices), text
    assert np.mean(right) > 0.75  # asking every time would also pass the check above


def test_nodes_out_of_preorder_are_put_in_order():
    by_level = Hierarchy(("root", "left", "right", "a", "b", "c", "d"), (-1, 0, 0, 1, 1, 2, 2))
    assert by_level == FIGURE_2
    for parents in ((-1, 2, 1), (-1, -1, 0), (-1, 0), (-1, 0, 7)):
        with pytest.raises(InputError):
            Hierarchy(("r", "a", "b"), parents)


def test_a_code_page_is_named_with_a_word_and_can_be_corrected():
    raw = "звери\n  кошка\n  собака\n".encode("cp1251")
    assert "êîøêà" in warnings_of(raw)[0]
    assert tree_of(raw, encoding="windows-1251").leaves == ("кошка", "собака")
