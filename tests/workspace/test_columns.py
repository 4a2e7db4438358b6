"""The table of columns: what each is taken for, and what a fit then receives."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hierviz import InputError
from hierviz.workspace import changes
from hierviz.workspace.column_changes import place_level, take_as
from hierviz.workspace.columns import USES
from tests.helpers import apply

ROWS = np.arange(48)
TABLE = pd.DataFrame(
    {
        "row_id": ROWS * 7,
        "genus": [f"g{row % 4}" for row in ROWS],
        "family": [f"f{row % 2}" for row in ROWS],
        "seen": [f"2023-01-{1 + row % 23}" for row in ROWS],
        "note": [f"it was seen by the pond on day {row}" for row in ROWS],
        "mass": [f"{row % 13}.5 g" for row in ROWS],
        "fold": ROWS % 3,
        "species": [f"s{row % 8}" for row in ROWS],
    }
)
FOUND = dict(zip(TABLE, ["unused", "category", "category", "date", "text", "number", "number", "label"], strict=True))


@pytest.fixture
def space(restart):
    space = restart()
    apply(space, changes.upload, "t.csv", TABLE.to_csv(index=False).encode())
    return space


def test_each_column_is_shown_as_the_fit_receives_it(space, restart):
    assert space.inputs.columns.uses == FOUND
    for name, use in (("row_id", "number"), ("note", "unused"), ("genus", "text"), ("mass", "category")):
        apply(space, take_as, [name], use)
    apply(space, take_as, ["fold"], "split")
    apply(space, changes.choose_columns, test_value="2")
    data = restart().inputs.data
    assert list(data.X.select_dtypes("number")) == ["row_id", "seen"] and data.text_columns == ["genus"]
    assert list(data.X.select_dtypes("category")) == ["family", "mass"] and list(data.is_test) == list(ROWS % 3 == 2)


def test_levels_take_their_order_from_their_content_until_it_is_corrected(space):
    apply(space, take_as, ["genus"], "level")
    now = apply(space, take_as, ["family"], "level")
    assert now.columns.roles.levels == ["family", "genus", "species"] and now.tree.height == 3
    assert apply(space, place_level, "genus", 0).columns.roles.levels == ["genus", "family", "species"]
    assert apply(space, take_as, ["genus", "family"], "unused").columns.roles.label == "species"


def test_crossed_groupings_and_paths_give_their_trees(space):
    table = TABLE.assign(half=[f"h{row % 8 // 4}" for row in ROWS], lineage=TABLE["family"] + " > " + TABLE["species"])
    apply(space, changes.upload, "more.csv", table.to_csv(index=False).encode())
    now = apply(space, take_as, ["genus", "half"], "crossed")
    assert (len(now.data.also), set(now.data.y)) == (1, set(TABLE["species"]))
    now = apply(space, take_as, ["lineage"], "path")
    assert (now.data.also, now.tree.height, now.columns.uses["genus"]) == ((), 2, "category")


def test_only_one_column_is_the_label(space):
    uses = apply(space, take_as, ["genus"], "label").columns.uses
    assert (uses["genus"], uses["species"]) == ("label", "category")
    with pytest.raises(InputError, match="Only one column"):
        apply(space, take_as, ["genus", "family"], "group")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(list(TABLE)[:-2]), st.sampled_from(USES)), max_size=6))
def test_a_column_is_taken_for_what_was_last_chosen(space, choices):
    n_steps = len(space.history.past)
    for name, use in choices:
        assert apply(space, take_as, [name], use).columns.uses[name] == use
    while len(space.history.past) > n_steps:
        space.undo(space.history.revision)
    assert space.inputs.columns.uses == FOUND
