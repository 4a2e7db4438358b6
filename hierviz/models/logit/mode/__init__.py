"""The quick fit for many classes or many features: the posterior's mode, in time that is linear in the classes."""
