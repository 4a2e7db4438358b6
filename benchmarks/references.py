"""Make the reference posteriors in `tests/reference/` for two trees, a diamond and a centred prior, with NumPyro.

Nothing here comes from hierviz. Each group's classes and each prior are written out, as corMNL's default should have
them. NUTS runs in float64, with 4 chains of 8,000 draws.
"""

import json
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from numpyro.diagnostics import effective_sample_size
from numpyro.infer import MCMC, NUTS

FOLDER = Path(__file__).parents[1] / "tests" / "reference"
OWN, INTERCEPT, SHARED, CEILING = (1.0, 0.5), (1.0, 0.7), 0.7, 2.0
"""Pairs are a median and the standard deviation of a logarithm."""

# For each τ: its prior, and the classes under each branch that it governs.
PROBLEMS = {
    "two_trees": {
        "tree": "((a,b)one,(c,d)two,(e,f,g)three)root;",
        "also": ["(((a,c)near,e)left,(b,d)right)side;"],
        "families": {
            "root": ((1.0, 1.0), ["ab", "cd", "efg"]),
            "one": (OWN, "ab"),
            "two": (OWN, "cd"),
            "three": (OWN, "efg"),
            "side": ((0.5**0.5, 1.0), ["ace", "bd"]),
            "side: left": ((0.5**0.5, 1.0), ["ac"]),
        },
    },
    # "both" lies under "left" and "right", which meet again in "top". "odd" holds its classes by links alone.
    "diamond": {
        "tree": "parent,child\nroot,top\nroot,f\ntop,left\ntop,right\nleft,a\nleft,both\nboth,b\nboth,c\nright,both\n"
        "right,d\nright,e\nroot,odd\nodd,a\nodd,f\n",
        "also": [],
        "families": {
            "root": ((3**-0.5, 1.0), ["abcde", "f", "af"]),
            "top": ((3**-0.5, 1.0), ["abc", "bcde"]),
            "left": ((3**-0.5, 1.0), ["a", "bc"]),
            "both": (OWN, "bc"),
            "right": (OWN, "de"),
        },
    },
    "centred": {
        "tree": "((a,b)one,(c,d,e)two)root;",
        "also": [],
        "families": {"root": ((1.0, 1.0), ["ab", "cde"]), "one": (OWN, "ab"), "two": (OWN, "cde")},
        "has_centre": True,
    },
}


def reference(problem: dict) -> dict:
    families, rng = problem["families"], np.random.default_rng(0)
    branches = [(number, members) for number, (_, own) in enumerate(families.values()) for members in own]
    classes = sorted({name for _, members in branches for name in members})
    paths = np.array([[name in members for _, members in branches] for name in classes], dtype=float)
    family = np.array([number for number, _ in branches])
    median, spread = np.array([prior for prior, _ in families.values()]).T
    X, X_new = rng.normal(size=(80, 3)).round(3), rng.normal(size=(12, 3)).round(3)
    centre = np.random.default_rng(1).normal(size=(len(branches), 3)).round(3) * problem.get("has_centre", False)
    y = rng.gumbel(X @ (paths @ rng.normal(centre, 0.7)).T).argmax(axis=1)

    def model():
        def normal(name, shape=()):
            return numpyro.sample(name, dist.Normal(0, 1).expand(shape))

        log_tau = jnp.log(median) + SHARED * normal("offset") + spread * normal("deviations", (len(families),))
        log_tau0 = jnp.log(INTERCEPT[0]) + INTERCEPT[1] * normal("deviation0")
        numpyro.factor("damping", -jnp.exp(2 * log_tau).sum() / (2 * CEILING**2))
        slopes = paths @ (centre + jnp.exp(log_tau)[family, None] * normal("units", (len(branches), 3)))
        intercepts = jnp.exp(log_tau0) * normal("intercepts", (len(classes),))
        numpyro.sample("y", dist.Categorical(logits=intercepts + X @ slopes.T), obs=y)
        numpyro.deterministic("logs", jnp.append(log_tau0, log_tau))
        numpyro.deterministic("new", jax.nn.softmax(intercepts + X_new @ slopes.T))

    lengths = {"num_warmup": 1_000, "num_samples": 8_000, "num_chains": 4, "chain_method": "vectorized"}
    mcmc = MCMC(NUTS(model, target_accept_prob=0.98), progress_bar=False, **lengths)
    mcmc.run(jax.random.PRNGKey(0))
    draws = {name: np.asarray(values) for name, values in mcmc.get_samples(group_by_chain=True).items()}
    tau0, *taus = (
        {"mean_log": round(own.mean(), 4), "sd_log": round(own.std(), 4), "ess": int(effective_sample_size(own))}
        for own in np.moveaxis(draws["logs"], -1, 0)
    )
    found = {"prior": None, "tau": dict(zip(families, taus, strict=True)), "tau0": tau0, "sigma": None}
    found |= {"proba_new": draws["new"].mean(axis=(0, 1)).round(4).tolist()}
    found |= {"divergences": int(mcmc.get_extra_fields()["diverging"].sum())}
    rows = {"X": X.tolist(), "y": [classes[k] for k in y], "X_new": X_new.tolist()}
    rows |= {"centre": centre.tolist()} if centre.any() else {}
    return {"tree": problem["tree"], "also": problem["also"], "classes": classes, **rows, "models": {"cormnl": found}}


if __name__ == "__main__":
    numpyro.enable_x64()
    for name in sys.argv[1:] or PROBLEMS:
        made = reference(PROBLEMS[name])
        (FOLDER / f"{name}.json").write_text(json.dumps(made) + "\n")
        print(name, "with", made["models"]["cormnl"]["divergences"], "divergences")
