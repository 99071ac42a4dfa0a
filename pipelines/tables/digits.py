"""Numbers as a reader sees them: as many digits as the error needs, and angles within one turn."""

import math

ERROR_DIGITS = 2
PLAIN_DIGITS = 4  # significant digits of a value whose error is unknown
MOST_DECIMALS = 12
TURN = 360.0


def decimals_for(error: float) -> int | None:
    """Return the decimal places that show two digits of an error, or None if the error is zero or not finite."""
    if error == 0 or not math.isfinite(error):
        return None
    exponent = int(f"{error:.{ERROR_DIGITS - 1}e}".partition("e")[2])  # After rounding, so 0.0996 counts as 0.10.
    return min(max(ERROR_DIGITS - 1 - exponent, 0), MOST_DECIMALS)


def format_value(value: float, error: float) -> str:
    """Return a value down to the second digit of its error: 1.00123 with an error of 0.0021 is "1.0012".

    A value with no usable error gets four significant digits, and NaN gives an empty text.
    """
    if math.isnan(value):
        return ""
    decimals = decimals_for(error)
    if decimals is None:
        return f"{value:z.{PLAIN_DIGITS}g}"
    return f"{value:z.{decimals}f}"


def format_with_error(value: float, error: float) -> str:
    """Return a value and its symmetric error, as in "1.0012 ± 0.0021"."""
    return f"{format_value(value, error)} ± {format_value(error, error)}"


def wrap_angle(degrees: float) -> float:
    """Return the same direction in [0°, 360°)."""
    wrapped = degrees % TURN
    return 0.0 if wrapped == TURN else wrapped  # A tiny negative angle rounds up to a whole turn.


def wrap_interval(low: float, high: float) -> tuple[float, float]:
    """Return the ends of an interval of angles within one turn, in degrees.

    The interval runs upward from the first end to the second, so (350, 10) passes through 0°. An interval of a
    whole turn or more is (0, 360).
    """
    if high - low >= TURN:
        return 0.0, TURN
    return wrap_angle(low), wrap_angle(high)


def format_angle(degrees: float, error: float) -> str:
    """Return an angle in [0°, 360°), without a unit, down to the second digit of its error."""
    text = format_value(wrap_angle(degrees), error)
    if text and float(text) == TURN:
        return format_value(0.0, error)
    return text
