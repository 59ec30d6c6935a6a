"""A comparison in words: its methods paragraph, and what its figures cannot show."""

from collections.abc import Iterator, Mapping

from movecleaner.citations import PACKAGE, counted
from movecleaner.cleaning.cascade import Cascade
from movecleaner.detectors.base import Detector
from movecleaner.detectors.ctcrw import GROSS_COARSE_M, GROSS_M, GROSS_STEPS
from movecleaner.evaluation.accuracy import FEWEST_ANIMALS, RESAMPLES
from movecleaner.evaluation.truth import Truth
from movecleaner.tracks.sensors import NOISE_M, is_argos
from movecleaner.tracks.splitting import Study
from movecleaner.weighing.model import shipped_model

FEW_ERRORS = 30
DETECTORS = {
    "JointProbability": "the joint probability of speed and turning (Safi 2026)",
    "Sequential": "a sequential scan of the probability of each step",
    "Roams": "a robust mean-shift state-space model (Shankar et al. 2025)",
    "SpeedCap": "a limit on the distance that the animal can cover between fixes",
    "DopLimit": "a limit of {max_dop:g} on the dilution of precision",
    "SpikeRule": "a rule against spikes, with speeds in and out over {speed_km_h:g} km/h and a "
    "cosine of the turn up to {cosine:g} (Bjørneraas et al. 2010)",
}
PLANTED = {
    "gross": "We moved single fixes and runs of fixes far from the tracks",
    "tests": "We laid on the tracks the errors of our own tags at known sites, in their order and "
    "with their quality reports",
}
SOURCES = {
    "labels": "The truth was our own labels, and fixes without one were not scored.",
    "movebank": "The truth was the manual marks in Movebank. The other fixes of a marked animal "
    "counted as good.",
    "review": "The truth was a reviewer's choices, and the verdicts that the reviewer let stand.",
    "positions": "The true positions were known.",
    "second tag": "The true positions were interpolated from the cleaned fixes of a second tag, "
    "where those were close enough in time.",
}
GROSS = (
    f"A fix counted as an error if it was over {GROSS_M:g} m off, and over {GROSS_STEPS:g} times "
    f"the animal's own step; and as good if it was within {NOISE_M:g} m, or a quarter of that "
    "step. Fixes between the two were not scored."
)
ARGOS = (
    f"An Argos fix was an error beyond {GROSS_COARSE_M:,g} m and one step, and good within "
    f"{0.6 * GROSS_COARSE_M:,g} m."
)
FITTED = (
    "The default was fitted to simulated errors of this kind, which favours it. The fair test is "
    "a calibration of your own tags, or labels of your own."
)
CAUTIONS = {
    "labels": "Labels that began as one method's verdicts favour that method.",
    "movebank": "Errors that nobody marked count as good fixes, so the losses may be overstated.",
    "review": "The reviewer began from one method's verdicts, which favours that method. In an "
    "animal that was not ticked as reviewed, only the changes count, which tells against it.",
    "second tag": "The effects cover only the fixes at which the second tag placed the animal.",
}


def sentences(
    detectors: Mapping[str, Detector], study: Study, truth: Truth | None, loss: float | None
) -> Iterator[str]:
    """Yield the sentences of the methods paragraph."""
    data = f"{counted(sum(map(len, study.rows)), 'fix')} of {counted(len(study.rows), 'animal')}"
    yield f"We compared {counted(len(detectors), 'cleaning method')} on {data}, with {PACKAGE}."
    yield f"They were {'; '.join(f'{_describe(one)} [{name}]' for name, one in detectors.items())}."
    if truth is not None:
        yield SOURCES.get(truth.kind) or _planting(truth)
        if truth.kind in ("positions", "second tag") or _kinds(truth) - {"gross"}:
            yield GROSS
            yield ARGOS * any(is_argos(track).any() for track in study.tracks)
        yield (
            f"We scored each method by the share of {counted(truth.is_bad.sum(), 'error')} that it "
            f"removed, and by its loss of {truth.is_good.sum():,} good fixes."
        )
        if _has_intervals(study, truth):
            yield (
                "The 95% intervals are binomial, with an effective sample size from "
                f"{RESAMPLES:,} resamples of the animals (Korn & Graubard 1998)."
            )
    if loss is not None:
        yield f"We then set each method's limit to lose at most {loss:g} in 1,000 good fixes."
    yield (
        "For each animal, raw and after each method, we measured the path length, the mean step, "
        "the farthest distance from the mean position, and the 95% minimum convex polygon."
    )


def cautions(study: Study, truth: Truth | None) -> Iterator[str]:
    """Yield what a reader must know to believe the figures."""
    if truth is None:
        yield "Without a truth, this shows how the methods differ, but not which is right."
        return
    if truth.kind in CAUTIONS:
        yield CAUTIONS[truth.kind]
    if (planting := truth.planting) is not None:
        if "tests" not in _kinds(truth):
            yield FITTED
        if "was_cleaned" in planting:
            yield (
                "The tracks were cleaned first, which hides that cleaning's own mistakes."
                if planting["was_cleaned"]
                else "The tracks were not cleaned first, so their own errors count as good fixes."
            )
        if new := planting.get("new_reports"):
            yield f"The planted fixes report {', '.join(new)}, which the real ones do not."
    if truth.is_bad.sum() < FEW_ERRORS:
        yield f"With {counted(truth.is_bad.sum(), 'error')}, the methods can hardly be ranked."
        if planting is not None:
            yield "For more errors, give more tracks, or plant like 'faulty_gps' or 'gross'."
    if not _has_intervals(study, truth):
        yield f"An interval needs errors in {FEWEST_ANIMALS} animals or more."


def _has_intervals(study: Study, truth: Truth) -> bool:
    return len(set(study.track[truth.is_bad])) >= FEWEST_ANIMALS


def _kinds(truth: Truth) -> set[str]:
    return set((truth.planting or {}).get("kinds", ()))


def _planting(truth: Truth) -> str:
    if not (planting := truth.planting):
        return "We planted errors in the tracks."
    kinds = " and ".join(map(repr, planting["kinds"]))
    simulated = (
        f"We laid simulated errors of the kind {kinds} on the tracks, from the simulator to which "
        "the package's model was fitted"
    )
    before = [word for word in ("cleaned", "smoothed") if planting[f"was_{word}"]]
    opening = f"The tracks were first {' and '.join(before)}. " if before else ""
    return f"{opening}{PLANTED.get(planting['kinds'][0], simulated)} (seed {planting['seed']})."


def _describe(detector: Detector) -> str:
    call = repr(detector)
    if call == "Cascade()" and isinstance(detector, Cascade):
        return f"the package's default cleaning (model {shipped_model().name})"
    if (words := DETECTORS.get(type(detector).__name__)) is None:
        return call
    is_said = "{" in words or call.endswith("()")
    return words.format(**detector.get_params()) + ("" if is_said else f", as {call}")
