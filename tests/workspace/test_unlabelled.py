"""A table with no labels, in a workspace."""

import pytest

from hierviz import InputError
from hierviz.data.tables.unlabelled import UNTESTED
from hierviz.jobs.runs.findings import cautions, findings
from hierviz.results.exports.report import run_report
from hierviz.workspace import changes
from hierviz.workspace.column_changes import do_without_labels, take_as
from tests.helpers import apply
from tests.models.test_titles import TRADES, rows, titled

X, Y = rows(120, list(TRADES), 0)


def uploaded(space, frame):
    return apply(space, changes.upload, "rows.csv", frame.to_csv(index=False).encode())


@pytest.mark.parametrize("frame", [X, X.assign(label=""), X.reset_index(names="id")])
def test_its_text_is_classified_from_the_titles_also_after_a_restart(restart, frame):
    uploaded(space := restart(), frame)
    apply(space, changes.use_tree_file, titled(TRADES), "codes.csv", "digest")
    now = (space := restart()).inputs
    with pytest.raises(InputError, match="has no labels"):
        _ = now.data
    space.runner.wait(run := space.start_from_titles(now))
    assert run.model.score(X, Y) == 1 and run.snapshot.held_out is None
    assert findings(run) == cautions(run) == [UNTESTED] and now.changed_since(run) == []
    assert "too few labels for folds" in run_report(run)


def test_the_user_can_say_that_there_are_no_labels_or_that_there_are(restart):
    space = restart()
    assert not uploaded(space, X.assign(region=["north", "south"] * 60)).has_no_labels
    assert list(apply(space, do_without_labels, True).unlabelled_texts) == ["job"]
    assert set(apply(space, do_without_labels, False).source.y) == {"north", "south"}
    uploaded(space, X.assign(code=Y)[["code", "job"]])
    assert list(apply(space, take_as, ["code"], "label").source.y) == list(Y)
