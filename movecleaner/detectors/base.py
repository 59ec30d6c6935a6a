"""The contract that every detector keeps."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar, Literal, Self, TypeAlias, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from movecleaner.arrays import Floats, Mask
from movecleaner.checks import check_choice
from movecleaner.detectors.parameters import HasParameters
from movecleaner.errors import InputError
from movecleaner.tracks.sensors import is_coarse
from movecleaner.tracks.track import Track

FOR_EACH_ANIMAL = ("v_max", "mass", "mode")  # The settings that may map tracks to values.
Kind: TypeAlias = Literal["speed", "geometric", "kinematic", "quality", "decisive"]
Sensor: TypeAlias = Literal["gps", "argos"] | None
KINDS = get_args(Kind)
AnyDetector = TypeVar("AnyDetector", bound="Detector")


@dataclass(frozen=True, eq=False)
class Detection:
    """What a detector makes of a track.

    Attributes
    ----------
    score : ndarray of float
        Higher is more suspicious, and NaN means that the fix cannot be judged. Scores combine
        best where 0 is an ordinary fix and 1 is the detector's limit.
    flag : ndarray of bool
        The fixes that the detector objects to.
    columns : mapping of str to ndarray, optional
        More numbers for each fix, which `flag_outliers` adds to its table.
    details : mapping of str to ndarray, optional
        Values for each fix that the detector's own `explain` will need. A detector that is decisive
        or gives `p_error` may name each fix's ``error_class`` here.
    learned, remarks : optional
        What `Detector.learned` and `Detector.remarks` would say, if it is known only now.
    p_error : ndarray, optional
        The probability that each fix is a gross error. The default rule then goes by this where
        it is higher than the model's, and not by the flag.
    error_95_m : ndarray, optional
        The radius around each fix that holds the animal 95% of the time.
    """

    score: Floats
    flag: Mask
    columns: Mapping[str, Floats] = field(default_factory=dict)
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    learned: Mapping[str, Any] = field(default_factory=dict)
    remarks: Sequence[str] = ()
    p_error: Floats | None = None
    error_95_m: Floats | None = None

    @classmethod
    def from_probability(cls, p_error: Floats, level: float = 0.5, **more: Any) -> Detection:
        """Return the detection that flags the fixes whose `p_error` is above `level`."""
        score = np.log1p(-np.minimum(p_error, 1 - 1e-12)) / math.log1p(-level)
        return cls(score, p_error > level, p_error=p_error, **more)

    def __iter__(self) -> Iterator[Any]:
        """Unpack as ``score, flag``, the pair that `detect` may return instead."""
        return iter((self.score, self.flag))


class Detector(HasParameters):
    """Base class of detectors: set `kind`, write `detect`, and `fit` if there is anything to learn.

    The constructor only stores parameters. A detector is cloned and fitted for each track, or
    fitted once on the reference tracks.

    Attributes
    ----------
    kind : {"speed", "geometric", "kinematic", "quality", "decisive"}
        The kind of evidence that its flag gives. A decisive detector's flag removes a fix unaided,
        before the others see it.
    error_class : str, optional
        The class of the fixes that a decisive detector removes. By default, its name.
    sensor : {"gps", "argos"}, optional
        See `applies_to`.
    min_fixes : int
        The detector abstains on shorter tracks: by default 10, or 1 if it is decisive.

    Examples
    --------
    >>> class Offshore(Detector):
    ...     kind = "decisive"
    ...
    ...     def __init__(self, coast_lon=-9.5):
    ...         self.coast_lon = coast_lon
    ...
    ...     def detect(self, track):
    ...         return self.coast_lon - track.lon, track.lon < self.coast_lon
    >>> Offshore().name
    'offshore'
    """

    kind: ClassVar[Kind]
    min_fixes: int = 10  # Fewer show too little of what is normal for the animal.
    error_class: str | None = None
    sensor: Sensor = None
    is_costly = False  # The default rule asks it only near the fixes that others leave in doubt.
    signs_name = ""  # Under which the model knows the ``signs`` among its `Detection.details`.

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if vars(cls).get("kind") == "decisive" and "min_fixes" not in vars(cls):
            cls.min_fixes = 1

    @property
    def name(self) -> str:
        """The detector's name in the column ``flagged_by_<name>``."""
        return _snake_case(type(self).__name__)

    def check_parameters(self) -> None:
        """Raise `InputError` if a parameter is out of range."""

    def check_tracks(self, names: Sequence[str]) -> None:
        """Raise `InputError` if the parameters do not suit a table of these tracks."""

    def applies_to(self, track: Track) -> Mask:
        """Return the fixes that the detector is given, to learn from and to judge.

        By default, all. With the `sensor` ``"gps"``, the precise ones. With ``"argos"``, all those
        of a track that has coarse fixes, by Argos or cell towers: the precise ones show its path.
        """
        if self.sensor is None:
            return np.ones(len(track), dtype=bool)
        coarse = is_coarse(track)
        if self.sensor == "gps":
            return ~coarse
        return coarse | True if np.count_nonzero(coarse) else coarse.copy()

    def fit(self, tracks: Sequence[Track]) -> Self:
        """Learn what is normal from `tracks`, into attributes that end in an underscore."""
        return self

    def detect(self, track: Track) -> Detection | tuple[Floats, Mask]:
        """Return a score and a flag for each fix."""
        raise NotImplementedError(f"{type(self).__name__} must define detect(track).")

    def explain(self, track: Track, detection: Detection, fixes: range) -> str:
        """Say in a phrase, with the numbers, why a fix, or the fixes of one block, were flagged."""
        return f"{type(self).__name__} scores it {detection.score[fixes.start]:.3g}"

    def learned(self, track: Track) -> dict[str, Any]:
        """Return the limits in force for `track`, as plain values for the provenance."""
        return {}

    def remarks(self, track: Track) -> list[str]:
        """Return sentences on what is odd in a cleaned track, though no fix is to blame."""
        return []


class SharesParameters(Detector):
    """A detector whose copies share its parameters: one is made for every track of a study."""

    def __sklearn_clone__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {key: value for key, value in vars(self).items() if key[-1] != "_"}
        if not type(self).__init__.__module__.startswith("movecleaner."):
            # A user's subclass may make things of its own, which its `fit` then fills.
            twin.__dict__ |= deepcopy(
                {k: v for k, v in vars(twin).items() if k not in FOR_EACH_ANIMAL}
            )
        return twin


@cache
def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def check_detector(detector: object) -> None:
    """Raise unless `detector` is an instance of `Detector` with a known kind."""
    if not isinstance(detector, Detector):
        raise InputError(
            f"{detector!r} is not a detector. Give an instance, with brackets, such as mc.Bridge()."
        )
    check_choice(f"{type(detector).__name__}.kind", getattr(detector, "kind", None), KINDS)
    if detector.sensor is not None:
        check_choice("sensor", detector.sensor, ["gps", "argos"])
    try:
        detector.get_params()
    except AttributeError as error:
        raise InputError(
            f"{type(detector).__name__}.__init__ must store each parameter under its own name, "
            f"but {error}."
        ) from error


def fit_copy(detector: AnyDetector, tracks: Sequence[Track]) -> AnyDetector:
    """Return a fitted copy of a detector."""
    fitted = detector.__sklearn_clone__()
    fitted.fit(tracks)
    return fitted


def run_detector(detector: Detector, track: Track) -> Detection:
    """Call `detect`, and hold its answer to the contract."""
    answer = detector.detect(track)
    if isinstance(answer, Detection):
        score, flag = answer.score, answer.flag
    elif isinstance(answer, Sequence) and len(answer) == 2:
        score, flag = answer
    else:
        raise InputError(
            f"{type(detector).__name__}.detect must return a pair of arrays, score and flag, "
            f"but gave {type(answer).__name__}."
        )
    score, flag = np.asarray(score, dtype=float), np.asarray(flag)
    if not score.shape == flag.shape == (len(track),) or flag.dtype.kind != "b":
        raise InputError(
            f"{type(detector).__name__}.detect must return a score and a boolean flag for each of "
            f"the {len(track)} fixes, but gave shapes {score.shape} and {flag.shape} "
            f"({flag.dtype})."
        )
    if not isinstance(answer, Detection):
        return Detection(score, flag)
    is_sound = score is answer.score and flag is answer.flag
    return answer if is_sound else replace(answer, score=score, flag=flag)
