"""The methods of inference, by the name that `sampler` takes."""

from hierviz.models.logit.inference import Method
from hierviz.models.logit.mcmc.methods import FixedStepHMC, SelfTuningHMC, SliceSampling
from hierviz.models.logit.quick.method import QuickFit

METHODS: dict[str, type[Method]] = {
    "auto": SelfTuningHMC,
    "quick": QuickFit,
    "slice": SliceSampling,
    "hmc": FixedStepHMC,
}
