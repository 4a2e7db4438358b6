"""A check of the tree as the tables and the chart of a report."""

from hierviz.analysis.checking.findings import Findings, Rows, signed
from hierviz.jobs.comparisons.report import Chart, ScoreTable

NO_ADVICE = "No change has strong evidence."
FEW_UNDECIDED = 8


def tables(found: Findings) -> list[ScoreTable]:
    """Return those of a check's tables that have rows."""
    advice = [
        {"advice": move["advice"], "evidence": f"{move['evidence']:.1f}{move['caveats']}"} for move in found.moves
    ]
    return [table for table in (support(found), ScoreTable("Advised changes", advice)) if table and table.rows]


def support(found: Findings) -> ScoreTable | None:
    """List the findings first. The undecided groups follow only if they are few."""
    groups = found.decided_groups + ([] if folded(found) else found.undecided_groups)
    return _group_table("Support for each group", found, groups)


def folded(found: Findings) -> ScoreTable | None:
    """List the undecided groups that `support` leaves out."""
    undecided = found.undecided_groups
    return _group_table("Undecided groups", found, undecided if len(undecided) > FEW_UNDECIDED else [])


def _group_table(title: str, found: Findings, groups: Rows) -> ScoreTable | None:
    tree = found.tree
    rows = [
        {"group": tree.caption(row["group"], 200), "evidence": signed(row["evidence"]), "standing": row["finding"]}
        for row in groups
    ]
    return ScoreTable(title, rows) if rows else None


def chart(found: Findings) -> Chart:
    how = "Blue pairs are favoured by the same features, and orange pairs by opposite ones. A real group is a blue box."
    return Chart("likeness", "How alike the classes are", how, found.likeness)
