"""A check of the tree as the tables and the chart of a report."""

from hierviz.analysis.checking.findings import Findings, signed
from hierviz.analysis.checking.groups import Standing
from hierviz.jobs.comparisons.report import Chart, ScoreTable

NO_ADVICE = "No change has strong evidence."


def tables(found: Findings) -> list[ScoreTable]:
    """Return those of a check's tables that have rows."""
    advice = [
        {"advice": move["advice"], "evidence": f"{move['evidence']:.1f}{move['caveats']}"} for move in found.moves
    ]
    return [table for table in (support(found), ScoreTable("Advised changes", advice)) if table and table.rows]


def support(found: Findings) -> ScoreTable | None:
    tree = found.tree
    rows = [
        {
            "group": tree.caption(row["group"], 200),
            "evidence": signed(row["evidence"]),
            "standing": found.words_for(row["standing"]),
        }
        for row in found.groups
        if row["standing"] != Standing.UNTESTED
    ]
    return ScoreTable("Support for each group", rows) if rows else None


def chart(found: Findings) -> Chart:
    how = "Blue pairs are favoured by the same features, and orange pairs by opposite ones. A real group is a blue box."
    return Chart("likeness", "How alike the classes are", how, found.likeness)
