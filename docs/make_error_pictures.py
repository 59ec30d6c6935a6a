"""Draw each kind of error in pictures/: python docs/make_error_pictures.py

The tracks are simulated. The verdicts, the reasons and the reach are those of `clean_track()`.
"""

import re
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
from matplotlib.patches import Circle

import movecleaner as mc
from movecleaner.plotting import style

DOCS = Path(__file__).resolve().parent
sys.path.insert(0, str(DOCS.parent / "tests"))

from life_samples import lie, life, roam  # noqa: E402

KEPT, REMOVED, OFF_ANIMAL = style.TRACK_COLOURS[0], style.VERMILION, style.ORANGE
WIDE = (6.6, 2.7)
FIRST = 300  # The first wrong fix of each track.


def walker():
    """Return the metres east and north of an animal that wanders eastwards."""
    rng, fixes = np.random.default_rng(4), np.arange(600)
    heading = 0.6 * np.sin(fixes / 4) + rng.normal(0, 0.35, len(fixes))
    steps_m = rng.gamma(8, 25, len(fixes))
    return np.cumsum(steps_m[:, None] * np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)


def clean(places_m, wrong, **columns):
    """Clean a track, and stop unless exactly the fixes that were made wrong are removed."""
    judged = life(places_m, lag_s=900).assign(**columns).move.clean_track(remove=False)
    assert np.flatnonzero(judged["is_outlier"]).tolist() == list(wrong)
    return judged


def draw_map(ax, places_m, judged, shown):
    """Draw some fixes, in kilometres from the first of them, and return where they are."""
    km, is_removed = (places_m[shown] - places_m[shown][0]) / 1000, judged["is_outlier"][shown]
    ax.plot(*km.T, "--", color=style.MUTED, linewidth=0.8)
    ax.plot(*km[~is_removed].T, ".-", color=KEPT, linewidth=1, label="kept")
    ax.plot(*km[is_removed].T, "o", color=REMOVED, markersize=4.5, label="removed")
    ax.set_aspect("equal", adjustable="datalim")
    ax.set(xlabel="km east", ylabel="km north")
    return km


def save(figure, name):
    figure.savefig(DOCS / "pictures" / f"{name}.png", dpi=100)


def map_with_reason(name, places_m, wrong, margin=20, **columns):
    judged = clean(places_m, wrong, **columns)
    figure, (ax, words) = style.figure(1, 2, size=WIDE, width_ratios=(1.7, 1))
    draw_map(ax, places_m, judged, slice(wrong.start - margin, wrong.stop + margin))
    fix = judged.iloc[wrong.start]
    words.axis("off")
    key = ax.get_legend_handles_labels()
    words.legend(*key, loc="upper left", ncols=2, frameon=False, fontsize=9, borderaxespad=0)
    reason = re.sub(r"(\d) ", "\\1\N{NO-BREAK SPACE}", f"Reason: {fix['outlier_reason']}")
    text = f"Fixes removed: {len(wrong)}\nClass: {fix['error_class']}\n{textwrap.fill(reason, 32)}"
    words.text(0, 0.86, text, va="top", fontsize=9, color=style.INK, linespacing=1.4)
    save(figure, name)


def spike():
    places_m = walker()
    places_m[FIRST] += 300, 3500
    map_with_reason("spike", places_m, range(FIRST, FIRST + 1))


def run():
    places_m, wrong = walker(), range(FIRST, FIRST + 3)
    places_m[wrong] += [(-250, 650), (150, -600), (100, 700)]
    dop = np.random.default_rng(1).uniform(1, 2.5, len(places_m)).round(1)
    dop[wrong] = 18, 24, 15
    map_with_reason("run", places_m, wrong, margin=9, hdop=dop)


def block():
    places_m, wrong = walker(), range(FIRST, FIRST + 14)
    places_m[wrong] += 500, 8000
    map_with_reason("block", places_m, wrong)


def frozen():
    places_m, wrong = walker(), range(FIRST, FIRST + 14)
    places_m[wrong] = places_m[FIRST - 1]
    map_with_reason("frozen", places_m, wrong, margin=10)


def reach():
    places_m = walker()
    places_m[FIRST] += 300, 2500
    judged = clean(places_m, [FIRST])
    reach_km = judged.move.provenance["tracks"]["ada"]["learned"]["speed_cap"]["reach_m"] / 1000
    figure, (ax, chart) = style.figure(1, 2, size=(6.6, 2.6))
    centre = draw_map(ax, places_m, judged, slice(FIRST - 12, FIRST + 12))[11]
    ax.add_patch(Circle(centre, reach_km, color=style.SKY, alpha=0.25, linewidth=0))
    style.set_title(ax, "The reach from one fix")

    steps_km = np.hypot(*np.diff(places_m, axis=0).T) / 1000
    days, is_removed = np.arange(len(steps_km)) / 96, judged["is_outlier"].to_numpy()
    at_spike = is_removed[1:] | is_removed[:-1]
    chart.axhspan(0, reach_km, color=style.SKY, alpha=0.25, linewidth=0)
    chart.plot(days[~at_spike], steps_km[~at_spike], ".", color=KEPT, markersize=2)
    chart.plot(days[at_spike], steps_km[at_spike], "o", color=REMOVED, markersize=4.5)
    for text, day, km in (
        (f"reach: {reach_km:.1f} km in 15 min", 0, reach_km + 0.07),
        ("to the spike\nand back", days[FIRST] + 0.3, steps_km[FIRST] - 0.2),
    ):
        chart.text(day, km, text, fontsize=9, color=style.INK)
    chart.set(xlabel="day", ylabel="step length (km)", ylim=(0, 3))
    style.set_title(chart, "Every step of the track")
    save(figure, "reach")


def off_animal():
    deer = roam(30, at=(9000, 0), seed=1, range_m=800)
    places_m = np.concatenate([lie(5, (0, 0)), deer, lie(12, deer[-1]), lie(3, (0, 0))])
    with warnings.catch_warnings(action="ignore", category=mc.TrackWarning):
        status = life(places_m).move.clean_track(remove=False)["fix_status"]
    days, km = np.arange(len(places_m)) / 24, np.hypot(*places_m.T) / 1000
    figure, ax = style.figure(size=WIDE)
    for name, colour in ("kept", KEPT), ("off_animal", OFF_ANIMAL):
        ax.plot(days[status == name], km[status == name], ".", color=colour, ms=2.5, label=name)
    for text, day, height_km in (
        ("at the field station", 0, 0.7),
        ("fetched", 46.5, 0.7),
        ("on the deer", 16, km.max() + 0.4),
        ("dropped", 38, km[-100] + 0.7),
    ):
        ax.text(day, height_km, text, fontsize=9, color=style.INK)
    ax.set(xlabel="day", ylabel="km from the station", ylim=(-0.5, km.max() + 1.5))
    ax.legend(loc="lower center", frameon=False, fontsize=9, markerscale=3)
    save(figure, "off_animal")


for draw in (spike, run, block, frozen, reach, off_animal):
    draw()
