"""Data frames as JSON Lines, by pyarrow's kernels: no Python object is made for a plain value."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pyarrow as pa
from pyarrow import compute, types

from .json_text import to_lines

_CELLS_AT_ONCE = 250_000
_ROWS_AT_ONCE_MIN = 4096
_THREADS = min(4, os.cpu_count() or 1)
_TEXT = pa.large_string()
# The backslash comes first, since the others add some.
_COMMON_ESCAPES = {b"\\": r"\\", b'"': r"\"", b"\n": r"\n", b"\r": r"\r", b"\t": r"\t"}
_UNESCAPED = bytes(range(0x20, 0x100)).translate(None, b'\\"')

# An Arrow array, or Python's values where Arrow would have to guess their type.
Column = Any


def _text(text: str | None) -> Any:
    return pa.scalar(text, _TEXT)


def _joined(*parts: Any) -> Any:
    """Null where any part is."""
    return compute.binary_join_element_wise(*parts, _text(""))


def _bytes_of(texts: Any) -> memoryview:
    _, offsets, data = texts.buffers()
    ends = memoryview(offsets).cast("q")
    return memoryview(data or b"")[ends[texts.offset] : ends[texts.offset + len(texts)]]


def _one_by_one(values: Sequence[object]) -> Any:
    return pa.array(to_lines(values).split(b"\n")[:-1], _TEXT)


def _escaped(texts: Any) -> Any:
    special = bytes(_bytes_of(texts)).translate(None, _UNESCAPED)
    for letter, escape in _COMMON_ESCAPES.items():
        if letter in special:
            texts = compute.replace_substring(texts, letter.decode(), escape)
    for code in set(special.translate(None, b"".join(_COMMON_ESCAPES))):
        texts = compute.replace_substring(texts, chr(code), f"\\u{code:04x}")
    return texts


def _as_text(column: Column) -> tuple[Any, str]:
    """Each value's JSON or null, and the quote that is still to go around it."""
    if isinstance(column, list):
        return _one_by_one(column), ""
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind):
        return column.cast(_TEXT), ""
    if types.is_floating(kind):
        return column.cast(pa.float64()).cast(_TEXT), ""
    if types.is_string(kind) or types.is_large_string(kind):
        return _escaped(column.cast(_TEXT)), '"'
    if types.is_date32(kind):
        return column.cast(_TEXT), '"'
    if types.is_timestamp(kind):
        # Without its zone, an instant is the time in UTC.
        times = column.cast(pa.timestamp(kind.unit)).cast(_TEXT)
        times = compute.replace_substring(times, " ", "T")
        return _joined(times, _text("Z")) if kind.tz else times, '"'
    if types.is_struct(kind) and kind.num_fields:
        nested = _objects([field.name for field in kind], column.flatten())
    elif types.is_list(kind) or types.is_large_list(kind):
        nested = _arrays(column)
    else:
        return _one_by_one(column.to_pylist()), ""
    return compute.if_else(column.is_valid(), nested, _text(None)), ""


def _closed(texts: Any, quote: str) -> Any:
    texts = _joined(_text(quote), texts, _text(quote)) if quote else texts
    return texts.fill_null(_text("null"))


def _objects(names: Sequence[object], columns: Sequence[Column], end: str = "") -> Any:
    parts = []
    before = "{"
    for name, column in zip(names, columns, strict=True):
        texts, quote = _as_text(column)
        if texts.null_count:
            texts, quote = _closed(texts, quote), ""
        parts += [_text(f"{before}{json.dumps(str(name))}:{quote}"), texts]
        before = f"{quote},"
    return _joined(*parts, _text(before[:-1] + "}" + end))


def _arrays(lists: Any) -> Any:
    first, last = lists.offsets[0].as_py(), lists.offsets[-1].as_py()
    items = _closed(*_as_text(lists.values[first:last]))
    offsets = compute.subtract(lists.offsets.cast(pa.int64()), first)
    between = compute.binary_join(pa.LargeListArray.from_arrays(offsets, items), _text(","))
    return _joined(_text("["), between, _text("]"))


def _lines(names: Sequence[object], columns: Sequence[Column]) -> memoryview:
    return _bytes_of(_objects(names, columns, "\n"))


def _in_slices(
    names: Sequence[object], rows: int, columns_of: Callable[[slice], Sequence[Column]]
) -> Iterator[memoryview]:
    """A few slices at a time, each on a thread, since the kernels release the interpreter."""
    step = max(_ROWS_AT_ONCE_MIN, _CELLS_AT_ONCE // len(names))
    with ThreadPoolExecutor(_THREADS) as pool:
        for first in range(0, rows, step * _THREADS):
            starts = range(first, min(rows, first + step * _THREADS), step)
            slices = [columns_of(slice(start, start + step)) for start in starts]
            yield from pool.map(_lines, [names] * len(slices), slices)


def lines_of_arrow(table: Any) -> Iterator[memoryview]:
    return _in_slices(table.schema.names, table.num_rows, lambda rows: table[rows].columns)


def _column_of(series: Any) -> Column:
    """What pandas takes for missing is null. Objects stay as they are, such as a 1 beside a 1.5."""
    from pandas import ArrowDtype, DatetimeTZDtype, SparseDtype
    from pandas.api.types import infer_dtype

    kind = series.dtype
    if isinstance(kind, DatetimeTZDtype):
        return pa.array(series.dt.tz_convert(None)).cast(pa.timestamp(kind.unit, "UTC"))
    is_plain = (
        isinstance(kind, ArrowDtype) or kind.kind in "iufbM" or infer_dtype(series) == "string"
    )
    if is_plain and not isinstance(kind, SparseDtype):
        return pa.array(series, from_pandas=True)
    return series.astype(object).where(series.notna(), None).tolist()


def lines_of_pandas(frame: Any) -> Iterator[memoryview]:
    def columns_of(rows: slice) -> list[Column]:
        return [_column_of(series) for _, series in frame.iloc[rows].items()]

    return _in_slices(list(frame.columns), len(frame), columns_of)
