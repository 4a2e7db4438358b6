"""The benchmarks, and the public data that they and some tests use, which is not part of the project.

`HIERVIZ_TEST_DATA` names a folder with `trees/` and `classifications/` (each of hierarchy files and an `expected.tsv`),
and `data/`. There each tabular set is a folder of `data.csv`, with a `label` column, and `tree.nwk`.

- `glass`: B. German, V. Spiehler (UCI).
- `anuran`: J. Colonna, E. Nakamura, M. Cristo, M. Gordo (UCI).
- `imclef07a`, `imclef07d`: I. Dimitrovski, D. Kocev, S. Loskovska, S. Džeroski; ImageCLEF 2007, IRMA.
- `iras_lrs`: The IRAS project, J. Stutz (UCI).
- `mice_protein`: C. Higuera, K. Gardiner, K. Cios (UCI); its tree is model-made.
- `cichlids`: F. Ronco and others; it also has `taxonomy.csv`.
- `clinc150`: S. Larson and others, Clinc (CC BY 3.0); it also has the columns `text`, `domain` and `split`.
- `hwu64`: X. Liu and others (CC BY 4.0); it has `text` and `split`, and its tree is `tree.csv`.
- `isco08`: International Labour Organization; its labels are codes, and its tree is `codes.csv`.
- `naics2012`: US Census Bureau; likewise.
- `mnist`, `20newsgroups`: Y. LeCun, C. Cortes, C. Burges; K. Lang, J. Rennie. The trees are stand-ins, and
  `common.py` reads these two.
"""
