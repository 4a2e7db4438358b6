"""What a file says of a node besides its name."""

from typing import NamedTuple


class Details(NamedTuple):
    id: str = ""
    """An ID such as an ontology's, where the node goes by another name. A label may be either."""
    title: str = ""
    """Words for people, where the name is a code."""
    description: str = ""
    length: float | None = None
    """The length of the branch that leads to the node."""

    def filled_from(self, other: "Details") -> "Details":
        return Details(
            self.id or other.id,
            self.title or other.title,
            self.description or other.description,
            other.length if self.length is None else self.length,
        )

    def lengthened(self, length: float | None) -> "Details":
        """Add a length to the branch, as when the node above it is taken out."""
        return self if length is None or self.length is None else self._replace(length=self.length + length)


NO_DETAILS = Details()
