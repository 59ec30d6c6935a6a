"""One probability of a gross error for each fix, from what all the detectors say."""

import numpy as np

from movecleaner.cleaning.evidence import Evidence, flag_classes
from movecleaner.tracks.arrays import Floats, Mask

MAX_P_ERROR = 0.6  # To lose a real fix is half as bad again as to keep a wrong one.
DOUBTFUL_P_ERROR = 0.1  # A kept fix is worth a look from here on.
RULE_P_ERROR = 0.9  # The least for flags that meet a rule. It rises with their scores.
FLAG_ODDS = 3.0  # A flag multiplies the odds by only this: it mostly repeats what they hold.


def weigh(evidence: Evidence) -> tuple[Floats, dict[str, Mask]]:
    """Return each fix's probability, and the fixes whose flags meet the rule of each class.

    Where several detectors give a probability, the highest counts. Where none does, the scores
    rank the fixes, below the doubtful ones.
    """
    p_error, n_flags = np.full(len(evidence.track), np.nan), 0
    for found in evidence.detections.values():
        if found.p_error is None:
            n_flags += int(np.count_nonzero(found.flag))
        else:
            p_error = np.fmax(p_error, found.p_error)
    unweighed = np.isnan(p_error)
    if not (n_flags or np.count_nonzero(unweighed) or evidence.state_limits is not None):
        return p_error, {}
    flags = evidence.of_flags()
    classes, votes = flag_classes(flags), flags.votes()
    if unweighed.any():
        suspicion = flags.suspicion()
        p_error[unweighed] = (DOUBTFUL_P_ERROR * np.where(votes, 1 + suspicion, suspicion))[
            unweighed
        ]
    if (seconded := (votes > 0) & ~unweighed).any():
        odds = FLAG_ODDS ** votes[seconded] * p_error[seconded]
        p_error[seconded] = odds / (odds + 1 - p_error[seconded])
    if (meets_rule := np.logical_or.reduce(list(classes.values()))).any():
        strongest = np.fmax.reduce([score[meets_rule] for score in flags.scaled_scores()])
        sure = 1 - (1 - RULE_P_ERROR) / np.fmax(strongest, 1.0) ** 2
        p_error[meets_rule] = np.fmax(p_error[meets_rule], sure)
    return p_error, classes


def name_classes(evidence: Evidence, removed: Mask, by_flags: dict[str, Mask]) -> dict[str, Mask]:
    """Return the fixes that each class would name, the first first.

    After those that flags show comes the class of the detector that gave the highest probability.
    """
    classes, fixes = dict(by_flags), removed.nonzero()[0]
    chances = {n: d.p_error[fixes] for n, d in evidence.detections.items() if d.p_error is not None}
    highest = np.fmax.reduce(list(chances.values())) if chances else 0.0
    for name, p_error in chances.items():
        own = fixes[(p_error == highest) & (p_error > 0)]
        usual = np.broadcast_to(evidence.detectors[name].error_class or name, len(removed))
        names = evidence.detections[name].details.get("error_class", usual)[own]
        for error_class in dict.fromkeys(names.tolist()):
            meets = classes.setdefault(error_class, np.zeros(len(removed), dtype=bool))
            meets[own[names == error_class]] = True
    return classes
