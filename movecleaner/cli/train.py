"""``movecleaner train``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from movecleaner.cli import clean, shared
from movecleaner.cli.reading import with_reading
from movecleaner.io.write.replacing import check_output

Output = Annotated[Path, shared.output_option("The model, for clean --model.", "--output", "-o")]
Calibration = Annotated[
    list[Path] | None,
    typer.Option(help="Raw fixes of your tags at known sites. Can be repeated.", metavar="FILE"),
]


@with_reading
def train(
    files: shared.Files,
    output: Output,
    calibration: Calibration = None,
    overrides: clean.Overrides = None,
    deployments: clean.Deployments = None,
    deployments_tz: clean.DeploymentsTz = None,
    deployments_dayfirst: clean.DeploymentsDayfirst = None,
    deployments_column: clean.DeploymentsColumn = None,
    drop_after_capture: clean.DropAfterCapture = None,
    jobs: clean.Jobs = None,
    overwrite: shared.Overwrite = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Teach the model with your own tests of tags, tracks and review choices."""
    from movecleaner import training
    from movecleaner.io.read.load import read

    with shared.plain_messages():
        sheet = clean.sheet_options(
            deployments_column, deployments_tz, deployments_dayfirst, drop_after_capture
        )
        tracks = read(files, **reading)
        tests = read(calibration, **reading) if calibration else None
        check_output(output, overwrite, filter(None, [*(overrides or []), deployments]))
        with shared.progress_bar("Training"):
            model = training.train(
                tracks, tests, overrides or None, deployments, sheet, n_jobs=jobs or 1
            )
        shared.print_table(model.scores.rename(columns=lambda name: name.replace("_", "\n")))
        shared.say(f"Wrote {model.name} to {model.save(output, overwrite)}.")
