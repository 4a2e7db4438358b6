"""Short lessons. `benchmarks/lessons.py` checks each claim over many seeds."""

from dataclasses import dataclass, replace

from hierviz.hierarchy.reading import parse_hierarchy
from hierviz.playground.scenario import Scenario


@dataclass(frozen=True)
class Lesson:
    question: str
    text: str
    """Markdown."""
    equation: str
    """LaTeX."""
    exercise: str
    scenario: Scenario


_THREE_GROUPS = parse_hierarchy(
    "((linnet,twite,siskin,redpoll)finches,(puffin,gannet,tern,skua)seabirds,(hobby,merlin,kestrel,saker)falcons)birds;"
).hierarchy
_MIXED_UP = parse_hierarchy(
    "((linnet,twite,puffin,hobby)'group A',(siskin,gannet,tern,merlin)'group B',"
    "(redpoll,skua,kestrel,saker)'group C')birds;"
).hierarchy
_FAMILIES = Scenario(tree=_THREE_GROUPS, true_tree=_THREE_GROUPS, world="alike")

LESSONS = {
    "three-ways": Lesson(
        "What are the three ways to use a tree?",
        "**MNL** ignores it. **treeMNL** makes one choice at each group, and multiplies the probabilities down the "
        "path. **corMNL** keeps one softmax, but builds each class's coefficients from the branches above it, so "
        "relatives start out alike. Where the tree is real, both tree models beat MNL on most draws, and differ "
        "little from each other.",
        r"\beta_{\text{class}} = \sum_{b \,\in\, \text{path}} \phi_b, \qquad \phi_b \sim N(0, "
        r"\tau_{\text{parent}(b)}^2)",
        "Under Data, let MNL generate the rows. The tree's advantage goes.",
        replace(_FAMILIES, rows=80, models=("mnl", "treemnl", "cormnl")),
    ),
    "little-data": Lesson(
        "How does a tree help when data are few?",
        "With 40 rows for 12 classes, MNL must place each class from three or four points. corMNL places each group "
        "from all of its points, and moves a class away from its group only as far as that class's own rows insist. "
        "The gain shrinks as rows are added, because then each class can speak for itself.",
        r"\hat\beta_{\text{class}} \approx w\,\hat\beta_{\text{own rows}} + (1 - w)\,\beta_{\text{group}}, \qquad w = "
        r"\frac{\tau^2}{\tau^2 + \text{noise}^2}",
        "Slide the training rows up to 1,000, and watch the two scores meet.",
        replace(_FAMILIES, rows=40, models=("mnl", "cormnl")),
    ),
    "no-examples": Lesson(
        "Can a model place a class that it has never seen?",
        "No linnet is in the training rows. MNL knows only that linnets are rare. corMNL also knows that a linnet is a "
        "finch, and puts what little probability it has for linnets where the finches are. That usually scores better "
        "on held-out linnets, but neither model will predict one: the tree says where a class is, not how common.",
        r"\beta_{\text{linnet}} = \phi_{\text{finches}} + \phi_{\text{linnet}}, \qquad \phi_{\text{linnet}} \approx 0 "
        r"\text{ without rows}",
        "Drag linnet to the falcons, and watch the score on it fall.",
        replace(_FAMILIES, rows=100, absent="linnet", models=("mnl", "cormnl")),
    ),
    "wrong-tree": Lesson(
        "What does a wrong tree do?",
        "These groups mix finches, seabirds and falcons, so knowing a bird's group says little. The root's τ "
        "shrinks, the groups' τ grow, and corMNL turns itself into nearly MNL. A wrong tree costs little. It only "
        "forgoes the gain.",
        r"\tau_{\text{root}} \to 0 \quad\Longrightarrow\quad \beta_{\text{class}} \to \phi_{\text{class}} \sim N(0, "
        r"\tau_{\text{group}}^2)",
        "Drag each bird back to its own kind. The root's τ rises, and the groups' fall.",
        replace(_FAMILIES, tree=_MIXED_UP, models=("cormnl", "mnl")),
    ),
    "traces": Lesson(
        "How do I read a trace?",
        "Each colour is one chain's walk through the values of τ. Chains that have converged overlap in a level, "
        "furry band. This is the paper's slice sampler, which moves one weight at a time: its chains wander in slow "
        "waves, so the same number of draws holds far less information. R-hat compares the chains, and the effective "
        "sample size counts the waves.",
        r"\hat R = \sqrt{\frac{\text{variance over all chains}}{\text{variance within a chain}}}, \qquad \text{ESS} = "
        r"\frac{\text{draws}}{1 + 2\sum_t \rho_t}",
        "Under Data, switch to the self-tuning sampler, and compare the effective draws.",
        Scenario(sampler="slice", features=6, rows=100),
    ),
    "orthogonal": Lesson(
        "Why should an RBM's branches be orthogonal?",
        "A class's label weights are a sum of branch vectors, and gradient steps push a group and its children the "
        "same way, so they overlap heavily. The penalty drives their cosine to nearly zero: each branch then holds "
        "only what is new at its level, and can be read on its own. It makes the model easier to read. Here it does "
        "not make it more accurate.",
        r"\text{loss} = -\log p(x, y) + C \sum_{b} \sum_{a \text{ above } b} \lvert A_a \cdot A_b \rvert",
        "Under Data, set the orthogonality to 0, and watch the cosines on the tree.",
        replace(_FAMILIES, rows=400, features=4, models=("hierarchical-rbm",)),
    ),
}
