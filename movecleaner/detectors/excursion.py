"""Runs of fixes that are likelier to be errors than trips."""

from movecleaner.detectors.base import Sensor
from movecleaner.detectors.run_detector import RunDetector
from movecleaner.weighing.evidence.height import HEIGHT
from movecleaner.weighing.evidence.noise import NOISE
from movecleaner.weighing.evidence.places import PLACES
from movecleaner.weighing.evidence.record import RECORD
from movecleaner.weighing.evidence.reports import REPORTS
from movecleaner.weighing.evidence.shape import SHAPE


class Excursion(RunDetector):
    """Weigh each run that leaves the track: is it an error, or did the animal go there?

    It measures the run's shape against the movement around it, other visits to its place, how
    often this tag errs, and all that the tag reports: height, DOP, satellites, fix type, stated
    error and time to fix. Each report counts against what is usual for the tag.

    Parameters
    ----------
    sensor : {"gps", "argos"}, optional
        Apply it to these fixes only, as in `Detector.applies_to`.

    Examples
    --------
    >>> judged = gdf.move.flag_outliers(Excursion())
    >>> judged.loc[judged["is_outlier"], "outlier_reason"].to_dict()
    {50: '...56 km off the track...'}
    """

    kind = "geometric"
    topics = (SHAPE, NOISE, PLACES, RECORD, HEIGHT, *REPORTS)

    def __init__(self, sensor: Sensor = None) -> None:
        self.sensor = sensor
