"""The quick fit of the logit models: stochastic EM, with Langevin dynamics that a Gaussian preconditions."""
