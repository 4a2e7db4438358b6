"""The evidence behind a workspace's latest check, stored so that a restart need not fit it again."""

from contextlib import suppress
from dataclasses import fields

from hierviz.analysis.checking.evidence import Evidence
from hierviz.base.errors import InputError
from hierviz.jobs.storage.archive import read_archive
from hierviz.jobs.storage.store import Store

NAME, KIND = "check", "hierviz check"


def write_evidence(store: Store, basis: str, evidence: Evidence) -> None:
    """Store evidence under the digest of all that it was made from. It can be made again, so a failure is no loss."""
    values = {field.name: getattr(evidence, field.name) for field in fields(evidence)}
    with suppress(InputError):
        store.check_room()
        store.write(NAME, KIND, {"basis": basis, "evidence": values | {"labelled_groups": [*evidence.labelled_groups]}})


def read_evidence(store: Store, basis: str) -> Evidence | None:
    """Return the stored evidence, if it has this basis and can be read."""
    with suppress(InputError):
        if store.describe(NAME, KIND).get("basis") == basis:
            with read_archive(store.path(NAME), KIND, own=True) as content:
                values = content["evidence"]
                names = {"classes": tuple(values["classes"]), "labelled_groups": frozenset(values["labelled_groups"])}
                return Evidence(**values | names) if content["basis"] == basis else None
    return None
