"""``movecleaner compare``."""

import re
import tomllib
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from movecleaner.cli import options
from movecleaner.cli.messages import print_table, progress_bar, say, show
from movecleaner.cli.options import Given, for_writing, option, switch
from movecleaner.errors import InputError
from movecleaner.io.write.replacing import check_parent, writing

if TYPE_CHECKING:
    from movecleaner.evaluation.comparison import Comparison

ALWAYS = ("table.csv", "effects.csv", "agreement.csv", "maps.png", "effects.png", "methods.txt")
SCORES = ("summary", "accuracy", "same_loss", "by_size", "by_class")
WITH_TRUTH = (*(f"{name}.csv" for name in SCORES), "accuracy.png")
DOTS_PER_INCH = 200
for_truth = partial(option, panel="The truth")


def compare(
    files: list[Path] = options.FILES,
    detector: list[str] | None = option(
        "A method such as default, bridge, bridge+detour or 'spike_rule(speed_km_h=3)'. "
        "Can be repeated.",
        "NAME",
    ),
    truth: str | None = for_truth(
        "A column that is true for errors, a review's choices, or a second tag.", "COLUMN|FILE"
    ),
    plant: bool = switch("Clean the tracks, and plant a tag's errors.", "--plant", "The truth"),
    like: str | None = for_truth(
        "Plant like gps, open_sky, forest_collar, faulty_gps, argos, gross, or your own tags at "
        "known sites.",
        "KIND|FILE",
    ),
    size_m: tuple[float, float] | None = for_truth("Plant gross errors, in metres.", "MIN MAX"),
    seed: int = for_truth("Another number plants other errors.", "N", default=0),
    loss: float = for_truth("Also compare at this loss in 1,000 good fixes.", "N", default=1.0),
    output: Path | None = options.output("A folder for the tables, figures and methods.", "FOLDER"),
    plot: Path | None = for_writing("The maps, as .png, .pdf or .svg.", "FILE"),
    map_of: str | None = option("The animal to map.", "NAME"),
    disputed: Path | None = for_writing("The disputed fixes, in any export format.", "FILE"),
    overwrite: bool = options.OVERWRITE,
    reading: Given = options.READING,
) -> None:
    """Run cleaning methods side by side: which suits your animals, and does the choice matter?

    To apply a field sheet first, give the file that `movecleaner clean` wrote.
    """
    from movecleaner.checks import check_within
    from movecleaner.evaluation import comparison
    from movecleaner.io.files import list_files
    from movecleaner.io.read.inputs import is_file, load_truth
    from movecleaner.io.read.load import read, read_whole
    from movecleaner.io.write.export import export, export_paths
    from movecleaner.tables.verdicts import has_verdicts

    if (plant := plant or bool(like or size_m)) and truth:
        raise InputError("--plant makes its own truth. Give --plant or --truth.")
    check_within("--loss", loss, 0, 1000)
    methods = {name: _method(name) for name in detector} if detector else None
    options.check_ending("--plot", plot, *options.PICTURES)
    paths = [plot, *(export_paths(disputed) if disputed else [])]
    if output and output.is_dir():
        paths += [output / name for name in ALWAYS + WITH_TRUTH]
    elif output and (output.exists() or output.suffix[1:].isalpha()):
        raise InputError(f"--output is {output}. Give a folder, as there are several files.")
    elif output:
        check_parent(output)
    options.check_outputs(paths, overwrite, *list_files(files))

    table = read_whole(files, **reading)
    if plant:
        table = table if has_verdicts(table) else table.move.clean_track(remove=False)
        tag = read(like, **reading) if like and is_file(like) else like
        table = table.move.plant_errors(size_m=size_m, random_state=seed, like=tag)
    on_times = {name: reading[name] for name in reading.keys() & {"dayfirst", "tz"}}
    known = "is_planted" if plant else load_truth(truth, table, **on_times)
    with progress_bar("Comparing") as progress:
        result = comparison.compare(table, methods, known, progress=progress)
    if output:
        _save(result, loss, map_of, output, overwrite)
    if plot:
        with writing(plot, overwrite) as draft:
            result.plot(map_of).savefig(draft, dpi=DOTS_PER_INCH)
    if disputed and len(result.disputed):
        export(result.disputed, disputed, overwrite)
    _print(result, loss)
    if output:
        say(f"Wrote the tables, the figures and methods.txt to {output}.")


def _method(name: str) -> Any:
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


def _print(result: "Comparison", loss: float) -> None:
    def titled(title: str, table: pd.DataFrame) -> None:
        show(f"\n{title}:")
        print_table(table)

    print_table(result.table)
    if result.truth is not None:
        titled("Errors found and good fixes lost, with 95% intervals", result.summary(loss))
    if result.truth is not None and result.truth.any():
        for group, parts in ("size", result.by_size), ("error_class", result.by_class):
            heads = parts[group].astype(str) + parts["errors"].map("\nn = {:,}".format)
            shares = parts.groupby(["method", heads], sort=False)["recall"].first()
            shares = shares.map("{:.0%}".format).unstack().loc[result.table.index, heads.unique()]
            titled(f"Errors found, by {group.removeprefix('error_')}", shares)
    summary = result.effects_summary.map(lambda x: f"{x:+z,.{int(abs(x) < 100)}f}", "ignore")
    base = "raw" if result.truth is None else "true"
    title = f"Percent change from the {base} value, in the median animal and the worst"
    titled(title, summary.set_axis(summary.columns.map("\n".join), axis="columns"))
    agreement = result.agreement.rename(columns=lambda name: name.replace("_", "\n"))
    titled("Fixes that both flag, as a share of those that either flags", agreement)
    show(f"\n{len(result.disputed):,} fixes are in dispute.")
    for note in result.notes:
        show(note)


def _save(
    result: "Comparison", loss: float, map_of: str | None, folder: Path, overwrite: bool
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
