"""``movecleaner geolocate``."""

from pathlib import Path
from typing import Annotated

import typer

from movecleaner.cli import shared
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output, writing

_option = shared.panel("Model")
Pair = tuple[float, float]
File = Annotated[Path, typer.Argument(metavar="FILE", help="A .lux, .glf or .lig file.")]
Start = Annotated[Pair, _option("Where the logger was on its first day.", "LON LAT")]
End = Annotated[Pair | None, _option("Where it was on its last day, if known.", "LON LAT")]
Calibration = Annotated[
    tuple[str, str] | None, _option("Days spent at the start, as 2024-06-05.", "FIRST LAST")
]
Recalibration = Annotated[
    tuple[str, str] | None, _option("Days at the start again, after the return.", "FIRST LAST")
]
CalibrationFile = Annotated[
    Path | None, _option("Other readings, all from one site, to calibrate with.", "FILE")
]
CalibrationSite = Annotated[Pair | None, _option("That site, if not the start.", "LON LAT")]
PeakWindow = Annotated[
    float | None,
    _option("How long a reading holds the peak; 0 for instants.", "SECONDS", "--peak-window"),
]
Bbox = Annotated[tuple[float, float, float, float] | None, _option("Where to search.", "W S E N")]
MaskName = Annotated[str, _option("land, sea, none, or a GIS file of polygons.", "MASK")]
Buffer = Annotated[float, _option("How far from land --mask land reaches.", "KM")]
Gamma = Annotated[Pair | None, _option("A gamma density for a day's distance.", "SHAPE SCALE_KM")]
Tolerance = Annotated[float, _option("The longest step in a day.", "KM")]
LuxRange = Annotated[Pair | None, _option("Use only light in this range.", "LOW HIGH")]
SkyBounds = Annotated[Pair | None, _option("Bounds on the sky condition.", "LOW HIGH")]
Resolution = Annotated[float, _option("The size of the grid's cells.", "DEGREES")]
Outputs = Annotated[
    list[Path] | None,
    shared.output_option(
        "The track: .gpkg, .csv or another GIS format. Can be repeated.", "--output", "-o"
    ),
]
Map = Annotated[
    Path | None, shared.output_option("The track and its uncertainty (.png, .pdf, .svg).", "--map")
]
Stays = Annotated[
    Path | None, shared.output_option("The stationary periods, as a table (.csv).", "--stays")
]
Profile = Annotated[
    Path | None, shared.output_option("A page on which to explore the light (.html).")
]


def geolocate(
    file: File,
    start: Start,
    calibration: Calibration = None,
    recalibration: Recalibration = None,
    calibration_file: CalibrationFile = None,
    calibration_site: CalibrationSite = None,
    end: End = None,
    peak_window_s: PeakWindow = None,
    bbox: Bbox = None,
    mask: MaskName = "none",
    buffer_km: Buffer = 150.0,
    step: Gamma = None,
    tolerance_km: Tolerance = 1500.0,
    lux_range: LuxRange = None,
    sky_bounds: SkyBounds = None,
    resolution: Resolution = 0.5,
    output: Outputs = None,
    map_path: Map = None,
    stays_path: Stays = None,
    profile: Profile = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Estimate a position for each day from a light logger's file."""
    from scipy.stats import gamma

    from movecleaner import light
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.light.geolocation import SKY_BOUNDS

    with shared.plain_messages():
        if map_path and map_path.suffix.lower() not in shared.PICTURE_FORMATS:
            endings = ", ".join(shared.PICTURE_FORMATS)
            raise InputError(f"End the map's name, {map_path}, in one of {endings}.")
        if stays_path and stays_path.suffix.lower() != ".csv":
            raise InputError(f"End the name of the stays, {stays_path}, in .csv.")
        targets = [part for path in output or [] for part in export_paths(path)]
        for path in filter(None, [*targets, map_path, stays_path, profile]):
            check_output(path, overwrite, [file, mask, *filter(None, [calibration_file])])
        periods = [period for period in (calibration, recalibration) if period] or None
        if periods and calibration_file:
            raise InputError("Give either days of calibration, or --calibration-file.")

        readings = light.read(file)
        if profile:  # First, as it shows the cause when geolocation fails.
            shared.say(f"Wrote {light.profile_page(readings, profile, overwrite)}.")
        with shared.progress_bar("Geolocating") as progress:
            track = light.geolocate(
                readings,
                start,
                bbox,
                light.read(calibration_file) if calibration_file else periods,
                calibration_site=calibration_site,
                end=end,
                peak_window_s=peak_window_s,
                mask=mask,
                buffer_km=buffer_km,
                step=gamma(step[0], scale=step[1]).pdf if step else None,
                tolerance_km=tolerance_km,
                lux_range=lux_range,
                sky_bounds=sky_bounds or SKY_BOUNDS,
                resolution=resolution,
                progress=progress,
            )
        for path in dict.fromkeys(output or []):
            shared.say(f"Wrote {export(track, path, overwrite)}.")
        if stays_path:
            with writing(stays_path, overwrite) as draft:
                # The logger's name is text from its file, which a spreadsheet might run.
                light.stays(track).drop(columns=["track_id", "geometry"]).to_csv(draft, index=False)
            shared.say(f"Wrote {stays_path}.")
        if map_path:
            with writing(map_path, overwrite) as draft:
                light.plot_track(track).savefig(draft, dpi=150)
            shared.say(f"Wrote {map_path}.")
        if not output:
            shared.say("The track was not written. Add -o track.gpkg.")
