"""The blocks and curves that several models share."""

import numpy as np
import pytest

from clmcheck.sim.models import blocks
from clmcheck.sim.models.exciters import rectifier


def test_a_limited_lead_does_not_wind_up():
    for T_lead in 0.7, 0.1:
        y, (_, rate) = blocks.limited_lead_lag(50.0, 3.0, T_lead, 0.2, -3, 3)
        assert (y, rate) == (3, 0)


def test_the_rectifier_has_three_modes():
    IN = np.array([0, 0.2, 0.6, 0.9, 1.1])
    expected = [1, 1 - 0.577 * 0.2, np.sqrt(0.75 - 0.36), 1.732 * 0.1, 0]
    assert rectifier.rectified(2.0, 2 * IN) / 2 == pytest.approx(expected)
    assert rectifier.source_for(2 * np.array(expected[:4]), 2 * IN[:4]) == pytest.approx(2)


@pytest.mark.parametrize(("S10", "S12", "expected"), [(0.1, 0.4, [0.1, 0.4]), (0, 1, [0, 0])])
def test_exponential_saturation_passes_through_its_two_points(S10, S12, expected):
    with np.errstate(all="ignore"):
        curve = blocks.fit_exponential(np.array(S10), np.array(S12))
    assert blocks.exponential(curve, np.array([1, 1.2])) == pytest.approx(expected)


@pytest.mark.parametrize("points", [(1, 0.1, 1.2, 0.4), (4, 0.5, 3, 0.1)])
def test_saturation_passes_through_its_two_points(points):
    E, S = np.reshape(points, (2, 2)).T
    assert blocks.saturation(blocks.fit_saturation(*points), E) / E == pytest.approx(S)
