"""Whether a sampler's average is clearly underconfident, as on text, and how to predict if it is.

The rival is the posterior mean at a temperature. With a prior that is centred on titles, the posterior also keeps every
τ small, so that the rows count for too little. Folds therefore choose an emphasis too: a factor on the mean's distance
from the centre. The draws themselves are never changed.
"""

import numpy as np

from hierviz.base.arrays import Array, Arrays
from hierviz.base.threads import new_cancel_flag
from hierviz.models.folds import enough_folds
from hierviz.models.logit.inference import Method
from hierviz.models.logit.mode.likelihood import Likelihood
from hierviz.models.logit.mode.temperature import CLEAR, best_temperature, scored_rows, temperature_scores
from hierviz.models.logit.quick.tempering import row_scores
from hierviz.models.plan import TrainingSet

EMPHASES = (1.0, 2.0, 3.0, 5.0)


def choose_tempering(brief: Method, rows: TrainingSet) -> Arrays:
    """Run a `brief` sampler on folds, and return what to add to the results. That is nothing if the average holds."""
    model, seed = brief.model, brief.options.seed
    emphases = EMPHASES[:1] if model.own_centre is None else EMPHASES
    of_average, of_means = 0.0, list[list[Array]]()
    for fold in enough_folds(rows, np.random.default_rng([seed, 2])):
        draws = brief.draws(brief.training(rows.take(fold.fitted)).finish())
        scored = scored_rows(rows, fold, len(model.structure.leaves), seed)
        of_average += row_scores(model, scored, [draws.weights]).sum()
        likelihood = Likelihood(model, scored, new_cancel_flag())
        means = (model.emphasised(draws.mean_weights, emphasis) for emphasis in emphases)
        of_means.append([temperature_scores(likelihood, mean, may_adapt=not model.nested) for mean in means])
    best, emphasis = max(zip(map(best_temperature, np.sum(of_means, axis=0)), emphases, strict=True))
    return best.stored() | {"emphasis": np.array(emphasis)} if best.score > of_average + CLEAR else {}
