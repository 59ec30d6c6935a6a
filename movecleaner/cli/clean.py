"""``movecleaner clean``."""

from movecleaner.cli import shared


def clean(
    files: shared.Files,
    time: shared.Time = None,
    track: shared.Track = None,
    lon: shared.Lon = None,
    lat: shared.Lat = None,
    crs: shared.Crs = None,
    dayfirst: shared.Dayfirst = None,
    tz: shared.Tz = "UTC",
) -> None:
    """Find the outliers and the unusable rows of every track."""
    from movecleaner.cascade.cascade import Cascade
    from movecleaner.cascade.run import judge_table
    from movecleaner.io.read import read

    with shared.plain_messages():
        with shared.progress_bar("Reading"):
            table = read(
                files[0] if len(files) == 1 else files, time, track, lon, lat, crs, dayfirst, tz
            )
        with shared.progress_bar("Cleaning") as progress:
            judged = judge_table(table, Cascade(), progress=progress)
        shared.print_table(judged.move.summary()[["rows", "kept", "outliers", "unusable"]])
