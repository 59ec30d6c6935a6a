"""The state-space models, each as a paragraph for the methods of a paper."""

from movecleaner.citations import PACKAGE, counted, left_out, with_references


def movement_methods(n_tracks: int, n_left_out: int, errors: str, *more: object) -> str:
    """Describe the movement model, and then what `more` was done with it."""
    kind = "Student-t errors (Albertsen et al. 2015)" if errors == "t" else "Gaussian errors"
    model = (
        f"With {PACKAGE}, we fitted to each track (n = {n_tracks:,}) a continuous-time correlated "
        f"random walk (Johnson et al. 2008) whose pace could vary, with {kind} that were scaled "
        "by the class, ellipse or error radius of each fix. The path was held to within the 95% "
        "error radius of any GPS fix."
    )
    return with_references([model, left_out(n_left_out), *more])


def path_sentences(when: str, avoids: bool, draws: int | None, persistence: bool) -> list[object]:
    """Describe what `smooth` made of the model."""
    return [
        f"Positions were estimated {when}. Their uncertainty was widened to fit the misses in a "
        "five-fold cross-validation, and for the errors that Argos fixes share, if there were any.",
        avoids and "Paths were led around places where the animal could not be.",
        draws and f"We drew {counted(draws, 'random path')} for each track from the model.",
        persistence
        and "Move persistence, the share of the velocity that outlasts one step, was estimated "
        "with its 95% interval as a random walk on the logit scale (after Jonsen et al. 2019).",
    ]


def roams_methods(step: str, choice: str, n_left_out: int, travel: object, n_flagged: int) -> str:
    """Describe ``gdf.move.fit_roams()``."""
    model = (
        f"With {PACKAGE}, we fitted a first-difference correlated random walk (Jonsen et al. 2005) "
        f"to the fixes nearest to each step of {step}, by robust outlier-adjusted mean-shift "
        f"estimation (ROAMS; Shankar et al. 2025). Its penalty was chosen {choice}."
    )
    outcome = f"The parameters were estimated without {counted(n_flagged, 'outlier')} in all."
    return with_references([model, left_out(n_left_out), travel, outcome])
