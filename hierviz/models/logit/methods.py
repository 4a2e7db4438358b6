"""The methods of inference, by the name that `sampler` takes."""

from hierviz.models.logit.inference import Method
from hierviz.models.logit.mcmc.methods import FixedStepHMC, SelfTuningHMC, SliceSampling

METHODS: dict[str, type[Method]] = {"auto": SelfTuningHMC, "slice": SliceSampling, "hmc": FixedStepHMC}
