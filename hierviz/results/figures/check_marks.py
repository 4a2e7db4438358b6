"""The check, as marks on the tree editor."""

from typing import Any

import numpy as np

from hierviz.analysis.checking.check import Check
from hierviz.analysis.checking.findings import advice, signed
from hierviz.analysis.checking.groups import Standing
from hierviz.base.errors import shorten

MOST_SHADED = 40
_SIGNS = {Standing.SUPPORTED: "✓", Standing.CONTRADICTED: "✕", Standing.UNDECIDED: "?"}


def check_marks(check: Check) -> dict[str, Any]:
    """Return a badge for some nodes, and each node's evidence for moving to each group."""
    tree, badges = check.tree, {}
    for node, (evidence, standing, reason) in check.supports.items():
        if standing != Standing.UNTESTED:
            text, title = f"{_SIGNS[standing]} {signed(evidence)}", str(reason or standing)
            badges[node] = {"kind": str(standing), "text": text, "title": title}
    moves = [move for move in check.moves if move.kind == "move" and move.nodes[0] < len(tree)]
    for move in moves:
        target, title = check.names[move.to], f"seems misplaced: {advice(check, move)}"
        to = shorten(tree.titles.get(target, target), 24 if tree.titles else 16) if move.to else "top"
        badges[move.nodes[0]] = {"kind": "misplaced", "text": f"→ {to}", "title": title}
    fits = []
    for gains in check.gains:
        best = [column for column in np.argsort(-gains)[:MOST_SHADED] if np.isfinite(gains[column])]
        fits.append([[tree.inner_nodes[column], round(gains[column], 1)] for column in best] if len(best) > 1 else [])
    return {"badges": {str(node): badge for node, badge in badges.items()}, "fits": fits}
