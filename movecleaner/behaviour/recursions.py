"""The passes along the hidden chain.

Time is the last axis. `moves[i, j, t]` is the probability of going from state i at row t to state
j at the next row; a last axis of length one serves every row. Sequence s holds the rows from
`bounds[s]` up to `bounds[s + 1]`, and starts with the probabilities `initial[s]`.
"""

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel


@kernel
def forward(
    densities: Floats, moves: Floats, initial: Floats, bounds: Ints
) -> tuple[Floats, Floats]:
    """Return each row's state probabilities, and its density, given the rows before it."""
    n_states, n_rows = densities.shape
    forecast, evidence = np.zeros((n_states, n_rows)), np.zeros(n_rows)
    stride = int(moves.shape[2] > 1)
    for s in range(len(bounds) - 1):
        for i in range(n_states):
            forecast[i, bounds[s]] = initial[s, i]
        for t in range(bounds[s], bounds[s + 1]):
            for i in range(n_states):
                evidence[t] += forecast[i, t] * densities[i, t]
            if t + 1 < bounds[s + 1]:
                for i in range(n_states):
                    filtered = forecast[i, t] * densities[i, t] / evidence[t]
                    for j in range(n_states):
                        forecast[j, t + 1] += filtered * moves[i, j, t * stride]
    return forecast, evidence


@kernel
def backward(
    ratios: Floats, moves: Floats, forecast: Floats, bounds: Ints
) -> tuple[Floats, Floats]:
    """Return the state probabilities given all rows, and the expected count of each move.

    `ratios` are the densities divided by the evidence. The counts have the shape of `moves`.
    """
    n_states = len(ratios)
    gain, counts = ratios.copy(), np.zeros(moves.shape)  # What rows from t on do to the forecast.
    smoothed = np.empty(ratios.shape)
    stride = int(moves.shape[2] > 1)
    for s in range(len(bounds) - 1):
        for t in range(bounds[s + 1] - 1, bounds[s] - 1, -1):
            for i in range(n_states):
                if t + 1 < bounds[s + 1]:
                    future, filtered = 0.0, forecast[i, t] * ratios[i, t]
                    for j in range(n_states):
                        onward = moves[i, j, t * stride] * gain[j, t + 1]
                        counts[i, j, t * stride] += filtered * onward
                        future += onward
                    gain[i, t] *= future
                smoothed[i, t] = forecast[i, t] * gain[i, t]
    return smoothed, counts


@kernel
def viterbi(log_densities: Floats, log_moves: Floats, log_initial: Floats, bounds: Ints) -> Ints:
    """Return the likeliest sequence of states."""
    n_states, n_rows = log_densities.shape
    best, origin = log_densities.copy(), np.zeros((n_states, n_rows), np.int64)
    states = np.zeros(n_rows, np.int64)
    stride = int(log_moves.shape[2] > 1)
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1] - 1
        for j in range(n_states):
            best[j, first] += log_initial[s, j]
        for t in range(first, last):
            for j in range(n_states):
                top = -np.inf
                for i in range(n_states):
                    score = best[i, t] + log_moves[i, j, t * stride]
                    if score > top:
                        top, origin[j, t + 1] = score, i
                best[j, t + 1] += top
        for j in range(n_states):
            if best[j, last] > best[states[last], last]:
                states[last] = j
        for t in range(last, first, -1):
            states[t - 1] = origin[states[t], t]
    return states


@kernel
def draw_states(uniforms: Floats, moves: Floats, initial: Floats, bounds: Ints) -> Ints:
    """Return a random sequence of states, made from one uniform number a row."""
    states = np.zeros(len(uniforms), np.int64)
    stride = int(moves.shape[2] > 1)
    for s in range(len(bounds) - 1):
        for t in range(bounds[s], bounds[s + 1]):
            left = uniforms[t]
            for j in range(len(moves) - 1):
                first = t == bounds[s]
                left -= initial[s, j] if first else moves[states[t - 1], j, (t - 1) * stride]
                states[t] += left >= 0
    return states
