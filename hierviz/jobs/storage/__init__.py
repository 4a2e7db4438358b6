"""Stored files: the archive format, the encoding of models and data, and an owner's folder.

Each file's JSON has a `format` and a `version`. In it, `{"$array": "arrays/3.npy"}` stands for an array, `NaN` for an
undefined number, and `{"$texts": {"bytes": …, "bounds": …}}` for a long list of texts, as UTF-8 and offsets.

A run, whose format is "hierviz run"
------------------------------------
- `id`, `name`, `created`, `status`, `progress`, `description`, `seconds`, `memory` and `error` describe the job.
- `fit.model` is a key such as `cormnl`, and `fit.integer_classes` says whether labels were integers.
- `fit.tree` has `labels` and `parents` in preorder, with −1 for the root's parent, and perhaps `ids`, `titles`,
  `descriptions` and `lengths`. Any `links` pair a node with a further parent; groups with only such members come last.
- `fit.settings` has the resolved arguments and seed, and `asked` those that were asked for. A prior has a `type` and
  its fields, and `also` lists trees.
- `fit.preprocessing` has `columns`, `categories`, `units`, `vocabularies` (`words`, `pieces`, `rarities`), and each
  encoded feature's `fill`, `offset` and `scale`. `dates` gives orders (`dmy`, `mdy`, `ymd`); a date is 1970 +
  days/365.2425. `meaning` has the sentence `model`, its `width`, and common `words` with their `word_vectors`.
- `fit.learnt` has any `basis` to which the weights apply: `axes` for a dense span, or `landmarks` and `whitening` for a
  sparse span (`length` 0) or, with `centre`, a curved basis. `is_private` is false for one from version 2.
  Beside it, `centre` is the weights' prior mean, and `uses_mode` says which quick fit applies. corLDA has
  its `imputer`, and in `exposure` why it needs its rows. A blend has each member's, under its name.
- `held_out` has each scored row's true and predicted leaf, log-probability, confidence and perhaps `rank`, as do `best`
  for the true model, `guess` for guessing, `rivals` for baselines, and `twins` for fits with and without the tree.
  `units` numbers the rows' groups and copies, or is null.
- `out_of_fold` has the training rows' `predictions` and `units` and, with the rows, `suspects`.
- `scores` and `guess_scores` have mean log-probability and error, and `flaw` the gravest warning.
- `provenance` has the data's name, sizes and reading, `cautions`, and digests under `inputs`, `made_from`, `reviews`,
  `further_trees` and, for a fit from the Playground, `origin`.
- `data` and `split` hold any rows, with the labels before review as `given`. In the app's folder a run has a
  `checkpoint`, and `data` leaves `features`, `labels` and `groups` to its `rows_file`.

The arrays of `fit.results`
---------------------------
Branches and τs omit single-child nodes and are listed by parent, in preorder, followed by the groups that links add
and then each further tree's.

Sampler
    `log_scales` is chains × iterations × (log τ₀, each log τ, each log σ), starting with `warmup` iterations.
    `log_likelihood`, `diverged` and `evaluations` are chains × iterations. `weights` is chains × draws × branches ×
    (intercept, features), at the iterations `kept`.
Quick fit
    `weights` and `log_scales` are the same without chains, and `mean_weights` is without draws. `trace` is rounds ×
    log scales, `objective` has one entry a round, and `has_settled` is a boolean.
Mode
    In place of `weights` it has `logit_curvatures`, `mean_squares` and `axes`, from which they are drawn, and
    `is_wide` and `gain_from_titles`.
Tempered on folds
    `sharpness`, `is_adaptive` and `emphasis` are single values. A `sharpness` of 0 means an average. Without its rows,
    a fit in a sparse span keeps only `mean_weights` for the encoded features, and `sharpness`.
corLDA
    `means` and `variances` are (branches, then the root) × `axes`, after `centre`, `deviations`, `vectors` and
    `stretches` whiten a row. The rest are the fields of `Solution`, in `models/lda/training.py`.
Blend
    Each member's own come under `corMNL.…` and `corLDA.…`. `weights` has an entry for each member, and `fold_scores`
    one more, for the blend.
RBM
    The i-th RBM has `weights/i`, `visible_bias/i`, `hidden_bias/i`, `class_bias/i` and `branch_weights/i`. `curves` is
    RBMs × epochs × (error and log-probability in training, then in validation, reconstruction, penalty). Beside
    `best_epoch`, `n_rows` and `epochs`, `outcome` is 1 after early stopping and 2 after divergence.

An owner's folder
-----------------
- `workspace` has the set-up's `history` with any reviews, and its `trees` with their `descriptions`.
- `upload-<digest>` is an upload, and `data-<digest>` a simulation or a downloaded example.
- `run-<id>` is a run, and `comparison-<id>` has a study's arms (with `calibrate`), fits and `check`. A `.deleted` file
  marks either as deleted.
- `rows-<digest>` has the rows that others name under `rows_file`. It goes, like an upload, once nothing names it.
- `playground-<id>` is a scenario too large for an address.
- `check` has the latest check's `evidence`, and a digest of its `basis`. It can be deleted.
- `lessons` has a student's `places`, `answers` and `done` steps, and `own-<id>` a lecturer's lesson, as its `file`.
"""
