"""What each state emits: densities with their gradients, starting values, and links."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import special, stats

from movecleaner.arrays import Floats

Density: TypeAlias = tuple[Floats, list[Floats]]  # Its log, and the slope of that in each link.

START_SPREAD = 0.05  # The least starting spread, so that equal values cannot give a spike.
LEAST_SPREAD = 0.003  # No animal holds its step to 0.3%, or its turn to a sixth of a degree.
NORMAL_CONTRAST = 100.0  # A column of depths or heights can vary this much more than a state does.


def wrap(angle_rad: Floats) -> Floats:
    """Return the same direction, from -pi to pi."""
    return (angle_rad + np.pi) % (2 * np.pi) - np.pi


class Link(NamedTuple):
    """The map from a parameter to its linear predictor, and back."""

    name: str
    forward: Callable[[Any], Any]
    inverse: Callable[[Any], Any]


LOG = Link("log", np.log, np.exp)
LOGIT = Link("logit", special.logit, special.expit)
IDENTITY = Link("identity", np.positive, np.positive)
DIRECTION = Link("direction", np.positive, np.positive)  # Unbounded, so that it can cross pi.


class Family:
    """A distribution. Its parameters come in the order of `links`, and broadcast against `x`."""

    name: str
    links: Mapping[str, Link]
    log_density: Callable[..., Density]  # From x and the parameters.
    start: Callable[..., list[float]]  # Rough parameters for a sample.
    frozen: Callable[..., Any]  # The SciPy distribution.
    spread: Callable[..., Floats]  # The width: in radians, or as a share of a usual size of x.

    def mean(self, *parameters: Floats) -> Floats:
        return self.frozen(*parameters).mean()

    def cdf(self, x: Floats, *parameters: Floats) -> Floats:
        return self.frozen(*parameters).cdf(x)

    def draw(self, rng: np.random.Generator, *parameters: Floats) -> Floats:
        return self.frozen(*parameters).rvs(size=len(parameters[0]), random_state=rng)


class Positive(Family):
    """A distribution of lengths."""


class Circular(Family):
    """A distribution of angles, whose first parameter is the mean direction."""

    # Of an angle from the mean, and the concentration: an integral that gains 1 each full turn.
    turns: Callable[..., Floats]

    def mean(self, *parameters: Floats) -> Floats:
        return wrap(parameters[0])

    def cdf(self, x: Floats, *parameters: Floats) -> Floats:
        """Measure from -pi, whatever the mean. An exact reversal is both ends, so it has none."""
        mean, concentration = parameters
        x = np.where(np.isclose(abs(x), np.pi, rtol=0, atol=1e-9), np.nan, wrap(x))
        return self.turns(x - mean, concentration) - self.turns(-np.pi - mean, concentration)

    def draw(self, rng: np.random.Generator, *parameters: Floats) -> Floats:
        return wrap(super().draw(rng, *parameters) + parameters[0])

    def resultant(self, x: Floats) -> tuple[float, float]:
        """Return the direction of the mean vector, and its length, kept off 0 and 1."""
        vector = np.exp(1j * x).mean()
        return float(np.angle(vector)), float(np.clip(abs(vector), START_SPREAD, 1 - START_SPREAD))


class Gamma(Positive):
    name = "gamma"
    links = MappingProxyType({"mean": LOG, "sd": LOG})

    def log_density(self, x: Floats, mean: Floats, sd: Floats) -> Density:
        shape, rate, log_x = (mean / sd) ** 2, mean / sd**2, np.log(x)
        power, decay = shape * (np.log(rate) + log_x), rate * x
        by_shape, by_rate = power - shape * special.digamma(shape), shape - decay
        log_density = power - decay - log_x - special.gammaln(shape)
        return log_density, [2 * by_shape + by_rate, -2 * (by_shape + by_rate)]

    def start(self, x: Floats) -> list[float]:
        return [x.mean(), max(x.std(), START_SPREAD * x.mean())]

    def frozen(self, mean: Floats, sd: Floats) -> Any:
        return stats.gamma((mean / sd) ** 2, scale=sd**2 / mean)

    def spread(self, x: Floats, mean: Floats, sd: Floats) -> Floats:
        return sd / mean


class Weibull(Positive):
    name = "weibull"
    links = MappingProxyType({"shape": LOG, "scale": LOG})

    def log_density(self, x: Floats, shape: Floats, scale: Floats) -> Density:
        log_x = np.log(x)
        z = np.minimum(shape * (log_x - np.log(scale)), 200)  # Impossible, but still finite.
        hazard = np.exp(z)
        return np.log(shape) - log_x + z - hazard, [1 + z * (1 - hazard), shape * (hazard - 1)]

    def start(self, x: Floats) -> list[float]:
        # The logarithm of a Weibull variable has a Gumbel distribution.
        shape = np.pi / np.sqrt(6) / max(np.log(x).std(), START_SPREAD)
        return [shape, np.exp(np.log(x).mean() + np.euler_gamma / shape)]

    def frozen(self, shape: Floats, scale: Floats) -> Any:
        return stats.weibull_min(shape, scale=scale)

    def spread(self, x: Floats, shape: Floats, scale: Floats) -> Floats:
        return 1 / shape


class WithZeros(Family):
    """Lengths that are exactly zero with the probability `zero`."""

    def __init__(self, positive: Positive) -> None:
        self.positive, self.name = positive, positive.name
        self.links = {**positive.links, "zero": LOGIT}

    def log_density(self, x: Floats, *parameters: Floats) -> Density:
        *others, zero = parameters
        moved = x > 0
        log_density, scores = self.positive.log_density(np.where(moved, x, x.max() or 1), *others)
        log_density = np.where(moved, log_density + np.log1p(-zero), np.log(zero))
        return log_density, [*(score * moved for score in scores), ~moved - zero]

    def start(self, x: Floats) -> list[float]:
        lengths = x[x > 0] if x.any() else np.ones(1)
        return [*self.positive.start(lengths), (np.sum(x == 0) + 0.5) / (len(x) + 1)]

    def frozen(self, *parameters: Floats) -> Any:
        return self.positive.frozen(*parameters[:-1])

    def spread(self, x: Floats, *parameters: Floats) -> Floats:
        return self.positive.spread(x, *parameters[:-1])

    def mean(self, *parameters: Floats) -> Floats:
        return (1 - parameters[-1]) * super().mean(*parameters)

    def cdf(self, x: Floats, *parameters: Floats) -> Floats:
        zero = parameters[-1]
        return np.where(x > 0, zero + (1 - zero) * super().cdf(x, *parameters), zero / 2)

    def draw(self, rng: np.random.Generator, *parameters: Floats) -> Floats:
        return super().draw(rng, *parameters) * (rng.random(len(parameters[0])) >= parameters[-1])


class VonMises(Circular):
    name = "von_mises"
    links = MappingProxyType({"mean": DIRECTION, "kappa": LOG})
    turns = staticmethod(stats.vonmises.cdf)

    def log_density(self, x: Floats, mean: Floats, kappa: Floats) -> Density:
        cos, bessel = np.cos(x - mean), special.i0e(kappa)
        scores = [kappa * np.sin(x - mean), kappa * (cos - special.i1e(kappa) / bessel)]
        return kappa * (cos - 1) - np.log(2 * np.pi * bessel), scores

    def start(self, x: Floats) -> list[float]:
        mean, length = self.resultant(x)
        return [mean, length * (2 - length**2) / (1 - length**2)]  # Banerjee et al. (2005).

    def frozen(self, mean: Floats, kappa: Floats) -> Any:
        return stats.vonmises(kappa)

    def spread(self, x: Floats, mean: Floats, kappa: Floats) -> Floats:
        return kappa**-0.5


class WrappedCauchy(Circular):
    name = "wrapped_cauchy"
    links = MappingProxyType({"mean": DIRECTION, "rho": LOGIT})

    def log_density(self, x: Floats, mean: Floats, rho: Floats) -> Density:
        cos = np.cos(x - mean)
        below = 1 + rho**2 - 2 * rho * cos
        by_rho = -2 * rho * (rho / (1 + rho) + (1 - rho) * (rho - cos) / below)
        log_density = np.log((1 - rho**2) / (2 * np.pi * below))
        return log_density, [2 * rho * np.sin(x - mean) / below, by_rho]

    def start(self, x: Floats) -> list[float]:
        return list(self.resultant(x))

    def frozen(self, mean: Floats, rho: Floats) -> Any:
        return stats.wrapcauchy(rho.clip(1e-12, 1 - 1e-12))

    def spread(self, x: Floats, mean: Floats, rho: Floats) -> Floats:
        return 1 - rho

    def turns(self, offset: Floats, rho: Floats) -> Floats:
        return (offset / 2 - np.angle(1 - rho * np.exp(1j * offset))) / np.pi


class Normal(Family):
    name = "normal"
    links = MappingProxyType({"mean": IDENTITY, "sd": LOG})

    def log_density(self, x: Floats, mean: Floats, sd: Floats) -> Density:
        z = (x - mean) / sd
        return -(z**2) / 2 - np.log(sd * np.sqrt(2 * np.pi)), [z / sd, z**2 - 1]

    def start(self, x: Floats) -> list[float]:
        return [x.mean(), x.std() or 1.0]

    def frozen(self, mean: Floats, sd: Floats) -> Any:
        return stats.norm(mean, sd)

    def spread(self, x: Floats, mean: Floats, sd: Floats) -> Floats:
        return sd / (x.std() / NORMAL_CONTRAST)


FAMILIES: dict[str, Family] = {
    family.name: family for family in (Gamma(), Weibull(), VonMises(), WrappedCauchy(), Normal())
}
