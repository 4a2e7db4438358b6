"""Names for array types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
"""Named arrays: the form of all that training keeps, because it can be stored without pickling."""
