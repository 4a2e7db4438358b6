"""NEXUS. DendroPy finds the first tree and translates its taxa, and the Newick reader does the rest."""

import io

from hierviz.base import limits
from hierviz.base.errors import InputError, shorten
from hierviz.data.trees.formats import newick
from hierviz.data.trees.formats.builder import Builder


def read(text: str, builder: Builder) -> None:
    import dendropy

    try:
        trees = dendropy.Tree.yield_from_files(
            [io.StringIO(text)], "nexus", preserve_underscores=True, extract_comment_metadata=False
        )
        first = next(iter(trees), None)
        written = first and first.as_string("newick", preserve_spaces=True, suppress_rooting=True)
    except RecursionError:
        raise limits.too_deep() from None
    except Exception as error:  # it raises many kinds
        raise InputError(f"The NEXUS file is broken: {shorten(' '.join(str(error).split()), 160)}.") from error
    if not written:
        raise InputError("The NEXUS file holds no tree.")
    newick.read(written, builder)
    if sum(line.lstrip()[:5].lower() == "tree " for line in text.split("\n")) > 1:
        builder.notices.append(newick.SEVERAL_TREES)
