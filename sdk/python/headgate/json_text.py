"""Python's values as JSON, by the standard library's encoder, which is written in C."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import date, time
from decimal import Decimal
from uuid import UUID

_TIMES = (date, time)
# The encoder can write neither a line break nor a Decimal's digits. Each goes in as a string that
# no data can have guessed, as it never leaves this module. A pattern finds these sooner than
# `str.replace` does, which prepares its search anew for every one.
_BREAK, _DIGITS = secrets.token_hex(12), secrets.token_hex(12)
_BREAKS, _DIGITS_PLACES = re.compile(f',"{_BREAK}",'), re.compile(f'"{_DIGITS}"')


def to_lines(values: Sequence[object]) -> bytes:
    """A line for each value. A Decimal keeps every digit, and NaN stays, to be rejected."""
    decimals: list[Decimal] = []

    def plain(value: object) -> object:
        if isinstance(value, Decimal):
            decimals.append(value)
            return _DIGITS
        if isinstance(value, _TIMES):
            return value.isoformat()
        if isinstance(value, UUID):
            return str(value)
        if isinstance(value, Mapping):
            return dict(value)
        if hasattr(value, "tolist"):  # NumPy's scalars and arrays
            return value.tolist()
        raise TypeError(f"a {type(value).__name__} cannot be written as JSON")

    with_breaks: list[object] = [_BREAK] * (2 * len(values) + 1)
    with_breaks[:-1:2] = values
    with_breaks[-1] = 0
    text = json.dumps(with_breaks, default=plain, separators=(",", ":"), check_circular=False)
    text = _BREAKS.sub("\n", text[1:-2])
    if decimals:
        pieces = [""] * (2 * len(decimals) + 1)
        pieces[::2] = _DIGITS_PLACES.split(text)
        pieces[1::2] = map(str, decimals)
        text = "".join(pieces)
    return text.encode()
