"""95% confidence intervals that remain valid for as few as a dozen tasks.

Each task is one sample: repeated attempts at a task are averaged first.
"""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, pvariance

from pydantic import BaseModel

_Z = NormalDist().inv_cdf(0.975)


class Estimate(BaseModel):
    """A measured value with the bounds of its 95% confidence interval."""

    value: float
    low: float
    high: float


def wilson_interval(scores: Sequence[float]) -> Estimate:
    """Estimate the pass rate from each task's score, using Wilson's interval."""
    n, mean = len(scores), fmean(scores)
    centre, spread = mean + _Z**2 / (2 * n), _Z * sqrt(mean * (1 - mean) / n + _Z**2 / (4 * n * n))
    low, high = ((centre + each) / (1 + _Z**2 / n) for each in (-spread, spread))
    return Estimate(value=mean, low=max(0, low), high=min(1, high))


def paired_interval(differences: Sequence[float]) -> Estimate:
    """Estimate the mean of the per-task score differences, using Bonett and Price's interval.

    The interval counts one extra win and one extra loss, so that a few wins in a row do not look significant.
    """
    padded = [*differences, 1, -1]
    centre, spread = fmean(padded), _Z * sqrt(pvariance(padded) / len(padded))
    return Estimate(value=fmean(differences), low=max(-1, centre - spread), high=min(1, centre + spread))
