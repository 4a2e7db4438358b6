"""corMNL with Gamma priors in nutpie and NumPyro. Each function compiles, and returns a sampler to be timed.

A sampler takes a seed, and returns draws of log τ shaped (chains, draws, nodes) and the share that diverged.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Problem:
    X: np.ndarray
    y: np.ndarray
    paths: np.ndarray
    """(classes, branches): 1 where a branch lies on a class's path."""
    group: np.ndarray
    intercept: tuple
    tau: np.ndarray
    """Shape and scale, one row a node."""
    ard: tuple | None
    chains: int
    warmup: int
    draws: int


def nutpie_sampler(problem: Problem, centred: bool):
    import nutpie
    import pymc as pm
    import pytensor.tensor as pt

    (n_classes, n_branches), n_features = problem.paths.shape, problem.X.shape[1]

    def normal(name, scale, shape):
        return pm.Normal(name, 0, scale, shape=shape) if centred else scale * pm.Normal(name, 0, 1, shape=shape)

    with pm.Model() as model:
        tau0 = pm.Gamma("precision0", problem.intercept[0], 1 / problem.intercept[1]) ** -0.5
        tau = pm.Gamma("precision", problem.tau[:, 0], 1 / problem.tau[:, 1]) ** -0.5
        sigma = (
            pm.Gamma("relevance", problem.ard[0], 1 / problem.ard[1], shape=n_features) ** -0.5
            if problem.ard
            else np.ones(n_features)
        )
        weights = normal("weights", tau[problem.group][:, None] * sigma[None, :], (n_branches, n_features))
        logits = normal("intercepts", tau0, n_classes) + pt.dot(problem.X, pt.dot(problem.paths, weights).T)
        pm.Potential("likelihood", (pt.special.log_softmax(logits, axis=1) * np.eye(n_classes)[problem.y]).sum())
    compiled = nutpie.compile_pymc_model(model)

    def sample(seed):
        lengths = {"draws": problem.draws, "tune": problem.warmup, "chains": problem.chains}
        trace = nutpie.sample(compiled, **lengths, cores=1, seed=seed, progress_bar=False, save_warmup=False)
        return -0.5 * np.log(trace.posterior["precision"].values), float(trace.sample_stats["diverging"].mean())

    return sample


def numpyro_sampler(problem: Problem, centred: bool):
    import jax
    import jax.numpy as jnp
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer import MCMC, NUTS

    (n_classes, n_branches), n_features = problem.paths.shape, problem.X.shape[1]
    X, paths, labels = (
        jnp.asarray(a, dtype=jnp.float32) for a in (problem.X, problem.paths, np.eye(n_classes)[problem.y])
    )

    def normal(name, scale, shape):
        if centred:
            return numpyro.sample(name, dist.Normal(0, scale).expand(shape))
        return scale * numpyro.sample(name, dist.Normal(0, 1).expand(shape))

    def scale(name, shape, gamma_scale, size=()):
        return numpyro.sample(name, dist.Gamma(shape, 1 / gamma_scale).expand(size)) ** -0.5

    def model():
        tau = scale("precision", *problem.tau.T, (len(problem.tau),))
        sigma = scale("relevance", *problem.ard, (n_features,)) if problem.ard else jnp.ones(n_features)
        weights = normal("weights", tau[problem.group][:, None] * sigma, (n_branches, n_features))
        logits = normal("intercepts", scale("precision0", *problem.intercept), (n_classes,)) + X @ (paths @ weights).T
        numpyro.factor("likelihood", (jax.nn.log_softmax(logits) * labels).sum())

    def chain(key):
        mcmc = MCMC(NUTS(model), num_warmup=problem.warmup, num_samples=problem.draws, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()["precision"], mcmc.get_extra_fields()["diverging"]

    compiled = jax.jit(chain).lower(jax.random.PRNGKey(0)).compile()

    def sample(seed):
        precisions, diverged = zip(
            *map(compiled, jax.random.split(jax.random.PRNGKey(seed), problem.chains)), strict=True
        )
        return -0.5 * np.log(np.array(precisions)), float(np.mean(diverged))

    return sample
