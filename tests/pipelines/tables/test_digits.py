import math

import pytest

from pipelines.tables import digits


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.00123, 0.0021, "1.0012"),
        (0.5, 0.0996, "0.50"),
        (123.456, 17, "123"),
        (12345.6, 1700, "12346"),
        (-0.0001, 0.2, "0.00"),
        (0.123456, 0, "0.1235"),
        (0.123456, math.nan, "0.1235"),
        (math.nan, 1, ""),
    ],
)
def test_a_value_has_the_digits_that_its_error_needs(value, error, text):
    assert digits.format_value(value, error) == text


def test_errors_have_the_same_places_as_their_value():
    assert digits.format_with_error(1.00123, 0.00214) == "1.0012 ± 0.0021"


def test_angles_stay_within_one_turn():
    assert [digits.wrap_angle(angle) for angle in (417, 510, -10, 360, -1e-20)] == [57, 150, 350, 0, 0]
    assert digits.wrap_interval(340, 417) == (340, 57)
    assert digits.wrap_interval(-20, 510) == (0, 360)
    assert digits.format_angle(417.26, 1.5) == "57.3"
    assert digits.format_angle(359.99, 1.5) == "0.0"
