"""Names for downloads, which say what a file holds and suit every file system."""

import re

LONGEST = 80


def file_name(*parts: str, suffix: str = "") -> str:
    """Join the parts: "corMNL (2)", "glass.csv", "report" and ".html" give `corMNL-2-glass-report.html`."""
    *subject, last = ("-".join(re.findall(r"\w+", re.sub(r"\.[a-z]{2,7}$", "", part))) for part in parts)
    return "-".join(filter(None, ["-".join(filter(None, subject))[:LONGEST], last[:LONGEST]])) + suffix
