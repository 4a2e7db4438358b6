"""After any sequence of changes, undos and restarts, a fit gets what was chosen.

`Chosen` follows the choices in plain values, and works the fit's input out of the frames that the files were written
from. It shares no code with the workspace but the splitter and the clustering, and caches nothing. Edits that rename,
move or drop classes have their own such test, in `test_identities`.
"""

import inspect
import random
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from hierviz import CorMNL, GammaPrior, InputError, LevelPrior, SharedPrior, simulate
from hierviz.analysis.checking.search import suggest_from_rows
from hierviz.base.history import MOST_STEPS
from hierviz.data.tables.dataset import Dataset, as_labels
from hierviz.data.tables.examples import EXAMPLES
from hierviz.data.tables.marks import as_marked_text
from hierviz.data.tables.splits import hold_out
from hierviz.data.trees.edits import same_groups, shuffled, with_classes
from hierviz.data.trees.samples import sample_tree
from hierviz.data.trees.tree import Hierarchy
from hierviz.workspace import changes
from hierviz.workspace.column_changes import take_as
from hierviz.workspace.server import Server
from hierviz.workspace.setup import CompareSettings, SimulationSettings
from tests.helpers import FIGURE_2, apply, tree_of

SIX = tree_of("((cod,eel,pike)fish,(crow,gull,owl)birds)root;")
PENGUINS = EXAMPLES["penguins"].load()
SIMULATED = simulate(CorMNL(SIX), 60, 2, 0, n_test=20)


def table(seed):
    """Every one has the same count of each label."""
    rng, rows = np.random.default_rng(seed), np.arange(48)
    return pd.DataFrame(
        {
            "label": np.array(SIX.leaves)[rows % 6],
            "family": np.where(rows % 6 < 3, "fish", "birds"),
            "site": [f"s{n}" for n in rng.integers(6, size=48)],
            "set": np.where(rng.random(48) < 0.3, "test", "train"),
            "row_id": rng.permutation(48).astype(float),
            **{name: rng.normal(size=48).round(3) for name in ("x", "y", "z")},
        }
    )


TABLES = {"a.csv": table(1), "b.csv": table(2)}


@dataclass
class Chosen:
    ready: str | None = "penguins"
    upload: str | None = None
    header_row: int | None = None
    by_levels: bool = False
    group: str | None = None
    split: str | None = None
    left_out: frozenset = frozenset({"row_id"})
    text: tuple = ()
    labels_for: frozenset = frozenset()
    classes: dict = field(default_factory=dict)
    sets_aside: bool = False
    tree: Hierarchy | str | None = "data"
    """Or "suggested", or None when it is empty."""
    kept: dict = field(default_factory=dict)
    has_opened_sexes: bool = False
    """Then the species are the further tree."""
    share: float = 0.25
    seed: int = 0
    model: str = "cormnl"
    values: dict = field(default_factory=dict)
    paper_preset: bool = False
    own_prior: bool = False
    pairs: dict = field(default_factory=dict)
    compare: dict = field(default_factory=dict)
    simulation: dict = field(default_factory=dict)

    def source(self):
        if self.ready:
            return {"penguins": PENGUINS, "simulation": SIMULATED}[self.ready]
        if self.header_row == 999:
            return None
        frame = TABLES[self.upload]
        taken = {"label", "family" if self.by_levels else None, self.group, self.split, *self.left_out}
        X = frame[[name for name in frame if name not in taken]]
        groups = self.group and frame[self.group].to_numpy(dtype=object)
        is_test = self.split and (frame[self.split] == "test").to_numpy()
        return Dataset(X, as_labels(frame["label"]), SIX, groups, is_test)

    def decisions(self):
        is_for_these = self.labels_for == frozenset(self.source().y)
        return (self.classes, self.sets_aside) if is_for_these else ({}, False)

    def rows(self, tree):
        """The rows under the classes of this tree, or None if a label fits none."""
        source, (classes, sets_aside) = self.source(), self.decisions()
        named = {label: label for label in source.y if label in tree.leaves}
        named |= {label: name for label, name in classes.items() if name is None or name in tree.leaves}
        if not sets_aside and not set(source.y) <= set(named):
            return None
        y = source.y.map(named)
        kept = np.flatnonzero(y.notna())
        part = [None if values is None else values[kept] for values in (source.groups, source.is_test)]
        return Dataset(source.X.iloc[kept], as_labels(y.iloc[kept]), tree, *part) if len(kept) else None


class Session:
    """Each move makes one change to the workspace, and notes the same choice."""

    def __init__(self, folder, seed):
        self.folder, self.rng, self.used = folder, random.Random(seed), Counter()
        self.chosen, self.past, self.future = Chosen(), [], []
        self.restart()

    def restart(self):
        self.space = Server(self.folder).workspace("local")
        self.space.runs.start = lambda run: None

    def undo(self):
        self.space.undo(self.space.history.revision)
        if self.past:
            self.future.append(self.chosen)
            self.chosen = self.past.pop()

    def redo(self):
        self.space.redo(self.space.history.revision)
        if self.future:
            self.past.append(self.chosen)
            self.chosen = self.future.pop()

    def do(self, change, *args, note, **options):
        before, revision = deepcopy(self.chosen), self.space.history.revision
        apply(self.space, change, *args, **options)
        vars(self.chosen).update(note)
        if self.space.history.revision != revision:
            self.past, self.future = [*self.past, before][-MOST_STEPS:], []
        self.used[change.__name__] += 1

    def change_source(self):
        chosen, name = self.chosen, self.rng.choice(list(TABLES))
        tree = {"tree": "data"} if chosen.tree == "suggested" else {}
        match self.rng.choice(["upload"] * 4 + ["again", "example", "simulation"]):
            case "upload":
                fresh = {
                    key: getattr(Chosen(), key)
                    for key in ("header_row", "by_levels", "group", "split", "left_out", "text")
                }
                is_kept = name == chosen.upload or chosen.header_row != 999  # the tables have the same columns
                note = {"ready": None, "upload": name, **tree, **({} if is_kept else fresh)}
                if chosen.ready == "penguins" and isinstance(chosen.tree, Hierarchy) and self.belongs_to_penguins():
                    note["tree"] = "data"
                self.do(changes.upload, name, TABLES[name].to_csv(index=False).encode(), note=note)
            case "again" if chosen.upload:
                self.do(changes.use_upload, note={"ready": None, **tree})
            case "example":
                note = {"ready": "penguins", "tree": "data", "has_opened_sexes": False}
                self.do(changes.use_example, "penguins", note=note)
            case "simulation":
                self.do(changes.use_simulation, SIMULATED, note={"ready": "simulation", "tree": SIX})
                if self.space.inputs.setup.tree.origin == "data":
                    self.chosen.tree = "data"

    def belongs_to_penguins(self):
        leaves, chosen_classes = set(self.chosen.tree.leaves), set(self.chosen.decisions()[0].values())
        return not leaves.isdisjoint({*PENGUINS.y, *chosen_classes}) and leaves.isdisjoint(SIX.leaves)

    def change_reading(self):
        chosen, pick = self.chosen, self.rng.choice
        if chosen.ready:
            return None
        if chosen.header_row == 999 or self.rng.random() < 0.15:
            row = pick([None, 1, 999] if chosen.header_row != 999 else [None, 1])
            return self.do(changes.read_as, header_row=row, note={"header_row": row})
        match pick(["group", "split", "levels", "leave out", "text"]):
            case "group":
                self.do(changes.choose_columns, group=(name := pick([None, "site"])), note={"group": name})
            case "split":
                self.do(changes.choose_columns, split=(name := pick([None, "set"])), note={"split": name})
            case "levels":
                note = {"by_levels": True, "tree": "data"}
                self.do(changes.choose_columns, kind="levels", levels=("family", "label"), note=note)
            case "leave out":
                names, use = self.rng.sample(["row_id", "x", "y"], pick([1, 2])), pick(["unused", "number"])
                left_out = chosen.left_out.union(names) if use == "unused" else chosen.left_out.difference(names)
                self.do(take_as, names, use, note={"left_out": left_out})
            case "text":
                self.do(changes.choose_columns, text=(names := pick([(), ("site",)])), note={"text": names})
        return None

    def change_labels(self):
        chosen = self.chosen
        if chosen.source() is None or not isinstance(chosen.tree, Hierarchy):
            return
        (classes, sets_aside), labels = chosen.decisions(), sorted(set(chosen.source().y))
        label, name = self.rng.choice(labels), self.rng.choice([None, *chosen.tree.leaves[:2]])
        note = {"labels_for": frozenset(labels), "classes": classes, "sets_aside": sets_aside}
        others = {other: value for other, value in classes.items() if other != label}
        match self.rng.choice(["read", "read", "reset", "reset all", "aside", "add"]):
            case "read":
                self.do(changes.read_label_as, label, name, note=note | {"classes": others | {label: name}})
            case "reset":
                self.do(changes.reset_label, label, note=note | {"classes": others})
            case "reset all":
                self.do(changes.reset_labels, note=note | {"classes": {}})
            case "aside":
                self.do(changes.set_unmatched_aside, not sets_aside, note=note | {"sets_aside": not sets_aside})
            case "add" if label not in chosen.tree.leaves:
                note |= {"classes": others, "tree": with_classes(chosen.tree, [label])}
                self.do(changes.add_classes, [label], note=note)

    def change_tree(self):
        chosen, now = self.chosen, self.space.inputs
        base = PENGUINS.hierarchy if chosen.ready == "penguins" else SIX
        tree = shuffled(base, np.random.default_rng(self.rng.randrange(1_000)))
        can_derive = chosen.source() is not None and not chosen.decisions()[0]
        moves = ["edit", "edit", "clear", "paste", "file", "sample", "flat", "suggest", "restore", "advice", "advice"]
        keeps_classes = now.drawing.hierarchy is None or set(now.tree.leaves) == set(tree.leaves)
        match self.rng.choice([*moves, "what-if", "keep", "keep", "open", "drop", "switch"]):
            case "edit" | "paste" | "advice" | "what-if" if not keeps_classes:
                self.do(changes.use_tree_file, tree, "tree.nwk", "c", note={"tree": tree})
            case "advice" if can_derive and now.drawing.hierarchy and chosen.rows(now.tree):
                if not same_groups(tree, now.tree):
                    self.do(changes.follow_advice, now.tree, tree, "Move", note={"tree": tree})
            case "what-if" if can_derive and now.drawing.hierarchy and chosen.rows(now.tree):
                if not same_groups(tree, now.tree):
                    self.do(changes.note_scored_tree, tree, "Tried", note={})
                    self.do(changes.use_moved_tree, now.tree, tree, note={"tree": tree})
            case "keep" if now.drawing.hierarchy:
                self.do(changes.keep_tree, name := self.rng.choice("ab"), note={"kept": chosen.kept | {name: now.tree}})
            case "open" if chosen.kept:
                name = self.rng.choice(list(chosen.kept))
                self.do(changes.use_kept_tree, name, note={"tree": chosen.kept[name]})
            case "drop" if chosen.kept:
                name, *others = chosen.kept
                self.do(changes.drop_kept_tree, name, note={"kept": {other: chosen.kept[other] for other in others}})
            case "switch":
                self.do(changes.show_check, not now.setup.shows_check, note={})
                self.do(changes.read_text_by, "words", note={})
            case "edit" if chosen.tree != "suggested" or not same_groups(tree, now.tree):
                self.do(changes.edit_tree, tree, note={"tree": tree})
            case "clear" if now.drawing.hierarchy:
                self.do(changes.edit_tree, None, note={"tree": None})
            case "paste" if chosen.tree != "suggested":
                self.do(changes.paste_tree, tree, note={"tree": tree})
            case "file":
                self.do(changes.use_tree_file, tree, "tree.nwk", self.rng.choice("ab"), note={"tree": tree})
            case "sample":
                self.do(changes.use_sample_tree, "figure2.nwk", note={"tree": sample_tree("figure2.nwk")})
            case "flat" if can_derive:
                self.do(changes.use_flat_tree, note={"tree": "data"})
                assert self.space.inputs.tree.height == 1
            case "suggest" if can_derive:
                self.do(changes.suggest_tree, note={"tree": "suggested"})
                rows = chosen.rows(tree := self.space.inputs.tree)
                train = rows.take(hold_out(rows, chosen.share, chosen.seed).train)
                texts = [name for name in chosen.text if name in train.X and not chosen.ready]
                X = as_marked_text(train.X, texts) if texts else train.X
                assert same_groups(tree, suggest_from_rows(X, train.y, tree.leaves, chosen.seed, train.units))
            case "restore" if now.setup.last_tree:
                self.do(changes.restore_tree, note={"tree": now.setup.last_tree.hierarchy})

    def change_named_trees(self):
        chosen = self.chosen
        if chosen.ready == "penguins" and chosen.tree == "data" and not chosen.decisions()[0]:
            self.do(changes.use_data_tree, "data sex", note={"has_opened_sexes": True})
            assert self.space.inputs.tree == PENGUINS.also[0]
        else:
            self.do(changes.keep_tree_file, FIGURE_2, "c", note={"kept": chosen.kept | {"c": FIGURE_2}})

    def change_split(self):
        values = self.rng.choice([{"share": 0.4}, {"share": 0.25}, {"seed": self.rng.randrange(3)}])
        self.do(changes.hold_out, **values, note=values)

    def change_settings(self):
        chosen, n = self.chosen, self.rng.randrange(2, 9)
        is_rbm = chosen.model == "rbm"
        family = ("RBM.The paper's" if chosen.paper_preset else "RBM.Defaults") if is_rbm else "Bayesian logit."
        moves = ["model", "value", "value", "preset", "reset", "prior", "scope", "pair", "compare", "simulation"]
        match self.rng.choice(moves):
            case "model":
                model = self.rng.choice(["cormnl", "mnl", "rbm"])
                self.do(changes.choose_fit, model=model, note={"model": model})
            case "value":
                key = f"{family}.{'epochs' if is_rbm else 'chains'}"
                self.do(changes.set_fit_value, key, n, note={"values": chosen.values | {key: n}})
            case "preset" if is_rbm:
                self.do(changes.start_from, "The paper's", note={"paper_preset": True})
            case "reset":
                values = {key: value for key, value in chosen.values.items() if key.startswith("RBM") != is_rbm}
                self.do(changes.reset_fit, note={"values": values, "paper_preset": chosen.paper_preset and not is_rbm})
            case "prior":
                self.do(changes.choose_fit, prior="own", note={"own_prior": True})
            case "scope":
                self.do(changes.choose_own_prior, scope=self.rng.choice(["tree", "node"]), nodes=(), note={})
            case "pair":
                self.do(changes.set_prior_pair, "all", (n, 1.5), note={"pairs": {"all": (n, 1.5)}})
            case "compare" if n % 2:
                self.do(changes.reset_comparison, note={"compare": {}})
            case "compare":
                self.do(changes.choose_comparison, splits=n, note={"compare": {"splits": n}})
            case "simulation" if n % 2:
                self.do(changes.choose_simulation, rows=n, note={"simulation": chosen.simulation | {"rows": n}})
            case "simulation":
                note = {"simulation": chosen.simulation | {"taus": {"root": n}}}
                self.do(changes.set_simulated_tau, "root", n, note=note)

    def check(self):
        """Returns whether a fit was possible."""
        chosen, now = self.chosen, self.space.inputs
        assert now.setup.compare == CompareSettings(**chosen.compare)
        assert now.setup.simulation == SimulationSettings(**chosen.simulation)
        assert {name: kept.hierarchy for name, kept in now.setup.kept.items()} == chosen.kept
        tree = now.drawing.hierarchy if isinstance(chosen.tree, str) else chosen.tree
        wanted = chosen.source() and tree and chosen.rows(tree)
        if chosen.tree == "data" and chosen.source() and not chosen.decisions()[0]:
            assert wanted, "a tree that comes from the data matches them"
        split = wanted and hold_out(wanted, chosen.share, chosen.seed)
        if not wanted or wanted.y.iloc[split.train].nunique() < 2:
            with pytest.raises(InputError):
                self.space.start_run(now)
            return False

        run = self.space.start_run(now)
        assert list(run.data.X.columns) == list(wanted.X.columns)
        assert run.data.X.astype(object).to_numpy().tolist() == wanted.X.astype(object).to_numpy().tolist()
        assert run.data.text_columns == [name for name in chosen.text if name in wanted.X and not chosen.ready]
        assert list(run.data.y) == list(wanted.y)
        assert [list(side) for side in run.split] == [list(side) for side in split]
        assert run.estimator.hierarchy == run.data.hierarchy == tree
        if chosen.ready != "penguins" or not (chosen.decisions()[0] or chosen.has_opened_sexes):
            has_sexes = chosen.ready == "penguins" and chosen.model == "cormnl" and len(set(wanted.y)) == 6
            is_further = has_sexes and not same_groups(tree, PENGUINS.also[0])
            assert (PENGUINS.also[0] in run.estimator.also) == is_further
        self._check_settings(run.estimator)
        return True

    def _check_settings(self, model):
        chosen = self.chosen
        assert type(model).__name__ == {"cormnl": "CorMNL", "mnl": "MNL", "rbm": "ClassRBM"}[chosen.model]
        if chosen.model != "rbm":
            own = GammaPrior((2, 1), [chosen.pairs.get("all", (2, 1))])
            assert model.prior == (
                own if chosen.own_prior else {"cormnl": LevelPrior(), "mnl": SharedPrior()}[chosen.model]
            )
            assert (model.chains, model.warmup) == (chosen.values.get("Bayesian logit..chains", 4), 250)
        elif chosen.paper_preset:
            assert model.epochs == chosen.values.get("RBM.The paper's.epochs", 100)
        else:
            assert model.epochs == chosen.values.get("RBM.Defaults.epochs")


@pytest.mark.slow
def test_a_fit_gets_what_was_chosen(tmp_path):
    used, fits = Counter(), []
    for seed in range(8):
        session = Session(tmp_path / str(seed), seed)
        weighted = {
            session.change_source: 3,
            session.change_reading: 5,
            session.change_labels: 5,
            session.change_tree: 4,
            session.change_named_trees: 1,
            session.change_split: 1,
            session.change_settings: 5,
            session.undo: 3,
            session.redo: 1,
            session.restart: 1,
        }
        if seed % 2:  # the first data are the only ones that have several trees
            session.change_named_trees()
        for move in session.rng.choices(list(weighted), list(weighted.values()), k=100):
            move()
            fits.append(session.check())
        used += session.used
    every_change = {
        name
        for name, function in inspect.getmembers(changes, inspect.isfunction)
        if function.__module__ == changes.__name__ and not name.startswith("_")
    }
    assert set(used) >= every_change - {"read_labels_as", "drop_classes_without_rows", "group_by_first_word"}
    assert np.mean(fits) > 0.5
