import csv
import io

import dendropy
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from hierviz import Hierarchy, InputError, read_hierarchy
from hierviz.base.text import tidy
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.results.exports.trees import WRITERS
from tests.helpers import AWKWARD, tree_of

PATHS = {("bird", "owl"), ("bird", "sea gull"), ("fish", "cod"), ("fish", "eel")}
SPELLINGS = {
    "newick": "((owl,'sea gull')bird,(cod,eel)fish);",
    "newick, typed": "( (owl, sea gull) bird,\n  (cod, eel) fish )",
    "newick, lengths": "[&R] ((owl:1,'sea gull':2e-3[x])bird:0.5,(cod:1,eel:1)fish:1):0;\n(a,b);",
    "newick, curly quotes": "((owl,‘sea gull’)bird,(cod,eel)fish);",
    "outline, spaces": "bird\n  owl\n  sea gull\nfish\n  cod\n  eel\n",
    "outline, tabs": "bird\n\towl\n\tsea gull\n\nfish\n\tcod\n\teel",
    "outline, bullets": "• bird\n    ◦ owl\n    ◦ sea gull\n• fish\n    ◦ cod\n    ◦ eel",
    "outline, tabbed bullets": "-\tbird\n\t-\towl\n\t-\tsea gull\n-\tfish\n\t-\tcod\n\t-\teel",
    "outline, dashes": "bird\n- owl\n- sea gull\nfish\n- cod\n- eel",
    "outline, runs of dashes": "-bird\n--owl\n--sea gull\n-fish\n--cod\n--eel",
    "outline, headings": "# root\n## bird\n- owl\n- sea gull\n## fish\n- cod\n- eel",
    "outline, numbered": "1. bird\n1.1 owl\n1.2 sea gull\n2. fish\n2.1 cod\n2.2 eel",
    "outline, drawn": "root\n├── bird\n│   ├── owl\n│   └── sea gull\n└── fish\n    ├── cod\n    └── eel",
    "outline, fenced": "```text\nbird\n  owl\n  sea gull\nfish\n  cod\n  eel\n```\n",
    "paths, arrows": "# a comment\nbird > owl\nbird > sea gull\nfish\nfish > cod\nfish>eel",
    "paths, slashes": "/bird/owl\n/bird/sea gull\n/fish/cod/\n/fish/eel",
    "paths, dots": "bird.owl\nbird.sea gull\nfish.cod\nfish.eel",
    "paths, in a column": "id,path,n\n1,bird > owl,3\n2,bird > sea gull,1\n3,fish > cod,2\n4,fish > eel,9",
    "pairs": "root,bird\nroot,fish\nbird,owl\nbird,sea gull\nfish,cod\nfish,eel",
    "pairs, odd spaces": "root,bird\nroot,fish\nbird\u200b,owl\nbird,sea\xa0gull\nfish,cod\nfish,eel",
    "pairs, child first": "bird\troot\nfish\troot\nowl\tbird\nsea gull\tbird\ncod\tfish\neel\tfish",
    "pairs, header": "child;parent\nbird;\nfish;\nowl;bird\nsea gull;bird\ncod;fish\neel;fish",
    "pairs, odd header": "oben,unten\nroot,bird\nroot,fish\nbird,owl\nbird,sea gull\nfish,cod\nfish,eel",
    "pairs, ids": "id,name,parent_id\n1,bird,\n2,fish,\n3,owl,1\n4,sea gull,1\n5,cod,2\n6,eel,2",
    "pairs, ids under 0": "id,name,parent_id\n1,bird,0\n2,fish,0\n3,owl,1\n4,sea gull,1\n5,cod,2\n6,eel,2",
    "pairs, ids as floats": "id,name,parent\n1,bird,\n2,fish,\n3,owl,1.0\n4,sea gull,1.0\n5,cod,2.0\n6,eel,2.0",
    "families": "bird: owl, sea gull\nfish: cod, eel",
    "json, class to group": '{"owl": "bird", "sea gull": "bird", "cod": "fish", "eel": "fish"}',
    "levels": "family,species\nbird,owl\nbird,sea gull\nfish,cod\nfish,eel",
    "levels, no header": "bird,owl\nbird,sea gull\nfish,cod\nfish,eel",
    "levels, finest first": "owl,bird\nsea gull,bird\ncod,fish\neel,fish",
    "levels, written once": "My tree,,\n,,\nLevel 1,Level 2,\nbird,owl,\n,sea gull,\nfish,cod,\n,eel,",
    "levels, staggered": "bird,\n,owl\n,sea gull\nfish,\n,cod\n,eel",
    "levels, with an index": ",group,class\n0,bird,owl\n1,bird,sea gull\n2,fish,cod\n3,fish,eel",
    "json, plain": '{"bird": ["owl", "sea gull"], "fish": {"cod": null, "eel": 3}}',
    "json, nodes": '[{"name": "bird", "children": ["owl", {"name": "sea gull"}]}, {"name": "fish", "children": ["cod", "eel"]}]',
    "json, records": '[{"id": "owl", "parent": "bird"}, {"id": "sea gull", "parent": "bird"}, {"id": "cod", "parent": "fish"}, {"id": "eel", "parent": "fish"}]',
}


def paths_of(tree):
    return {tuple(tree.labels[step] for step in tree.path(leaf)) for leaf in tree.leaf_nodes}


@pytest.mark.parametrize("name", SPELLINGS)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_every_spelling_gives_the_same_tree(name, encoding, line_end):
    assert paths_of(tree_of(SPELLINGS[name].replace("\n", line_end).encode(encoding))) == PATHS


def test_a_spreadsheet_of_levels():
    buffer = io.BytesIO()
    pd.DataFrame(sorted(PATHS), columns=["family", "species"]).to_excel(buffer, index=False)
    assert paths_of(tree_of(buffer.getvalue())) == PATHS


@pytest.mark.parametrize(
    ("text", "leaves"),
    [
        ("Category,Subcategory\nFood,Fruit\nFood,Other\nOther,Gift\nOther,Fee", ("Fruit", "Food/Other", "Gift", "Fee")),
        (
            "Food > Fruit\nFood > Tea\nFood > Bread, rolls\nFood > Bread, loaves",
            ("Fruit", "Tea", "Bread, rolls", "Bread, loaves"),
        ),
        ("species,genus,family\ncat,Felis,F\nlion,Panthera,F\nwolf,,C\nfox,Vulpes,C", ("cat", "lion", "wolf", "fox")),
        ("E. coli\nS. aureus\nS. enterica", ("E. coli", "S. aureus", "S. enterica")),
    ],
)
def test_files_that_resemble_another_format(text, leaves):
    assert tree_of(text).leaves == leaves


def test_ragged_levels():
    assert paths_of(tree_of("a,b,c\na,b,d\na,e,\nf,,\n")) == {("a", "b", "c"), ("a", "b", "d"), ("a", "e"), ("f",)}


@pytest.mark.parametrize("layout", ["({})", "[{}]", "{}"])
def test_names_are_text(layout):
    names = ["1", "01", "1.10", "1.1", "NA", "hid", "hId", "a_b"]
    text = {"({})": ",".join(names), "[{}]": ",".join(f'"{name}"' for name in names), "{}": "\n".join(names)}[layout]
    assert list(tree_of(layout.format(text)).leaves) == names


def test_numbers_on_groups_are_support_values_unless_the_classes_are_numbered():
    assert tree_of("((a,b)95,(c,d)80);").names[1] == "a+b"
    assert tree_of("((1.1,1.2)1,(2.1,2.2)2);").names[1] == "1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("((a,b),c", "missing"),
        ("(a,b));", "never opened"),
        ("(a,,b);", "no name"),
        ("(a,'b);", "quotation mark"),
        ("((a,b)(c,d));", "comma"),
        ("((a,a)twins,b);", "“a” appears twice under “twins”"),
        ("a\n  b\n  b", "Line 3"),
        ("a\n    b\n  c", "Line 3"),
        ("a,b\nb,c\nc,a", "cycle"),
        ("r,x\na,b\nb,a\nr,y", "cycle through"),
        ("parent,child\na,r\nb,r\nx,a\ny,a\nz,b", "the wrong way round"),
        ("mammal,cat,dog\nbird,owl,crow", "format is unclear"),
        ("animals(mammals(cat,dog),birds(owl,crow))", "format is unclear"),
        ("id,name,parent\n1,a,\n2,b,7", "“7”, which no row defines"),
        ("a > b\na >  > c", "line 2"),
        ('{"a": ["b",]}', "line 1"),
        ('{"a": ["b"], "a": ["c"]}', "twice"),
        ('{"name": "r", "children": [{"name": "a"}, {"size": 3}]}', "no name"),
        ("(" * 100_000, "200 levels"),
        ("[" * 100_000, "200 levels"),
        ("/".join("ab" * 150), "200 levels"),
        ("(" + ",".join(map(str, range(20_001))) + ");", "20,000 nodes"),
        ("x" * 10_000_001, "10 MB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        tree_of(text.encode())


def test_the_format_can_be_corrected():
    assert tree_of("a.b\na.c", format="list").leaves == ("a.b", "a.c")
    assert tree_of("x,y\ny,z", format="child-parent").leaves == ("x",)
    assert tree_of("Sorte,Art\na,b\na,c", header=True).leaves == ("b", "c")


NAMES = st.one_of(
    st.sampled_from(
        [
            *AWKWARD,
            "1",
            "01",
            "NA",
            "it's",
            '"q"',
            "- a",
            "a > b",
            "a,b",
            "(a)",
            "[x]",
            "a:1",
            "# h",
            "1. a",
            "{",
            "95",
            "a;",
        ]
    ),
    st.text(max_size=6).map(tidy),
)


@given(
    st.lists(st.tuples(NAMES, st.integers(0, 30)), min_size=2, max_size=12),
    st.sampled_from(["newick", "outline", "json"]),
)
def test_every_export_reads_back_the_same(nodes, form):
    try:
        tree = Hierarchy.from_parents(
            [name for name, _ in nodes], [-1] + [p % i for i, (_, p) in enumerate(nodes) if i]
        )
    except InputError:
        assume(False)
    reading = parse_hierarchy(WRITERS[form].write(tree).encode())
    assert (reading.hierarchy, reading.format) == (tree, form)


@given(st.text("(),;:'[]{}\"a1 \n\t>-/.", max_size=25))
def test_any_text_gives_a_tree_or_a_refusal(text):
    try:
        assert len(tree_of(text.encode()).leaves) >= 1
    except InputError as error:
        assert str(error).endswith((".", "”"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_public_trees_behave_as_expected(public):
    with (public / "trees" / "expected.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    causes = {
        "biopython_test.new": "stray text",
        "biopython_int_node_labels.nwk": "line break",
    }
    for case in cases:
        path = public / "trees" / case["file"]
        if case["file"] in causes:
            assert case["expect"].startswith("refuse")
            with pytest.raises(InputError, match=causes[case["file"]]):
                read_hierarchy(path)
            continue
        tree = read_hierarchy(path)
        assert len(tree.leaves) == int(case["leaves"]), case["file"]
        if case["format"] == "newick":
            options = {"preserve_underscores": True, "suppress_leaf_node_taxa": True}
            other = dendropy.Tree.get(data=path.read_text(encoding="utf-8-sig"), schema="newick", **options)
            assert [(tree.labels[n], tree.depths[n]) for n in tree.leaf_nodes] == [
                (n.label, n.level()) for n in other.leaf_node_iter()
            ]


@pytest.mark.parametrize("name", ['"LabelName": null,', ""])
def test_a_json_root_without_a_name_makes_no_classes_of_its_keys(name):
    shoes = '{"LabelName": "shoe", "Subcategory": [{"LabelName": "boot"}, {"LabelName": "clog"}]}'
    tree = tree_of(f'{{{name} "Subcategory": [{shoes}, {{"LabelName": "hat"}}]}}')
    assert tree == tree_of("((boot,clog)shoe,hat)root;")
