"""What a gap, a silence, a flight and a top speed mean, for every part of the package.

A rest needs a search of the track, and is defined by `deployments.route.Route.rests`.
"""

from movecleaner.tracks.clock import DAY_S

GAP_LAGS = 3.5  # Three fixes missed in a row. The half allows for fixes that come late.

# An animal that often goes this fast from fix to fix flies, or migrates.
SLOWEST_FLIGHT_M_S = 4.0
FLIGHT_M_S = 22.0  # What a bird can keep up without a tail wind.
FASTEST_M_S = 60.0  # No animal holds a higher ground speed from one fix to the next.


def gap_s(usual_lag_s: float) -> float:
    """Return the time between two fixes beyond which a track has a gap.

    >>> gap_s(600)
    2100.0
    """
    return GAP_LAGS * usual_lag_s


def silence_s(usual_lag_s: float) -> float:
    """Return the same for a silence: a gap of over a day, which no nightly pause explains."""
    return max(DAY_S, gap_s(usual_lag_s))
