"""Records and data frames as JSON Lines, with every value exact."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from itertools import islice
from typing import Any

from .json_text import to_lines

_ROWS_AT_ONCE = 1000


def _with_named_index(frame: Any) -> Any:
    """A pandas frame's index counts as columns where it has names."""
    names = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(names) if names else frame
    if not frame.columns.is_unique:
        raise ValueError("the data frame has two columns of one name")
    return frame


def _pandas_rows(frame: Any) -> Iterable[Mapping[str, object]]:
    cells = frame.astype(object).where(frame.notna(), None)
    names = [str(name) for name in frame.columns]
    return (dict(zip(names, row, strict=True)) for row in cells.itertuples(index=False, name=None))


def _lines_of_rows(rows: Iterable[object]) -> Iterator[bytes]:
    left = iter(rows)
    while some := list(islice(left, _ROWS_AT_ONCE)):
        for kind in set(map(type, some)):
            if not issubclass(kind, Mapping):
                raise TypeError(f"a record is a mapping, not a {kind.__name__}")
        yield to_lines(some)


def json_lines(data: Any) -> Iterator[bytes | memoryview]:
    """Pieces of whole lines. With pyarrow, a frame is written a column at a time."""
    is_pandas, is_polars = hasattr(data, "itertuples"), hasattr(data, "iter_rows")
    is_arrow = hasattr(data, "to_pylist") and hasattr(data, "schema")
    if is_pandas:
        data = _with_named_index(data)
    if (is_pandas or is_polars or is_arrow) and len(data.columns) and find_spec("pyarrow"):
        from . import frames

        if is_pandas:
            return frames.lines_of_pandas(data)
        return frames.lines_of_arrow(data.to_arrow() if is_polars else data)
    if is_pandas:
        return _lines_of_rows(_pandas_rows(data))
    if is_polars:
        return _lines_of_rows(data.iter_rows(named=True))
    if hasattr(data, "to_pylist"):
        return _lines_of_rows(data.to_pylist())
    return _lines_of_rows([data] if isinstance(data, Mapping) else data)
