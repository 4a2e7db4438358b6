"""The classification RBMs, flat, hierarchical and top-down: their kernels, training and sampling."""
