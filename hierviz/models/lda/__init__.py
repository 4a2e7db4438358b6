"""corLDA and its flat form: linear discriminant analysis, with the tree as a prior on the classes' means."""
