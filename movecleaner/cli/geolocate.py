"""``movecleaner geolocate``."""

from functools import partial
from pathlib import Path

import typer

from movecleaner.cli import options
from movecleaner.cli.messages import progress_bar, say
from movecleaner.cli.options import for_writing
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import writing

Pair = tuple[float, float]
Days = tuple[str, str]
for_model = partial(options.option, panel="Model")


def geolocate(
    file: Path = typer.Argument(metavar="FILE", help="A .lux, .glf or .lig file."),
    start: Pair = for_model("Where the logger was on its first day.", "LON LAT", default=...),
    calibration: Days | None = for_model("Days spent at the start, as 2024-06-05.", "FIRST LAST"),
    recalibration: Days | None = for_model("Days there again, after the return.", "FIRST LAST"),
    calibration_file: Path | None = for_model("Readings from one site, to calibrate with.", "FILE"),
    calibration_site: Pair | None = for_model("That site, if not the start.", "LON LAT"),
    end: Pair | None = for_model("Where it was on its last day, if known.", "LON LAT"),
    peak_window: float | None = for_model(
        "How long a reading holds the peak; 0 for instants.", "SECONDS"
    ),
    bbox: tuple[float, float, float, float] | None = for_model("Where to search.", "W S E N"),
    mask: str = for_model("land, sea, none, or a GIS file of polygons.", "MASK", default="none"),
    buffer_km: float = for_model("How far from land --mask land reaches.", "KM", default=150.0),
    step: Pair | None = for_model("A gamma density for a day's distance.", "SHAPE SCALE_KM"),
    tolerance_km: float = for_model("The longest step in a day.", "KM", default=1500.0),
    lux_range: Pair | None = for_model("Use only light in this range.", "LOW HIGH"),
    sky_bounds: Pair | None = for_model("Bounds on the sky condition.", "LOW HIGH"),
    resolution: float = for_model("The size of the grid's cells.", "DEGREES", default=0.5),
    output: list[Path] | None = options.output(
        "The track: .gpkg, .csv or another GIS format. Can be repeated."
    ),
    map_path: Path | None = for_writing(
        "The track and its uncertainty (.png, .pdf, .svg).", "FILE", "--map"
    ),
    stays: Path | None = for_writing("The stationary periods, as a table (.csv).", "FILE"),
    profile: Path | None = for_writing("A page on which to explore the light (.html).", "FILE"),
    overwrite: bool = options.OVERWRITE,
) -> None:
    """Estimate a position for each day from a light logger's file."""
    from scipy.stats import gamma

    from movecleaner import light
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.light.geolocation import SKY_BOUNDS

    options.check_ending("--map", map_path, *options.PICTURES)
    options.check_ending("--stays", stays, ".csv")
    output = list(dict.fromkeys(output or []))
    targets = [*(part for path in output for part in export_paths(path)), map_path, stays, profile]
    options.check_outputs(targets, overwrite, file, mask, calibration_file)
    periods = [period for period in (calibration, recalibration) if period] or None
    if periods and calibration_file:
        raise InputError("Give either days of calibration, or --calibration-file.")

    readings = light.read(file)
    if profile:  # First, as it shows the cause when geolocation fails.
        say(f"Wrote {light.profile_page(readings, profile, overwrite)}.")
    with progress_bar("Geolocating") as progress:
        track = light.geolocate(
            readings,
            start,
            bbox,
            light.read(calibration_file) if calibration_file else periods,
            calibration_site=calibration_site,
            end=end,
            peak_window_s=peak_window,
            mask=mask,
            buffer_km=buffer_km,
            step=gamma(step[0], scale=step[1]).pdf if step else None,
            tolerance_km=tolerance_km,
            lux_range=lux_range,
            sky_bounds=sky_bounds or SKY_BOUNDS,
            resolution=resolution,
            progress=progress,
        )
    for path in output:
        say(f"Wrote {export(track, path, overwrite)}.")
    if stays:
        with writing(stays, overwrite) as draft:
            # The logger's name is text from its file, which a spreadsheet might run.
            light.stays(track).drop(columns=["track_id", "geometry"]).to_csv(draft, index=False)
        say(f"Wrote {stays}.")
    if map_path:
        with writing(map_path, overwrite) as draft:
            light.plot_track(track).savefig(draft, dpi=150)
        say(f"Wrote {map_path}.")
    if not output:
        say("The track was not written. Add -o track.gpkg.")
