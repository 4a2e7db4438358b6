"""Classifications, ontologies and phylogenies as they are published, with their titles, IDs and lengths."""

import csv
import io
import socket

import dendropy
import pandas as pd
import pytest
import rdflib

from hierviz import InputError, read_hierarchy
from hierviz.data.trees.formats import newick
from hierviz.data.trees.lists import from_lists, to_lists
from hierviz.data.trees.reading import parse_hierarchy
from hierviz.results.exports.trees import WRITERS, lost_in_writing
from tests.helpers import DIAMOND, FAULTS, bare, tree_of

FOUR = "((Owl,Gull)Birds,(Cod,Eel)Fish)"
TRADES = "(((111,112,113)'11',(121,122)'12')'1',((211,212)'21',(221,222)'22')'2',((311,312)'31',(321,322)'32')'3')"
LONG = "Loss of coolant through a cracked hose, a failed gasket or a corroded radiator, with or without overheating"
EXPECTED = {
    "level_code_title.csv": TRADES,
    "code_title.csv": TRADES,
    "staircase_with_titles.csv": "((((01.11,01.12)'01.1',(01.21,01.22)'01.2')'01',((02.11,02.12)'02.1')'02')A,"
    "(((05.11,05.12)'05.1',(05.21,05.22)'05.2')'05',((06.11,06.12)'06.1')'06')B)",
    "range_code.csv": "((101,102)'10',(201,202,211,212)20-21)",
    "zero_padded.csv": "(((1110,1120)'1100',(1210,1220)'1200')'1000',(2100,2200)'2000')",
    "wrapped_records.json": "((canoe,ferry,yacht)boat,(oak,elm,ash)tree)",
    "record_with_list.json": "((canoe,ferry)boat,(oak,elm)tree)",
    "synonyms.json": "((owl,gull)birds,cod)r",
    "other_keys.json": "((boot,clog)shoe,(cap,beret)hat)thing",
    "capital_keys.json": "((Owl,Gull)Birds,Cod)",
    "text_keys.json": FOUR,
    "numbered_groups.json": "((owl,gull)'0',(cod,eel)'1')",
    "class_index.json": "(n07100,n07113,n07126,n07139)",
    "class_called_name.json": "((name,(street,city)address,phone)personal,(item,price)order)",
    "wrapped.yaml": f"(('{LONG}',Stuck thermostat)Cooling,(Blocked filter,Failed pump)Fuel)Engine",
    "comments.obo": "((owl,gull)bird,('cod, Atlantic',eel)fish)thing",
    "rates.nwk": "((a,b),c)",
    "quoted_support.nwk": "(((a,b)g__Alba,(c,d)),(e,f))",
    "skos.ttl": "((apple,plum)fruit,(almond,pecan)nut)",
    "word_bullets.txt": FOUR,
    "word_numbers.txt": FOUR,
    "headings.txt": FOUR,
}
DETAILED = tree_of(
    '{"name": "all", "children": [{"name": "1", "title": "Birds, mostly", "length": 0.5, "children": ['
    '{"name": "11", "title": "=Owl # night", "id": "X:1", "description": "Hunts \\"mice\\".", "length": 1e-7},'
    '{"name": "12", "title": "Möwe", "length": 2}]}, {"name": "2", "length": 0}]}'
)


def read(name):
    return tree_of((FAULTS / name).read_bytes())


def warnings_of(source):
    return [notice for notice in parse_hierarchy(source).notices if notice.kind == "warning"]


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_files_that_were_misread(name, encoding, line_end):
    raw = (FAULTS / name).read_text(encoding="utf-8").replace("\n", line_end).encode(encoding)
    assert bare(tree_of(raw)) == tree_of(EXPECTED[name])


def test_what_else_those_files_hold():
    trades = read("level_code_title.csv")
    assert [trades.titles[name] for name in ("1", "11", "111")] == ["Makers", "Wood trades", "Joiner"]
    assert trades == read("code_title.csv")
    assert read("staircase_with_titles.csv").titles["01.1"] == "Drying bells"
    index = read("class_index.json")
    assert (index.ids["n07113"], index.titles["n07113"]) == ("1", "teapot")
    assert read("rates.nwk").lengths == {"a+b": 0.2, "a": 0.1, "b": 0.1, "c": 0.3}
    assert read("comments.obo").ids["eel"] == "X:6"
    assert "“color”" in warnings_of((FAULTS / "record_with_list.json").read_bytes())[0]
    assert "numbered separately" in warnings_of((FAULTS / "numbered_levels.txt").read_bytes())[0]
    assert len(tree_of((FAULTS / "numbered_levels.txt").read_bytes(), format="levels").leaves) == 6


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("range_code.csv", {"cut": [2]}),
        ("zero_padded.csv", {"cut": [1, 2]}),
        ("code_title.csv", {"cut": [1, 2]}),
        ("code_title.csv", {"roles": ["path", "name"]}),
        ("code_title.csv", {"format": "codes"}),
        ("level_code_title.csv", {"roles": ["level", "path", "name"]}),
        ("level_code_title.csv", {"roles": {"Level": "depth", "Code": "id", "Title": "name"}}),
        ("level_code_title.csv", {"roles": ["unused", "path", "name"], "cut": "1,2"}),
        ("staircase_with_titles.csv", {"roles": ["level"] * 4 + ["name"]}),
        ("staircase_with_titles.csv", {"format": "levels"}),
    ],
)
def test_saying_what_the_reader_found_changes_nothing(name, options):
    assert tree_of((FAULTS / name).read_bytes(), **options) == read(name)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"version": 3, "data": {"items": [{"id": 1, "name": "r"}, {"id": 2, "name": "a", "parent": 1}, {"id": 3, "name": "b", "parent": 1}]}}', "(a,b)r"),
        ('{"info": {"year": 2}, "images": [{"id": 1, "file": "x"}], "categories": [{"id": 1, "name": "Owl", "supercategory": "Birds"}, {"id": 2, "name": "Gull", "supercategory": "Birds"}, {"id": 3, "name": "Cod", "supercategory": "Fish"}, {"id": 4, "name": "Eel", "supercategory": "Fish"}]}', FOUR),
        ('{"Owl": {"parent": "Birds"}, "Gull": {"parent": "Birds"}, "Cod": {"parent": "Fish"}, "Eel": {"parent": "Fish"}}', FOUR),
        ('[{"id": "Owl", "parents": ["Birds"]}, {"id": "Gull", "parents": ["Birds"]}, {"id": "Cod", "parents": ["Fish"]}, {"id": "Eel", "parents": ["Fish"]}]', FOUR),
        ('[{"name": "Birds", "members": ["Owl", "Gull"], "tags": ["air"]}, {"name": "Fish", "members": ["Cod", "Eel"]}]', FOUR),
        ('[{"group": "Birds", "kinds": ["Owl", "Gull"]}, {"group": "Fish", "kinds": ["Cod", "Eel"]}]', FOUR),
        ('{"Birds": {"description": "They fly", "children": ["Owl", "Gull"]}, "Fish": {"children": {"Cod": {}, "Eel": {}}}}', FOUR),
        ('{"N": "r", "Sub": [{"N": "a", "Sub": [{"N": "b", "Part": [{"N": "x"}]}, {"N": "c"}]}, {"N": "d"}]}', "((b,c)a,d)r"),
        ('{"1": "Birds", "11": "Owl", "12": "Gull", "2": "Fish", "21": "Fish"}', "((11,12)'1',(21)'2')"),
        ('{"0": "Owl", "1": "Gull"}', "(Owl,Gull)"),
        ('{"Owl": 0, "Gull": 1}', "(Owl,Gull)"),
        ("- name: Birds\n  description: >\n    They fly,\n    mostly\n  children: [Owl, Gull]\n- name: Fish\n  children: [Cod, Eel]", FOUR),
        ("1.\tBirds\na.\tOwl\ni.\tBarn\nii.\tTawny\nb.\tGull\n2.\tFish", "(((Barn,Tawny)Owl,Gull)Birds,Fish)"),
        ("1. All\n" + "".join(f"{letter}. n{letter}\n" for letter in "abcdefghij"), "(na,nb,nc,nd,ne,nf,ng,nh,ni,nj)All"),
        ("\uf0b7\tBirds\no\tOwl\n\uf0a7\tBarn\n\uf0a7\tTawny\no\tGull\n\uf0b7\tFish", "(((Barn,Tawny)Owl,Gull)Birds,Fish)"),
        ("• Birds\no Owl\no Gull\n• Fish\no Cod\no Eel", FOUR),
        ("I. Birds\nA. Owl\nB. Gull\nII. Fish\nA. Cod\nB. Eel", FOUR),
        ("# Birds\n\nMost of these can fly, if not all.\n\n## Owl\n## Gull\n# Fish\n- **Cod**\n- Eel", FOUR),
        ("# my classes\n# two of them\nOwl\nGull", "(Owl,Gull)"),
        ("1 Birds\n11 Owl, barn\n12 - Gull\n2 Fish\n21 Cod", "((11,12)'1',(21)'2')"),
        ("Level,Name\n1,Birds\n2,Owl\n2,Gull\n1,Fish\n2,Cod\n2,Eel", FOUR),
        ("code,title\nA,Farms\n01,Crops\n01.1,Annual\n01.11,Grain\n01.12,Rice\nB,Mines\n05,Coal\n06,Oil", "((((01.11,01.12)'01.1')'01')A,(05,06)B)"),
        ("code,title\n11-0000,Chiefs\n11-1000,Top\n11-1010,Heads\n11-1011,Head\n11-2000,Sales\n13-0000,Money\n13-1000,Agents", "((((11-1011)11-1010)11-1000,11-2000)11-0000,(13-1000)13-0000)"),
        ("code,name,ddd\nA,Gut,\nA01,Mouth,\nA01A,Mouth,\nA01AA,Caries,\nA01AA01,fluoride,1.1\nA01AA01,fluoride,2\nA01AA02,other,", "((((A01AA01,A01AA02)A01AA)A01A)A01)A"),
        ("code,title\nA00-B99,Germs\nA00-A09,Gut\nA00,Cholera\nA00.0,Classic\nA01,Typhoid\nB00-B09,Skin\nB01,Pox", "(((A00.0)A00,A01)A00-A09,(B01)B00-B09)A00-B99"),
        ("code,title\n03000000-1,Farm\n03100000-2,Crops\n03200000-3,Fruit\n09000000-3,Fuel\n09100000-0,Oil", "((03100000-2,03200000-3)03000000-1,(09100000-0)09000000-3)"),
        ("WBS,Name\n1,a\n" + "".join(f"1.{n},b{n}\n" for n in range(1, 12)) + "2,c", "((" + ",".join(f"1.{n}" for n in range(1, 12)) + ")'1',2)"),
        ("id,name\n" + "".join(f"{n},kind {chr(96 + n)}\n" for n in range(1, 25) if n != 12), "(" + ",".join(f"kind {chr(96 + n)}" for n in range(1, 25) if n != 12) + ")"),
        ("#NEXUS\nbegin trees;\ntranslate 1 Owl, 2 'sea gull', 3 a_b;\ntree one = [&R] ((1:1,2:1)0.9:2,3[&x=1]:3);\nend;", "((Owl,sea gull),a_b)"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_others_of_their_kinds(text, expected):
    assert bare(tree_of(text)) == tree_of(expected)


@pytest.mark.parametrize(
    "text",
    [
        '{"host": "example", "port": 80, "debug": true, "paths": ["a", "b"]}',
        '{"owl": {"legs": 2, "mass": 1}, "cod": {"legs": 0, "mass": 4}}',
        '{"name": "r", "children": [{"name": "a", "alt": ["x"]}, {"name": "b"}]}',
        "no,name\n1,a\n2,b\n3,c\n14,d\n17,e\n25,f\n39,g\n52,h",
    ],
)
def test_what_fits_no_known_shape_is_queried(text):
    assert warnings_of(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("code,title\n1,Chiefs\n11,Top\n111,Law\n0,Army\n1,Officers\n11,Officers", "dropped their zeros"),
        ("level,code,title\n1,1,Chiefs\n2,11,Top\n1,0,Army\n2,1,Officers", "dropped their zeros"),
        ("[Term]\nid: X:1\nis_a: two words\n", "OBO file is broken at line 3"),
        ("@prefix a: <urn:a> .\na:b a:c", "Turtle is broken"),
        ("@prefix a: <urn:a> .\na:b a:c a:d .", "no SKOS concepts"),
        ("#NEXUS\nbegin taxa; dimensions ntax=1; taxlabels a; end;", "no tree"),
        ("#NEXUS\nbegin trees; tree t = ((a,b); end;", "NEXUS file is broken"),
        ("#NEXUS\nbegin trees; tree t = " + "(" * 5000 + "a" + ")" * 5000 + "; end;", "200 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_names_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        tree_of(text)


def test_skos_is_the_same_in_xml_and_reads_no_other_file(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    xml = rdflib.Graph().parse(FAULTS / "skos.ttl").serialize(format="pretty-xml")
    assert tree_of(xml) == read("skos.ttl")
    (secret := tmp_path / "secret.txt").write_text("private")
    head, body = xml.split("\n", 1)
    for entity in (f'SYSTEM "{secret.as_uri()}"', '"&b;&b;"'):
        with pytest.raises(InputError, match="entities"):
            tree_of(f'{head}<!DOCTYPE r [<!ENTITY b "x"><!ENTITY a {entity}>]>{body.replace(">plum<", ">&a;<")}')
    imports = f"import: {secret.as_uri()}\n" + (FAULTS / "terms.obo").read_text()
    assert tree_of(imports) == read("terms.obo")


def test_each_format_keeps_all_that_it_does_not_say_it_loses():
    words = {"titles": "titles", "ids": "IDs", "descriptions": "descriptions", "lengths": "branch lengths"}
    for form, writer in WRITERS.items():
        back = tree_of(writer.write(DETAILED).encode())
        assert bare(back) == bare(DETAILED)
        for field, word in words.items():
            kept = getattr(back, field)
            if form == "csv" and field == "titles":
                assert kept == DETAILED.titles | {"11": "'=Owl # night"}  # so that no spreadsheet runs it
            else:
                assert kept == ({} if word in lost_in_writing(DETAILED, form) else getattr(DETAILED, field))
    assert from_lists(to_lists(DETAILED)) == DETAILED
    assert tree_of(WRITERS["csv"].write(DIAMOND).encode()) == DIAMOND


def test_a_collapsed_tree_keeps_each_class_as_far_from_the_root():
    assert tree_of("(((a:1)x:2,b:3)y:4,((c:1)z:1)w:5);").collapsed.lengths == {"y": 4, "a": 3, "b": 3, "c": 7}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_public_classifications(public):
    folder = public / "classifications"
    with (folder / "expected.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    trees = {case["file"]: read_hierarchy(folder / case["file"]) for case in cases}
    for case in cases:
        tree = trees[case["file"]]
        assert (len(tree.leaves), tree.height) == (int(case["classes"]), int(case["levels"] or tree.height)), case
        assert tree_of(WRITERS["json"].write(tree)) == tree
    assert trees["isco08.xlsx"].titles["0110"] == "Commissioned Armed Forces Officers"
    assert trees["isco08.xlsx"].descriptions["1111"].startswith("Legislators determine")
    cells = trees["hlca_levels.csv"]
    assert {cells.labels[leaf] for leaf in cells.leaf_nodes} >= {"Basal resting", "AT1", "Tuft"}
    theirs = dendropy.Tree.get(path=folder / "cichlids.nex", schema="nexus")
    ours = dendropy.Tree.get(data=newick.write(trees["cichlids.nex"]), schema="newick")
    assert ours.calc_node_root_distances() == theirs.calc_node_root_distances()


@pytest.mark.parametrize("name", ["isco08.xlsx", "naics_2017.xlsx", "nace_2.1.csv"])
def test_a_public_classification_that_is_saved_again_is_the_same_or_names_the_cause(public, name):
    path = public / "classifications" / name
    clean = tree_of(path.read_bytes())
    if name.endswith(".csv"):
        frame = pd.read_csv(path, dtype=str)
    else:
        frame = max(pd.read_excel(path, dtype=str, sheet_name=None).values(), key=len)
    workbook = io.BytesIO()
    frame.to_excel(workbook, index=False)
    copies = [workbook.getvalue(), frame.to_csv().encode(), frame.to_csv(sep="\t", index=False).encode("utf-16")]
    for raw in (*copies, frame.to_csv(sep=";", index=False, lineterminator="\r\n").encode("utf-8-sig")):
        again = tree_of(raw)
        assert (bare(again), again.titles) == (bare(clean), clean.titles)
    as_numbers = pd.read_csv(io.StringIO(frame.to_csv(index=False))).to_csv(index=False, float_format="%.10g")
    try:
        assert bare(tree_of(as_numbers)) == bare(clean) or "zeros" in " ".join(warnings_of(as_numbers))
    except InputError as error:
        assert "zeros" in str(error)
