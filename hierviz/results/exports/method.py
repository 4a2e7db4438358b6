"""A paragraph of method for a run, ready to paste into a paper."""

from importlib.metadata import PackageNotFoundError, version

from hierviz.base.errors import count, listing
from hierviz.jobs.runs.follow_ups import RIVALS
from hierviz.jobs.runs.run import Run
from hierviz.jobs.storage.codec import encode_settings
from hierviz.models.blend.fitted import FittedBlend
from hierviz.models.catalogue import entry_of
from hierviz.models.fitted import AnyFitted
from hierviz.models.lda.fitted import FittedLDA
from hierviz.models.logit.basis import Curved
from hierviz.models.logit.posterior import Posterior

_SAMPLERS = {
    "auto": "self-tuning Hamiltonian Monte Carlo",
    "slice": "slice sampling with Gibbs updates",
    "hmc": "Hamiltonian Monte Carlo with a fixed step",
}
_RIVALS = {
    "tuned": "logistic regression (with its penalty chosen by validation)",
    "forest": "random forest",
    "boosting": "gradient boosting (with its number of rounds chosen by validation)",
    "shrunk-lda": "linear discriminant analysis (with Ledoit and Wolf's shrinkage)",
}


def method_paragraphs(run: Run) -> list[str]:
    """Return the method, and then its reference."""
    model, entry, known = run.fitted, entry_of(run.estimator), run.provenance
    tree = model.hierarchy
    cited = f" ({entry.paper.short})" if entry.paper else ""
    groups = f" in a tree of {count(tree.height, 'level')}" if run.estimator.uses_tree and tree.height > 1 else ""
    sentences = [
        f"We fitted {entry.title}{cited} to {count(known['train_rows'], 'training row')} of "
        f"{count(len(tree.leaves), 'class', 'classes')}{groups}, using {_program()} with seed "
        f"{model.plan.seed}.",
        f"It consists of {entry.summary[0].lower()}{entry.summary[1:]}",
        *_of_groups(model),
        "The tree was itself learnt or adjusted on training rows." if known.get("learnt_tree") else "",
        f"It followed the check's advice: {'; '.join(known['advice'])}." if known.get("advice") else "",
        f"It differs from an earlier fit in this: {known['what_if']}." if known.get("what_if") else "",
        _of_reviews(run),
        *model.encoder.describe(),
        "All of this was learnt from the training rows alone.",
    ]
    if isinstance(model, Posterior):
        sentences += _of_posterior(model)
    elif isinstance(model, FittedLDA):
        sentences += _of_lda(model)
    elif isinstance(model, FittedBlend):
        sentences += _of_blend(model)
    else:
        sentences.append(f"Its settings were {_spelt(model.settings_without_trees)}.")
    if run.snapshot and run.snapshot.held_out:
        scored, how = count(len(run.snapshot.held_out), "row"), known.get("split", "from training")
        whole = "" if run.snapshot.units is None else ", with each group or set of copies kept whole"
        sentences.append(
            f"We scored it on {scored}, held out {how}. The 95% intervals come from a Bayesian bootstrap of those "
            f"rows{whole}, and leave out the variation between training sets."
        )
    if rivals := ", ".join(_RIVALS[kind] for kind in RIVALS if kind in run.rivals):
        sentences.append(f"As baselines on the same rows we fitted scikit-learn's {rivals}.")
    return [" ".join(filter(None, sentences)), *([entry.paper.reference] if entry.paper else [])]


def _of_reviews(run: Run) -> str:
    if not (n := run.provenance.get("reviewed_rows")):
        return ""
    return f"The labels of {count(n, 'training row')} were given or changed on review of a model's suggestions."


def _of_groups(model: AnyFitted) -> list[str]:
    sentences, (_, *names) = [model.plan.estimator.unused_links], model.structure.tree_names
    if model.plan.estimator.sums_groups and model.hierarchy.links:
        sentences.append(
            "Some nodes had several parents, and a class summed the weights of each of its ancestors once."
        )
    if names:
        sentences.append(
            f"The groups of {count(len(names), 'further tree')}, {listing(names, 10)}, added weights of their own."
        )
    return sentences


def _of_posterior(model: Posterior) -> list[str]:
    basis, found, sentences = model.plan.basis, model.diagnostics, []
    if isinstance(basis, Curved):
        is_made_up = basis.has_made_up_landmarks
        kind = "landmarks drawn among the training rows" if is_made_up else "training rows as landmarks"
        sentences.append(
            f"Boundaries were curved by a Nyström map of a Matérn 3/2 kernel, with length {basis.length:.3g} and "
            f"{len(basis.whitening):,} {kind}."
        )
    elif basis is not None or not model.has_weight_draws:
        sentences.append("The features were projected on the span of the training rows.")
    if model.plan.estimator.boundaries == "auto":
        sentences.append("Cross-validation on the training rows chose between straight and curved boundaries.")
    prior = encode_settings({"prior": model.model.prior})["prior"]
    kind, is_default = prior.pop("type"), model.model.prior == model.plan.estimator.default_prior
    words = f"default log-normal prior ({kind})" if is_default else f"{kind} with {_spelt(prior)}"
    is_held = model.model.prior.holds_scales
    sentences.append("The scales were held at given values." if is_held else f"The scales had hierviz's {words}.")
    if model.plan.centre is not None or model.plan.method.gain_from_titles(model.arrays) is not None:
        sentences.append("Each branch's prior was centred on its node's title, encoded as the rows' text was.")
    if model.is_mode and not model.was_tempered_on_folds:
        return [*sentences, "The weights were taken at their posterior mode. There were too few labels for folds."]
    if (factor := model.draws.inverse_temperature) and model.has_weight_draws:
        sentences.append(f"Predictions used the mean weights times {factor:g}, a factor chosen by cross-validation.")
    elif model.predicts_by_mean:
        sentences.append("Predictions used the mean weights, times one factor that was learnt from the training rows.")
    if (emphasis := model.plan.method.emphasis(model.arrays)) != 1:
        sentences.append(
            f"Their distance from the prior's centre was first multiplied by {emphasis:g}, chosen likewise."
        )
    if model.has_adaptive_temperature:
        sentences.append("Each row's logits were then divided by the square root of their largest one's lead, scaled.")
    if model.is_mode:
        scales = "The scales maximised a Laplace approximation to the evidence, and cross-validation set their level."
        return [*sentences, "The weights were taken at their posterior mode.", "" if is_held else scales]
    if model.is_approximate:
        scales = "" if is_held else ", and the scales by stochastic EM"
        return [*sentences, f"The posterior was approximated by Langevin particles{scales}."]
    chains, draws = model.draws.log_scales.tau0.shape
    sampled = f"The posterior was sampled by {_SAMPLERS[model.plan.estimator.sampler]}, in {count(chains, 'chain')}"
    checks = f" (largest R-hat {found.max_rhat:.3f}, least effective sample size {found.min_ess:,.0f})"
    doubt = "" if found.converged else " The chains were not shown to have converged."
    return [*sentences, f"{sampled} of {count(draws, 'draw')}{checks if found.max_rhat > 0 else ''}.{doubt}"]


def _of_lda(model: FittedLDA) -> list[str]:
    sentences = [
        f"The covariance within classes was shrunk toward its diagonal by {model.solution.shrinkage:.2g}, and the "
        "logits were given a heavy tail, both by cross-validation on the training rows."
    ]
    if model.plan.imputer is not None:
        sentences.append("An empty cell took its conditional mean given the rest of its row, under a factor model.")
    if model.plan.prior.lengths is not None:
        sentences.append("The classes' means followed Brownian motion along the tree's branch lengths.")
    if model.has_pagel:
        sentences.append(
            f"{model.pagel_name} ({model.solution.scales.pagel:.2f}) and a scale for each node maximised a composite "
            "likelihood over the whitened features. The interval for λ is its profile's, with a design effect."
        )
    return sentences


def _of_blend(model: FittedBlend) -> list[str]:
    weights = " and ".join(f"{weight:.2f} for {name}" for name, weight in model.weights.items())
    pooling = f"The members' log-probabilities were added with weights of {weights}, chosen by cross-validation."
    sentences = model.remarks or [pooling]
    for name, member in model.members.items():
        assert isinstance(member, Posterior | FittedLDA)
        sentences += [f"In {name}:", *(_of_posterior(member) if isinstance(member, Posterior) else _of_lda(member))]
    return sentences


def _spelt(settings: dict[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items() if value not in (None, {}))


def _program() -> str:
    """Name hierviz and its version. A checkout that runs without being installed has none on record."""
    try:
        return f"hierviz {version('hierviz')}"
    except PackageNotFoundError:
        return "hierviz"
