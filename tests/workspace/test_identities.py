"""A row changes its class only if the user says so, whatever is done to the tree or the table."""

import random
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field, replace

import pandas as pd
import pytest

from hierviz import Hierarchy, InputError, load_run
from hierviz.data.tables.matching import match_labels
from hierviz.data.tables.suggestions import Slip, Suggester
from hierviz.data.trees.formats import outline
from hierviz.jobs.runs import file as run_file
from hierviz.workspace import changes, file
from hierviz.workspace.server import Server
from tests.helpers import FAULTS, apply, blobs, finished, tree_of


def load(space, table, tree=None, **roles):
    apply(space, changes.upload, table, (FAULTS / table).read_bytes())
    if tree:
        apply(space, changes.use_tree_file, tree_of((FAULTS / tree).read_bytes()), tree, tree)
    return apply(space, changes.choose_columns, **roles) if roles else space.inputs


def retype(space, old, new):
    text = outline.write(space.inputs.tree)
    assert old in text
    return apply(space, changes.paste_tree, tree_of(text.replace(old, new)))


def classes(now):
    return {label: now.tree.names[node] for label, node in now.matching.matched.items()}


@pytest.fixture
def others(restart):
    load(space := restart(), "two_others.csv", kind="levels", levels=("Family", "Species"))
    return space


def test_the_rows_of_a_deleted_class_wait_and_its_namesake_keeps_its_own(others):
    now = retype(others, "    Haddock\n    Other\n", "    Haddock\n")
    assert (now.matching.unmatched, now.label_counts["Fish/Other"]) == (["Fish/Other"], 30)
    assert classes(now)["Birds/Other"] == "Other"
    assert classes(retype(others, "    Haddock\n", "    Haddock\n    Other\n"))["Fish/Other"] == "Fish/Other"


def test_a_waiting_label_is_added_in_its_own_group(others):
    before = others.inputs.tree
    retype(others, "    Haddock\n    Other\n", "    Haddock\n")
    now = apply(others, changes.add_classes, ["Fish/Other"])
    assert (now.tree, now.matching.problem) == (before, None)


def test_a_test_value_that_a_corrected_table_lacks_is_passed_over(restart):
    load(space := restart(), "split_0_1.csv", split="split", test_value="1")
    assert load(space, "validation_rows.csv").data.is_test.sum() == 40


def test_renaming_a_group_or_grouping_a_class_keeps_all_rows_and_the_split(others):
    test_rows = list(others.inputs.split.test)
    assert classes(retype(others, "Birds", "Aves"))["Birds/Other"] == "Aves/Other"
    now = retype(others, "    Haddock\n    Other\n", "    Haddock\n    Rest\n      Other\n")
    assert (classes(now)["Fish/Other"], now.matching.unmatched) == ("Fish/Rest/Other", [])
    assert list(now.split.test) == test_rows
    assert ["Fish/Other", "Fish/Rest/Other"] in now.data.reading["chosen"]  # for the labels of rows to predict


def test_labels_that_are_paths_follow_their_classes(restart):
    load(space := restart(), "path_labels.csv", "paths.txt")
    retype(space, "      Haddock\n    Eels\n", "    Eels\n      Haddock\n")
    retype(space, "Birds", "Aves")
    retype(space, "Tawny owl", "Brown owl")
    found = classes(restart().inputs)
    assert (found["Fish > Cods > Haddock"], found["Birds > Owls > Tawny owl"], len(found)) == (
        "Haddock",
        "Brown owl",
        6,
    )


def test_a_class_that_gets_members_keeps_its_rows_as_a_group(restart):
    load(space := restart(), "path_labels.csv", "paths.txt")
    retype(space, "      Cod\n", "      Cod\n        Atlantic\n")
    assert (
        classes(retype(space, "        Atlantic\n", "        Atlantic\n        Pacific\n"))["Fish > Cods > Cod"]
        == "Cod"
    )


def test_a_corrected_table_keeps_the_choices_for_its_labels(restart):
    load(space := restart(), "mend_labels.csv", "mend_tree.nwk")
    apply(space, changes.read_labels_as, {"Tawny": "Tawny owl", "Moewe": "Möwe", "Hadock": "Haddock"})
    apply(space, changes.read_label_as, "Salmon", None)
    retype(space, "      Cod\n", "      Codfish\n")
    now = load(space, "mend_labels_again.csv")
    kept = {"Tawny": "Tawny owl", "Moewe": "Möwe", "Salmon": None, "COD": "Codfish", "Cod": "Codfish"}
    assert now.labels.classes == kept
    assert classes(now)["Haddock"] == "Haddock"


def test_another_projects_tree_is_put_by(restart):
    mine = load(space := restart(), "path_labels.csv", "paths.txt").tree
    now = load(space, "species.csv")
    assert (now.matching.problem, now.tree.height, now.setup.last_tree.hierarchy) == (None, 1, mine)


def test_a_tree_that_was_loaded_for_a_table_waits_for_it(restart):
    apply(space := restart(), changes.use_tree_file, tree := tree_of((FAULTS / "tips.nwk").read_bytes()), "t", "t")
    assert load(space, "lost_zeros.csv").tree == tree


def test_a_label_matches_an_id_a_title_or_both_code_and_title(restart):
    assert classes(load(restart(), "labelled_by_id.csv", "terms.obo"))["XX:0005"] == "cumulus"
    tree = tree_of((FAULTS / "code_title.csv").read_bytes())
    data = blobs(Hierarchy.flat(["joiner", "112 - Cooper", "113", "Wood trades"]))
    found = {label: tree.names[node] for label, node in match_labels(data, tree).matched.items()}
    assert found == {"joiner": "111", "112 - Cooper": "112", "113": "113", "Wood trades": "11"}


@pytest.mark.parametrize(
    ("tree", "label", "expected"),
    [
        (tree_of((FAULTS / "lost_zeros_tree.txt").read_bytes(), cut=[1, 2, 3]), "110", ("0110", Slip.LOST_ZERO)),
        (tree_of("((01.10,01.11)'01.1',02)"), "1.1", ("01.10", Slip.LOST_ZERO)),
        (tree_of("((01.10,01.11)'01.1',02)"), "0111", ("01.11", Slip.PUNCTUATION)),
        (tree_of("(((111,112)'11',12)'1',2)"), "1100", ("11", Slip.PADDED)),
        (tree_of((FAULTS / "tips.nwk").read_bytes()), "Alba prima", ("Alba_prima_ott1201", Slip.SUFFIX)),
        (tree_of("(Alba_prima_1,Alba_prima_2222222222,b)"), "Alba", None),
        (tree_of("(4110,4120)"), "110", None),
        (tree_of("(Haddock,Cod)"), "Hadock", ("Haddock", None)),
    ],
)
def test_suggestions(tree, label, expected):
    assert Suggester(tree).suggest(label) == expected


def test_a_label_that_lost_its_zero_is_suggested(restart):
    apply(space := restart(), changes.upload, "labels.csv", (FAULTS / "lost_zeros_labels.csv").read_bytes())
    tree = tree_of((FAULTS / "lost_zeros_tree.txt").read_bytes(), cut=[1, 2, 3])
    now = apply(space, changes.use_tree_file, tree, "tree.txt", "digest")
    assert {Suggester(tree).suggest(label).name for label in now.matching.unmatched} == {"0110"}


def test_classes_without_rows_go_in_one_step_and_titles_stay(restart):
    before = load(space := restart(), "level_code_title_data.csv", "level_code_title.csv")
    now = apply(space, changes.drop_classes_without_rows)
    assert set(now.tree.leaves) == set(before.label_counts) < set(before.tree.leaves)
    assert now.tree.titles == {name: before.tree.titles[name] for name in now.tree.names[1:]}
    for change in (changes.suggest_tree, changes.use_flat_tree):
        assert apply(space, change).tree.titles["111"] == "Joiner"


def test_labels_can_be_grouped_by_their_first_word(restart):
    labels = ["alarm_set", "alarm_stop", "music", "music_play", "music_skip", "weather"]
    table = pd.DataFrame({"x": range(12), "label": labels * 2}).to_csv(index=False)
    apply(space := restart(), changes.upload, "intents.csv", table.encode())
    now = apply(space, changes.group_by_first_word)
    assert now.tree == tree_of("((alarm_set,alarm_stop)alarm,music,(music_play,music_skip)'music (2)',weather)")
    assert classes(now) == {label: label for label in labels}


def test_details_outlast_edits_a_restart_and_a_saved_run(restart, tmp_path):
    about = "Makes " + "many " * 400 + "things."
    text = f"code,title,description\n1,Wood,{about}\n11,Joiner,Joins.\n12,Cooper,\n2,Metal,\n21,Smith,\n22,Welder,"
    apply(space := restart(), changes.use_tree_file, tree := tree_of(text), "codes.csv", "codes")
    for number in range(5):
        retype(space, f"# Smith{'!' * number}", f"# Smith{'!' * (number + 1)}")
    now = retype(space, "    12  # Cooper\n  2  # Metal\n", "  2  # Metal\n    12\n")
    assert restart().inputs.tree == now.tree and now.tree.descriptions == {"1": about, "11": "Joins."}
    assert (now.tree.titles["12"], now.tree.titles["21"]) == ("Cooper", "Smith!!!!!")
    assert space.store.describe(file.NAME, file.KIND)["descriptions"].count(about) == 1

    tree = replace(tree, details=tuple(own._replace(length=node / 3) for node, own in enumerate(tree.details)))
    (tmp_path / "run").write_bytes(run_file.run_bytes(finished(data=blobs(tree), sampler="quick")))
    assert load_run(tmp_path / "run").model.hierarchy == tree


def test_a_dissolved_group_leaves_its_branch_to_its_members(restart):
    apply(space := restart(), changes.use_tree_file, tree_of("(((a:1,b:2)x:4,c:3)y:1,d:9);"), "t", "t")
    assert apply(space, changes.paste_tree, tree_of("((a,b,c)y,d);")).tree == tree_of("((a:5,b:6,c:3)y:1,d:9);")


# Any sequence.


@dataclass
class Picture:
    """What the user sees, and means. It shares no code with the workspace."""

    nodes: dict = field(default_factory=dict)
    """The parent and the label of each, by a number that never changes."""
    owners: dict = field(default_factory=dict)
    """The node of each kind of row, which may have gone."""

    def children(self, parent):
        return [node for node, (above, _) in self.nodes.items() if above == parent]

    def below(self, node):
        return [node, *(own for child in self.children(node) for own in self.below(child))]

    def tree(self):
        order = self.below(0)
        parents = [-1, *(order.index(self.nodes[node][0]) for node in order[1:])]
        return Hierarchy(tuple(self.nodes[node][1] for node in order), tuple(parents))

    def remove(self, node):
        parent = self.nodes[node][0]
        for gone in self.below(node):
            del self.nodes[gone]
        if parent and not self.children(parent):
            self.remove(parent)


class Session:
    def __init__(self, folder, seed, spelling):
        self.folder, self.rng, self.spelling, self.n_made = folder, random.Random(seed), spelling, 100
        families = {"1": ("11", "12", "13"), "2": ("21", "22", "23"), "3": ("31", "32")}
        if spelling != "codes":
            families = {"Birds": ("Owl", "Gull", "Other"), "Fish": ("Cod", "Eel", "Other"), "Trees": ("Oak", "Other")}
        self.kinds = [(family, own) for family, members in families.items() for own in members]
        nodes = {0: (-1, "root")} | {n: (0, family) for n, family in enumerate(families, start=1)}
        nodes |= {10 + n: (1 + list(families).index(family), own) for n, (family, own) in enumerate(self.kinds)}
        self.picture, self.past = Picture(nodes, {n: 10 + n for n in range(len(self.kinds))}), []
        self.restart()
        self.upload()
        if spelling == "levels":
            apply(self.space, changes.choose_columns, kind="levels", levels=("family", "label"))
        else:
            apply(self.space, changes.use_tree_file, self.picture.tree(), "tree", "tree")
        self.past = []
        order = {name: node for node, name in zip(self.picture.below(0), self.picture.tree().names, strict=True)}
        self.picture.nodes = {order[name]: nodes[order[name]] for name in self.space.inputs.tree.names}

    def restart(self):
        self.space = Server(self.folder).workspace("local")

    def do(self, picture, change, *args):
        revision = self.space.history.revision
        apply(self.space, change, *args)
        if self.space.history.revision != revision:
            self.past = [*self.past, self.picture][-20:]
        self.picture = picture

    def undo(self):
        if self.past:
            self.space.undo(self.space.history.revision)
            self.picture = self.past.pop()

    def upload(self):
        """A corrected table has other rows, in another order."""
        kinds = list(range(len(self.kinds))) * self.rng.randint(2, 4)
        self.rng.shuffle(kinds)
        families, labels = zip(*(self.kinds[kind] for kind in kinds), strict=True)
        if self.spelling == "paths":
            labels = [f"{family} > {label}" for family, label in zip(families, labels, strict=True)]
        table = {"kind": [kind + 0.5 for kind in kinds], "family": families, "label": labels}
        self.do(self.picture, changes.upload, "rows.csv", pd.DataFrame(table).to_csv(index=False).encode())

    def edit(self):
        picture, rng = deepcopy(self.picture), self.rng
        node, self.n_made = rng.choice([node for node in picture.nodes if node]), self.n_made + 1
        (parent, label), groups = picture.nodes[node], [own for own in picture.nodes if picture.children(own)]
        match move := rng.choice(["rename", "rename", "move", "move", "group", "delete", "add"]):
            case "rename":
                picture.nodes[node] = (parent, rng.choice([f"n{self.n_made}", "Other", "13"]))
            case "move" if len(picture.children(parent)) > 1:
                picture.nodes[node] = (rng.choice([own for own in groups if own not in picture.below(node)]), label)
            case "group":
                picture.nodes |= {self.n_made: (parent, f"n{self.n_made}"), node: (self.n_made, label)}
            case "delete" if len(picture.below(node)) < 3:
                picture.remove(node)
            case "add":
                picture.nodes[self.n_made] = (rng.choice(groups), f"n{self.n_made}")
        try:
            tree = picture.tree()
        except InputError:  # as the editor refuses two of one name in a group
            return
        if move == "rename" and self.is_awaited(picture.nodes[node][1]):
            return
        if rng.random() < 0.3:
            self.do(picture, changes.edit_tree, tree)
            return
        known = dict(zip(self.picture.below(0), self.space.inputs.drawing.node_identities, strict=True))
        self.do(picture, changes.edit_tree, tree, False, [known.get(own, f"new {own}") for own in picture.below(0)])

    def is_awaited(self, label):
        """Whether a class of this name would be a way of saying where waiting rows belong."""
        return any(
            self.kinds[kind][1] == label for kind, node in self.picture.owners.items() if node not in self.picture.nodes
        )

    def choose(self):
        picture, now = deepcopy(self.picture), self.space.inputs
        kind, leaf = self.rng.randrange(len(self.kinds)), self.rng.choice(now.tree.leaf_nodes)
        picture.owners[kind] = picture.below(0)[leaf]
        self.do(picture, changes.read_label_as, self.label_of(kind), now.tree.names[leaf])

    def label_of(self, kind):
        source = self.space.inputs.source
        return source.y[source.X["kind"] == kind + 0.5].iloc[0]

    def check(self):
        now, order = self.space.inputs, self.picture.below(0)
        assert now.tree == self.picture.tree()
        found = {kind: now.matching.matched.get(self.label_of(kind)) for kind in self.picture.owners}
        assert found == {
            kind: order.index(node) if node in order else None for kind, node in self.picture.owners.items()
        }
        return sum(node is None for node in found.values())


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["levels", "paths", "codes"])
def test_after_any_edits_a_row_is_where_the_user_left_it(tmp_path, spelling):
    waiting = Counter()
    for seed in range(8):
        session = Session(tmp_path / str(seed), seed, spelling)
        moves = {session.edit: 12, session.choose: 1, session.upload: 2, session.undo: 2, session.restart: 1}
        for move in session.rng.choices(list(moves), list(moves.values()), k=35):
            move()
            waiting[bool(session.check())] += 1
    assert min(waiting[True], waiting[False]) > 20
