"""Python's values as JSON, by the standard library's encoder, which is written in C."""

import json
import secrets
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from uuid import UUID

_TIMES = (date, time)


def to_lines(values: Sequence[object]) -> bytes:
    """A line for each value. A Decimal keeps every digit, and NaN stays, to be rejected."""
    # The encoder can write neither a line break nor a Decimal's digits. Both go in as strings with
    # a mark that no data can have guessed, and lose it afterwards.
    mark = secrets.token_hex(12)
    has_decimals = False

    def plain(value: object) -> object:
        nonlocal has_decimals
        if isinstance(value, Decimal):
            has_decimals = True
            return f"{mark}{value!s}{mark}"
        if isinstance(value, _TIMES):
            return value.isoformat()
        if isinstance(value, UUID):
            return str(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # NumPy's scalars and arrays
            return value.tolist()
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON")

    with_breaks: list[object] = [mark] * (2 * len(values) + 1)
    with_breaks[:-1:2] = values
    with_breaks[-1] = 0
    text = json.dumps(with_breaks, default=plain, separators=(",", ":"), check_circular=False)
    text = text[1:-2].replace(f',"{mark}",', "\n")
    if has_decimals:
        text = text.replace(f'"{mark}', "").replace(f'{mark}"', "")
    return text.encode()
