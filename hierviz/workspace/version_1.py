"""Opening a workspace of format 1, which kept each control's value under a name of its own.

Such a value can be a caption that was stored by mistake, so every choice is checked against its options.
"""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from hierviz.base.errors import InputError
from hierviz.base.memo import Memo
from hierviz.base.text import ENCODINGS
from hierviz.data.cells import DELIMITERS, sheet_names
from hierviz.data.tables.reading import STRAY_WORDS
from hierviz.data.tables.table import ReadOptions
from hierviz.data.trees.lists import from_lists
from hierviz.jobs.comparisons.papers import EXPERIMENTS
from hierviz.jobs.storage.store import Store
from hierviz.models.catalogue import CATALOGUE
from hierviz.models.catalogue.logit import PRESETS
from hierviz.models.logit.presets import comes_with_ard
from hierviz.models.random_rows import DISTRIBUTIONS
from hierviz.workspace.columns import Columns
from hierviz.workspace.fitting import OWN
from hierviz.workspace.inputs import Inputs
from hierviz.workspace.setup import (
    CompareSettings,
    FitSettings,
    HoldOut,
    OwnPrior,
    Ready,
    Setup,
    SimulationSettings,
    Tree,
    Upload,
)
from hierviz.workspace.sources import Sources

Settings = Mapping[str, Any]
Part = TypeVar("Part")


def migrate(store: Store, content: dict[str, Any] | None) -> Setup:
    """Build a set-up from the file `workspace`, if any. The files `data` and `upload` are used as they are."""
    settings, sources = content["settings"] if content else {}, Sources(store)
    stored = store.describe("data", "hierviz data") if store.path("data").exists() else {}
    provenance = stored.get("provenance", {})
    setup = Setup(
        hold_out=_filled(HoldOut(), {"share": settings.get("test_share"), "seed": settings.get("split_seed")}),
        fit=_fit(settings),
        compare=_comparison(_under(settings, "compare"), stored.get("id", "penguins")),
        simulation=_simulation(_under(settings, "simulate")),
    )
    if stored:
        setup = replace(setup, ready=Ready("data", provenance.get("example")))
    if store.path("upload").exists():
        name, sheets = store.describe("upload", "hierviz upload")["name"], sheet_names(sources.raw("upload"))
        setup = replace(setup, upload=_upload(name, sheets, _under(settings, "upload"), provenance))
        if "roles" in provenance and provenance["digest"] == settings.get("upload.digest"):
            setup = replace(setup, ready=None)
    if content:
        last = content["earlier_tree"] and Tree("user", from_lists(content["earlier_tree"]))
        setup = replace(setup, tree=Tree(content["tree_origin"], from_lists(content["tree"])), last_tree=last)
    if settings.get("rename") or settings.get("drop_unmatched"):
        setup = _with_labels(Inputs(setup, sources, Memo()), settings)
    return setup


def _upload(name: str, sheets: Collection[str], chosen: Settings, provenance: Settings) -> Upload:
    allowed = {"encoding": ENCODINGS, "delimiter": DELIMITERS, "decimal": (".", ","), "sheet": sheets}
    columns = _filled(Columns(), chosen, kind=("label", "levels", "paths"), stray_words=STRAY_WORDS)
    if "left_out" in chosen and "roles" in provenance:
        columns = replace(columns, kept=tuple(provenance["roles"]["features"]))
    return Upload(name, "upload", _filled(ReadOptions(), chosen, **allowed), columns)


def _with_labels(now: Inputs, settings: Settings) -> Setup:
    try:
        labels = now.labels
    except InputError:  # the upload cannot be read as it is now set, but the labels that were in use are known
        labels = replace(now, setup=replace(now.setup, ready=Ready("data"))).labels
    chosen = {"classes": settings.get("rename"), "set_aside_unmatched": settings.get("drop_unmatched")}
    return replace(now.setup, labels=_filled(labels, chosen))


def _fit(settings: Settings) -> FitSettings:
    chosen, priors = _under(settings, "fit"), _under(settings, "prior")
    fit = _filled(FitSettings(), chosen, model=CATALOGUE, prior=[*PRESETS, OWN])
    presets, values = {}, {}
    for entry in CATALOGUE.values():
        if chosen.get(f"{entry.family}.preset") in entry.presets:
            presets[entry.family] = chosen[f"{entry.family}.preset"]
        for preset in entry.presets or [""]:
            for setting in entry.settings:
                key = f"{entry.family}.{preset}.{setting.name}" + ("s" if setting.per_level else "")
                if key in chosen and (not setting.options or chosen[key] in setting.options):
                    values[key] = setting.parse_levels(chosen[key]) if setting.per_level else chosen[key]
    pairs = {key: tuple(pair) for key, pair in priors.items() if key not in ("scope", "units", "nodes")}
    own = _filled(OwnPrior(), {**priors, "pairs": pairs}, scope=("tree", "depth", "node"))
    ard = chosen.get(f"ard.{comes_with_ard(fit.prior)}")
    return replace(fit, ard=ard, own_prior=own, presets=presets, values=values)


def _comparison(chosen: Settings, source_id: str) -> CompareSettings:
    renamed = {
        "train_size": chosen.get(f"rows.{source_id}"),
        "full_size": chosen.get("size") == "full",
        "on_my_data": chosen.get("source") == "workspace",
    }
    allowed = {"model": CATALOGUE, "design": ("side", "curve", "rare"), "paper": EXPERIMENTS}
    return _filled(CompareSettings(), {**chosen, **renamed}, **allowed)


def _simulation(chosen: Settings) -> SimulationSettings:
    renamed = {"test_rows": chosen.get("test"), "absent": chosen.get("empty"), "taus": _under(chosen, "tau")}
    allowed = {"origin": ("prior", "tau", "run"), "model": CATALOGUE, "prior": PRESETS, "distribution": DISTRIBUTIONS}
    return _filled(SimulationSettings(), {**chosen, **renamed}, visible=("gaussian", "binary"), **allowed)


def _under(settings: Settings, prefix: str) -> dict[str, Any]:
    return {name.partition(".")[2]: value for name, value in settings.items() if name.startswith(prefix + ".")}


def _filled(defaults: Part, chosen: Settings, **allowed: Collection[Any]) -> Part:
    """Return the defaults, but for each of their fields that has a usable value in `chosen`."""
    part: Any = defaults
    for name in (field.name for field in fields(part)):
        value = chosen.get(name)
        if value not in (None, "") and (name not in allowed or value in allowed[name]):
            part = replace(part, **{name: tuple(value) if isinstance(value, list) else value})
    return part
