"""The columns of a Parquet file, with their types, and with their size counted before any value is repeated."""

import base64
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hierviz.base import limits
from hierviz.base.errors import InputError, listing
from hierviz.data.cells.grid import Cells

_PIECE_BYTES = 100 * limits.MB


def is_parquet(raw: bytes) -> bool:
    return raw.startswith(b"PAR1\x15")


def read_parquet(raw: bytes) -> list[tuple[str, pa.Array]]:
    """Return each column's name and values. Numbers stay numbers, categories are a dictionary, and the rest is text."""
    try:
        return _read_columns(raw)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"The file is damaged, or is not a Parquet table ({str(error).strip()}).") from error


def parquet_cells(raw: bytes) -> Cells:
    """Read a Parquet file as text, with the names as a first row."""
    columns = [pa.concat_arrays([pa.array([name]), as_text(values)]) for name, values in read_parquet(raw)]
    n_rows = len(columns[0]) if columns else 0
    return Cells(columns, np.arange(n_rows) + 1, np.full(n_rows, len(columns)), "Parquet")


def as_text(values: pa.Array) -> pa.Array:
    return values if pa.types.is_string(values.type) else values.cast(pa.string()).fill_null("")


def _read_columns(raw: bytes) -> list[tuple[str, pa.Array]]:
    file = pq.ParquetFile(pa.BufferReader(raw))
    metadata, fields = file.metadata, list(file.schema_arrow)
    if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
        raise InputError(f"Column {listing(nested)} holds lists or records. Give each value a column of its own.")
    limits.check_shape(metadata.num_rows, len(fields), limits.PARQUET_CELLS, "The Parquet table")
    limits.check_unpacked(sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)))

    strings = [place for place in range(len(fields)) if metadata.schema.column(place).physical_type == "BYTE_ARRAY"]
    encoded = pq.ParquetFile(pa.BufferReader(raw), metadata=metadata, read_dictionary=strings)
    columns, n_bytes, categories = [], 0, _categories(metadata)
    for position, field in enumerate(fields):
        if field.name.startswith("__index_level_"):  # pandas' row numbers
            continue
        parts = []
        for piece in _pieces(file, encoded, position):
            if not _holds_numbers(piece.type):
                piece = _dictionary_of_text(field.name, piece)
                n_bytes += pc.sum(pc.binary_length(piece.dictionary).take(piece.indices)).as_py() or 0
                limits.check_text(n_bytes)
                piece = piece.dictionary_decode().fill_null("")
            parts.append(piece)
        values = pa.concat_arrays(parts) if parts else pa.array([], pa.string())
        columns.append((field.name, as_text(values).dictionary_encode() if field.name in categories else values))
    return columns


def _categories(metadata: pq.FileMetaData) -> set[str]:
    """Name the columns of categories. Arrow reads numeric ones as plain numbers, but the writer's schema tells them."""
    stored = (metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else []
    return {field.name for field in schema if pa.types.is_dictionary(field.type)}


def _pieces(file: pq.ParquetFile, encoded: pq.ParquetFile, position: int) -> Iterator[pa.Array]:
    """Yield a column in pieces that are sure to fit in memory. `encoded` gives strings as a dictionary."""

    def batches(group: int, n_rows: int) -> Iterator[pa.Array]:
        return (batch.column(0) for batch in file.reader.iter_batches(n_rows, [group], [position], use_threads=False))

    column = file.metadata.schema.column(position)
    if column.physical_type != "FIXED_LEN_BYTE_ARRAY":
        with suppress(OSError):  # Arrow cannot read the delta encodings as a dictionary
            yield from encoded.reader.read_column(position).chunks
            return
    for group in range(file.num_row_groups):
        # A first read raises an error where the chunk's metadata are damaged. Asking for them would abort the process.
        if next(batches(group, 1), None) is not None:
            longest = max(column.length, 0) or file.metadata.row_group(group).column(position).total_uncompressed_size
            yield from batches(group, min(max(_PIECE_BYTES // max(longest, 1), 1), file.metadata.num_rows))


def _holds_numbers(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def _dictionary_of_text(name: str, values: pa.Array) -> pa.DictionaryArray:
    if pa.types.is_dictionary(values.type):
        codes, distinct = values.indices, values.dictionary
    else:
        codes, distinct = pa.array(np.arange(len(values))), values
    try:
        return pa.DictionaryArray.from_arrays(codes, pc.utf8_trim_whitespace(distinct.cast(pa.string())))
    except pa.ArrowException as error:
        raise InputError(f"Column {listing([name])} holds neither numbers nor text. Remove it.") from error
