"""The statistics: one package for each family of models, what they share, and the catalogue that names them."""
