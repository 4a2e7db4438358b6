"""From a tree's gains over the flat model and over shuffled trees, to a verdict and its words."""

from itertools import product

from hierviz.analysis.checking.findings import THE_TREE, opening
from hierviz.jobs.comparisons.gains import TIE, is_negligible, lesser, more_probability, per_cent
from hierviz.jobs.comparisons.intervals import Difference

_BOTH = "the better of the flat model and shuffled trees"


def decide(over_flat: Difference, over_shuffled: Difference, margin: float) -> str:
    """Return the verdict on a tree, which is credited only with what it gains over both the flat and the shuffled."""
    own = lesser(over_flat, over_shuffled)
    if is_negligible(over_flat, margin):
        return "negligible"
    if over_flat.high < 0:
        return "hurts"
    if is_negligible(own, margin):
        return "negligible"
    return "helps" if own.low > 0 else "unclear"


def explain(over_flat: Difference, over_shuffled: Difference, margin: float, tree: str = THE_TREE) -> str:
    """Say what the tree does for prediction. `tree` is what to call it in the middle of a sentence."""
    subject = opening(tree)
    gain = f"gives the right class {more_probability(over_flat, 'the flat model')}"
    own_gain = f"gives the right class {more_probability(lesser(over_flat, over_shuffled), _BOTH)}"
    match decide(over_flat, over_shuffled, margin):
        case "helps":
            return f"{subject} helps: it {own_gain}."
        case "negligible":
            reason = gain if is_negligible(over_flat, margin) else own_gain
            return f"{subject} makes a negligible difference, within ±{per_cent(margin)}: it {reason}."
        case "hurts" if over_shuffled.high < 0 and not is_negligible(over_shuffled, margin):
            return f"{subject} hurts: it {gain}. The tree itself is to blame, as shuffled trees do better."
        case "hurts":
            cause = "Shuffled trees do not do clearly better, so the prior's form is the likelier cause"
            return f"{subject} hurts: it {gain}. {cause}."
    return _unclear(over_flat, over_shuffled, margin, tree)


def _unclear(over_flat: Difference, over_shuffled: Difference, margin: float, tree: str) -> str:
    own = lesser(over_flat, over_shuffled)
    unproven = "No gain is proven." if tree == THE_TREE else f"No gain is proven for {tree}."
    if over_flat.obstacle:
        return f"{unproven} On these rows it gives the right class {more_probability(own, _BOTH)}, which may be luck."
    prospects = product(over_flat.prospects(), over_shuffled.prospects())
    may_settle = any(decide(*gains, margin) != "unclear" for gains in prospects)
    remedy = "More splits could say more." if may_settle else "Only more data could say more."
    if over_flat.low > 0:
        cause = "but shuffled trees may do as well, so the prior's form may be the cause"
        return f"{unproven} It beats the flat model, {cause}. {remedy}"
    guess = f"{per_cent(own.mean)} {'less' if own.mean < 0 else 'more'} probability for the right class"
    if abs(own.mean) < TIE:
        guess = "no change in the right class's probability"
    most = f"a gain above {per_cent(own.high)}" if own.high > 0 else "any gain"
    limits = f"{most} and a loss above {per_cent(own.low)}"
    return f"{unproven} Against {_BOTH}, the best guess is {guess}, and the data rule out {limits}. {remedy}"
