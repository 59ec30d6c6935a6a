"""``movecleaner compare``."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
import typer

from movecleaner.cli import shared
from movecleaner.cli.reading import with_reading
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_output, check_parent, writing

if TYPE_CHECKING:
    from movecleaner.evaluation.comparison import Comparison, Method


_truth = shared.panel("The truth")


Detectors = Annotated[
    list[str] | None,
    typer.Option(
        help="A method such as default, bridge, bridge+detour or 'spike_rule(speed_km_h=3)'. "
        "Can be repeated.",
        metavar="NAME",
    ),
]
Truth = Annotated[
    str | None,
    _truth("A column that is true for errors, a review's choices, or a second tag.", "COLUMN|FILE"),
]
Plant = Annotated[bool, _truth("Clean the tracks, and plant a tag's errors.", None, "--plant")]
Like = Annotated[
    str | None,
    _truth(
        "Plant like gps, open_sky, forest_collar, faulty_gps, argos, gross, or your own tags at "
        "known sites.",
        "KIND|FILE",
    ),
]
SizeM = Annotated[
    tuple[float, float] | None, _truth("Plant gross errors of these sizes, in metres.", "MIN MAX")
]
Seed = Annotated[int, _truth("Another number plants other errors.", "N")]
Loss = Annotated[float, _truth("Also compare at this loss in 1,000 good fixes.", "N")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        help="A folder for the tables, the figures and the methods paragraph.",
        metavar="FOLDER",
        rich_help_panel="Writing",
    ),
]
Plot = Annotated[Path | None, shared.output_option("The maps, as .png, .pdf or .svg.")]
MapOf = Annotated[str | None, typer.Option(help="The animal to map.", metavar="NAME")]
Disputed = Annotated[Path | None, shared.output_option("The disputed fixes, in any export format.")]
ALWAYS = ("table.csv", "effects.csv", "agreement.csv", "maps.png", "effects.png", "methods.txt")
SCORES = ("summary", "accuracy", "same_loss", "by_size", "by_class")
WITH_TRUTH = (*(f"{name}.csv" for name in SCORES), "accuracy.png")
DOTS_PER_INCH = 200


@with_reading
def compare(
    files: shared.Files,
    detector: Detectors = None,
    truth: Truth = None,
    plant: Plant = False,
    like: Like = None,
    size_m: SizeM = None,
    seed: Seed = 0,
    loss: Loss = 1.0,
    output: Output = None,
    plot: Plot = None,
    map_of: MapOf = None,
    disputed: Disputed = None,
    overwrite: shared.Overwrite = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Run cleaning methods side by side: which suits your animals, and does the choice matter?

    To apply a field sheet first, give the file that `movecleaner clean` wrote.
    """
    from movecleaner.checks import check_within
    from movecleaner.evaluation import comparison
    from movecleaner.io.files import list_files
    from movecleaner.io.read.inputs import is_file, load_truth
    from movecleaner.io.read.load import read
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.tables.verdicts import has_verdicts

    with shared.plain_messages():
        if (plant := plant or bool(like or size_m)) and truth:
            raise InputError("--plant makes its own truth. Give --plant or --truth.")
        if plot and plot.suffix.lower() not in shared.PICTURE_FORMATS:
            endings = ", ".join(shared.PICTURE_FORMATS)
            raise InputError(f"--plot is {plot}. Give a file ending in {endings}.")
        check_within("--loss", loss, 0, 1000)
        methods = {name: _method(name) for name in detector} if detector else None
        paths = [*filter(None, [plot]), *(export_paths(disputed) if disputed else [])]
        if output and output.is_dir():
            paths += [output / name for name in ALWAYS + WITH_TRUTH]
        elif output:
            if output.exists() or output.suffix[1:].isalpha():
                raise InputError(
                    f"--output is {output}. Give a folder, as there are several files."
                )
            check_parent(output)
        for path in paths:
            check_output(path, overwrite, list_files(files))

        table = read(files, **reading)
        if plant:
            table = table if has_verdicts(table) else table.move.clean_track(remove=False)
            tag = read(like, **reading) if like and is_file(like) else like
            table = table.move.plant_errors(size_m=size_m, random_state=seed, like=tag)
        on_times = {name: reading[name] for name in reading.keys() & {"dayfirst", "tz"}}
        known = "is_planted" if plant else load_truth(truth, table, **on_times)
        with shared.progress_bar("Comparing") as progress:
            result = comparison.compare(table, methods, known, progress=progress)
        if output:
            _save(result, loss, map_of, output, overwrite)
        if plot:
            with writing(plot, overwrite) as draft:
                result.plot(map_of).savefig(draft, dpi=DOTS_PER_INCH)
        if disputed and len(result.disputed):
            export(result.disputed, disputed, overwrite)
        _show(result, loss)
        if output:
            shared.say(f"Wrote the tables, the figures and methods.txt to {output}.")


def _method(name: str) -> Method:
    from movecleaner.cleaning.cascade import Cascade
    from movecleaner.io.settings import make_detector

    def one(entry: str) -> Any:
        if not (call := re.fullmatch(r"([\w-]+)\((.*)\)", entry.strip())):
            return make_detector(entry)
        try:
            return make_detector(tomllib.loads(f"x = {{{call[2]}}}")["x"] | {"class": call[1]})
        except tomllib.TOMLDecodeError:
            raise InputError(
                f"{entry!r} cannot be read. Write as in 'spike_rule(speed_km_h=3, cosine=-0.9)'."
            ) from None

    if name == "default":
        return Cascade()
    return [*map(one, name.split("+"))] if "+" in name else one(name)


def _show(result: Comparison, loss: float) -> None:
    def show(title: str, table: pd.DataFrame) -> None:
        shared.console.print(f"\n{title}:")
        shared.print_table(table)

    shared.print_table(result.table)
    if result.truth is not None:
        show("Errors found and good fixes lost, with 95% intervals", result.summary(loss))
    if result.truth is not None and result.truth.any():
        for group, parts in ("size", result.by_size), ("error_class", result.by_class):
            heads = parts[group].astype(str) + parts["errors"].map("\nn = {:,}".format)
            shares = parts.groupby(["method", heads], sort=False)["recall"].first()
            shares = shares.map("{:.0%}".format).unstack().loc[result.table.index, heads.unique()]
            show(f"Errors found, by {group.removeprefix('error_')}", shares)
    summary = result.effects_summary.map(lambda x: f"{x:+z,.{int(abs(x) < 100)}f}", "ignore")
    base = "raw" if result.truth is None else "true"
    title = f"Percent change from the {base} value, in the median animal and the worst"
    show(title, summary.set_axis(summary.columns.map("\n".join), axis="columns"))
    agreement = result.agreement.rename(columns=lambda name: name.replace("_", "\n"))
    show("Fixes that both flag, as a share of those that either flags", agreement)
    shared.console.print(f"\n{len(result.disputed):,} fixes are in dispute.")
    for note in result.notes:
        shared.console.print(shared.printable(note), soft_wrap=True)


def _save(
    result: Comparison, loss: float, map_of: str | None, folder: Path, overwrite: bool
) -> None:
    from movecleaner.io.spreadsheet import escape_table, write_csv

    made = {"table": result.table, "effects": result.effects, "agreement": result.agreement}
    figures = {"maps": result.plot(map_of), "effects": result.plot_effects()}
    text = result.methods
    if result.truth is not None:
        made |= {"accuracy": result.accuracy, "same_loss": result.at_loss(loss).accuracy}
        made |= {"summary": result.summary(loss)}
        made |= {"by_size": result.by_size, "by_class": result.by_class}
        figures["accuracy"], text = result.plot_accuracy(), result.at_loss(loss).methods
    folder.mkdir(exist_ok=True)
    outdated = [folder / name for name in WITH_TRUTH if result.truth is None]
    with writing(folder / "methods.txt", overwrite, outdated) as draft:
        notes = "\n".join(f"- {note}" for note in result.notes)
        draft.write_text(f"{text}\n\nTo bear in mind:\n{notes}\n", encoding="utf-8")
        for name, table in made.items():
            table = table if "method" in table else table.reset_index(names="method")
            write_csv(escape_table(table.round(6)), draft.with_name(f"{name}.csv"))
        for name, figure in figures.items():
            figure.savefig(draft.with_name(f"{name}.png"), dpi=DOTS_PER_INCH)
