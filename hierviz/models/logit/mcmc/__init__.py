"""The exact samplers of the logit models: self-tuning HMC, the paper's two, and their diagnostics."""
