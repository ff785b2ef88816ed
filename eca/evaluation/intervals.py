"""95% confidence intervals that stay honest on a dozen tasks. The task is the unit: repeats of one are averaged."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, pvariance

from pydantic import BaseModel

_Z = NormalDist().inv_cdf(0.975)


class Estimate(BaseModel):
    value: float
    low: float
    high: float


def rate(scores: Sequence[float]) -> Estimate:
    """Wilson's interval."""
    n, mean = len(scores), fmean(scores)
    centre, spread = mean + _Z**2 / (2 * n), _Z * sqrt(mean * (1 - mean) / n + _Z**2 / (4 * n * n))
    low, high = ((centre + each) / (1 + _Z**2 / n) for each in (-spread, spread))
    return Estimate(value=mean, low=max(0, low), high=min(1, high))


def paired(differences: Sequence[float]) -> Estimate:
    """Bonett and Price's interval: one more task each way is counted, so that a few wins in a row prove nothing."""
    padded = [*differences, 1, -1]
    centre, spread = fmean(padded), _Z * sqrt(pvariance(padded) / len(padded))
    return Estimate(value=fmean(differences), low=max(-1, centre - spread), high=min(1, centre + spread))
