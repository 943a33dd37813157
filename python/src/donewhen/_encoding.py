"""From Python's values and the frameworks' objects to the text that the service reads."""

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from uuid import UUID

from ._errors import DonewhenError

# The Agents SDK's results and items come first. They are dataclasses too, but hold the whole agent and its client.
_CONVERTERS = ("to_input_list", "to_input_item", "model_dump")


def json_text(value: object) -> str:
    """Unlike `json.dumps`, it writes a Decimal as the number that it is, and takes messages as frameworks give them."""
    try:
        return _encoded(value)
    except RecursionError:
        raise DonewhenError("usage", "What was given contains itself, or is nested too deeply to be sent.") from None


def _encoded(value: object) -> str:
    if isinstance(value, Enum):
        return _encoded(value.value)
    if value is None or isinstance(value, str | int):
        return json.dumps(value)
    if isinstance(value, float | Decimal):
        return str(value) if _is_finite(value) else "null"
    if isinstance(value, bytes | bytearray):
        return "null"  # An image or a file says nothing that is checked, and would fill the request.
    if isinstance(value, date | time):
        return json.dumps(value.isoformat())
    for name in _CONVERTERS:
        if callable(convert := getattr(value, name, None)) and not isinstance(value, type):
            return _encoded(convert())
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return _encoded({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{json.dumps(str(key))}:{_encoded(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Sequence | Set):
        return "[" + ",".join(map(_encoded, value)) + "]"
    return json.dumps(str(value))


def param_text(name: str, value: object) -> str:
    """The service reads every parameter from text, so no digit is lost on the way."""
    if isinstance(value, Enum):
        return param_text(name, value.value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | int | UUID):
        return str(value)
    if isinstance(value, float | Decimal) and _is_finite(value):
        return format(Decimal(str(value)), "f")
    if isinstance(value, date):
        return value.isoformat()
    raise DonewhenError("usage", f'The parameter "{name}" is {value!r}. Give text, a finite number, a bool or a date.')


def _is_finite(number: float | Decimal) -> bool:
    return number.is_finite() if isinstance(number, Decimal) else math.isfinite(number)
