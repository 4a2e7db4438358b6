"""The Bayesian logit models, MNL, treeMNL and corMNL: their equations, priors, bases and methods of inference."""
