"""The passes along the hidden chain.

Time is the last axis. `moves[i, j, t]` is the probability of going from state i at row t to state
j at the next row; a last axis of length one serves every row. Sequence s holds the rows from
`bounds[s]` up to `bounds[s + 1]`, and starts with the probabilities `initial[s]`.
"""

import numpy as np

from movecleaner.arrays import Floats, Ints
from movecleaner.kernel import kernel


@kernel
def forward_backward(
    densities: Floats, moves: Floats, initial: Floats, bounds: Ints
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return what the rows before it say of each row: its density, and its state probabilities.

    Then come the probabilities given all rows, and the expected counts of the `moves`.
    """
    (n_states, n_rows), stride = densities.shape, int(moves.shape[2] > 1)
    evidence, forecast, counts = np.zeros(n_rows), np.zeros(densities.shape), np.zeros(moves.shape)
    gain, smoothed = np.empty(densities.shape), np.empty(densities.shape)
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1] - 1
        for i in range(n_states):
            forecast[i, first] = initial[s, i]
        for t in range(first, last + 1):
            for i in range(n_states):
                evidence[t] += forecast[i, t] * densities[i, t]
            for i in range(n_states):
                gain[i, t] = densities[i, t] / evidence[t]  # What this row does to the forecast.
                for j in range(n_states if t < last else 0):
                    forecast[j, t + 1] += forecast[i, t] * gain[i, t] * moves[i, j, t * stride]
        for t in range(last, first - 1, -1):
            for i in range(n_states):
                if t < last:  # Add what the later rows do.
                    future, filtered = 0.0, forecast[i, t] * gain[i, t]
                    for j in range(n_states):
                        onward = moves[i, j, t * stride] * gain[j, t + 1]
                        counts[i, j, t * stride] += filtered * onward
                        future += onward
                    gain[i, t] *= future
                smoothed[i, t] = forecast[i, t] * gain[i, t]
    return evidence, forecast, smoothed, counts


@kernel
def viterbi(log_densities: Floats, log_moves: Floats, log_initial: Floats, bounds: Ints) -> Ints:
    """Return the likeliest sequence of states."""
    n_states, n_rows = log_densities.shape
    best, origin = log_densities.copy(), np.zeros((n_states, n_rows), np.int64)
    states, stride = np.zeros(n_rows, np.int64), int(log_moves.shape[2] > 1)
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
        states[last] = best[:, last].argmax()
        for t in range(last, first, -1):
            states[t - 1] = origin[states[t], t]
    return states


@kernel
def draw_states(uniforms: Floats, moves: Floats, initial: Floats, bounds: Ints) -> Ints:
    """Return a random sequence of states, made from one uniform number a row."""
    states, stride = np.zeros(len(uniforms), np.int64), int(moves.shape[2] > 1)
    for s in range(len(bounds) - 1):
        for t in range(bounds[s], bounds[s + 1]):
            left = uniforms[t]
            for j in range(len(moves) - 1):
                first = t == bounds[s]
                left -= initial[s, j] if first else moves[states[t - 1], j, (t - 1) * stride]
                states[t] += left >= 0
    return states
