"""Units that are written after numbers, as in `951.2 g`. They are compared, and never converted."""

import pyarrow as pa
import pyarrow.compute as pc

_MEASUREMENT = (
    r"^(?P<number>[-+−]?[\d.,'’ ]*\d(?:[eE][-+]?\d+)?)(?P<space>\pZ?)"
    r"(?P<unit>[\pL°][\pL°/·²³.]{0,11}[23]?)$"
)
_FAMILIAR = {
    *("mm", "cm", "m", "km", "nm", "µm", "in", "ft", "m2", "m²", "m3", "m³", "ha", "ml", "mL", "l", "km/h", "mph"),
    *("mg", "g", "kg", "lb", "lbs", "oz", "ms", "min", "h", "°", "°C", "°F", "Hz", "kW", "kWh", "MB", "GB", "ppm"),
    *("s", "t", "L", "V", "W", "K"),
}
"""Well-known units. Any other needs a space before it and two letters, or it could be part of a code, as in `12B`."""


def find_units(cells: pa.Array, *, even_codes: bool = False) -> dict[str, int]:
    """Count the cells with each unit, the commonest first. With `even_codes`, any letters after a number are one."""
    _, spaces, units = _parts(cells)
    if not even_codes:
        is_word = pc.and_(pc.not_equal(spaces, ""), pc.greater(pc.utf8_length(units), 1))
        units = units.filter(pc.or_(is_word, pc.is_in(units, pa.array(_FAMILIAR))))
    counts = {found["values"]: found["counts"] for found in units.drop_null().value_counts().to_pylist()}
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def without_unit(cells: pa.Array, unit: str) -> pa.Array:
    if not unit:
        return cells
    numbers, _, units = _parts(cells)
    return pc.if_else(pc.equal(units, unit).fill_null(False), numbers, cells)


def _parts(cells: pa.Array) -> list[pa.Array]:
    """Return each cell's number, space and unit, which are null for a cell with no unit."""
    is_exponent = pc.match_substring_regex(cells, r"\d[eE]\d$")
    return pc.extract_regex(pc.if_else(is_exponent, "", cells), _MEASUREMENT).flatten()
