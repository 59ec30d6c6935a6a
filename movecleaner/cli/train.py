"""``movecleaner train``."""

from pathlib import Path

from movecleaner.cli import options
from movecleaner.cli.messages import print_table, progress_bar, say
from movecleaner.cli.options import Given, option


def train(
    files: list[Path] = options.FILES,
    output: Path = options.output("The model, for clean --model.", default=...),
    calibration: list[Path] | None = option(
        "Raw fixes of your tags at known sites. Can be repeated.", "FILE"
    ),
    overrides: list[Path] | None = options.OVERRIDES,
    sheet: Given = options.SHEET,
    jobs: int | None = options.JOBS,
    overwrite: bool = options.OVERWRITE,
    reading: Given = options.READING,
) -> None:
    """Teach the model with your own tests of tags, tracks and review choices."""
    from movecleaner import training
    from movecleaner.io.read.load import read, read_whole

    tracks = read_whole(files, **reading)
    tests = read(calibration, **reading) if calibration else None
    options.check_outputs([output], overwrite, *overrides or [], sheet.get("deployments"))
    with progress_bar("Training"):
        model = training.train(tracks, tests, overrides or None, **sheet, n_jobs=jobs or 1)
    print_table(model.scores.rename(columns=lambda name: name.replace("_", "\n")))
    say(f"Wrote {model.name} to {model.save(output, overwrite)}.")
