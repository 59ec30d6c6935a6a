"""One probability of a gross error for each fix, from what all the detectors say."""

import numpy as np

from movecleaner.cleaning.evidence import Evidence, flag_classes
from movecleaner.tracks.arrays import Floats, Mask

MAX_P_ERROR = 0.6  # To lose a real fix is half as bad again as to keep a wrong one.
DOUBTFUL_P_ERROR = 0.1  # A kept fix is worth a look from here on.
RULE_P_ERROR = 0.9  # The least for flags that meet a rule. It rises with their scores.
FLAG_ODDS = 3.0  # A flag multiplies the odds by only this: it mostly repeats what they hold.


def weigh(evidence: Evidence) -> tuple[Floats, dict[str, Mask]]:
    """Return each fix's probability, and the fixes that each class would name, the first first.

    Where several detectors give a probability, the highest counts. Where none does, the scores
    rank the fixes, below the doubtful ones.
    """
    flags = evidence.of_flags()
    classes, votes = flag_classes(flags), flags.votes()
    meets_rule = np.logical_or.reduce(list(classes.values()))
    p_error, named = np.full(len(evidence.track), np.nan), {}
    for name, found in evidence.detections.items():
        if found.p_error is not None:
            p_error = np.fmax(p_error, found.p_error)
            named[name] = found
    for name, found in named.items():
        highest = np.flatnonzero((found.p_error == p_error) & (p_error > 0))
        own = (
            found.details["error_class"][highest]
            if "error_class" in found.details
            else np.full(len(highest), evidence.detectors[name].error_class or name)
        )
        for error_class in dict.fromkeys(own.tolist()):
            classes.setdefault(error_class, np.zeros(len(p_error), dtype=bool))[
                highest[own == error_class]
            ] = True
    if (unweighed := np.isnan(p_error)).any():
        suspicion = flags.suspicion()
        p_error[unweighed] = (DOUBTFUL_P_ERROR * np.where(votes, 1 + suspicion, suspicion))[
            unweighed
        ]
    if (seconded := (votes > 0) & ~unweighed).any():
        odds = FLAG_ODDS ** votes[seconded] * p_error[seconded]
        p_error[seconded] = odds / (odds + 1 - p_error[seconded])
    if meets_rule.any():
        strongest = np.fmax.reduce([score[meets_rule] for score in flags.scaled_scores()])
        sure = 1 - (1 - RULE_P_ERROR) / np.fmax(strongest, 1.0) ** 2
        p_error[meets_rule] = np.fmax(p_error[meets_rule], sure)
    return p_error, classes
