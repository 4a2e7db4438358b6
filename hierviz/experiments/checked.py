"""A check of the tree as the tables and the chart of a report."""

from hierviz.checking.findings import Findings
from hierviz.checking.groups import Standing
from hierviz.experiments.report import Chart, ScoreTable

NO_ADVICE = "No change has strong evidence."


def tables(found: Findings) -> list[ScoreTable]:
    """Those that have rows."""
    groups = [
        group | {"standing": found.standings[group["standing"]].removeprefix("with ")}
        for group in found.groups
        if group["standing"] != Standing.UNTESTED
    ]
    advice = [{"advice": move["advice"], "evidence": move["evidence"]} for move in found.moves]
    both = [ScoreTable("Support for each group", groups), ScoreTable("Advised changes", advice)]
    return [table for table in both if table.rows]


def chart(found: Findings) -> Chart:
    how = "Blue pairs are favoured by the same features, and orange pairs by opposite ones. A real group is a blue box."
    return Chart("likeness", "How alike the classes are", how, found.likeness)
