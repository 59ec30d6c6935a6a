"""Draw before_after.png from the example study: python docs/make_picture.py"""

from pathlib import Path

import movecleaner as mc
from movecleaner.plotting import style

DOCS = Path(__file__).resolve().parent

study = mc.read(DOCS.parent / "data" / "example.csv")
storks = study[study.move.track_id != "Cleo"].move.clean_track(remove=False)
raw = storks[storks["fix_status"].isin(["kept", "outlier"])]
near = raw[raw.geometry.y > 0]

figure, axes = style.figure(1, 2, size=(8.6, 3.3), sharey=True)
panels = {"As the tags wrote it": raw, "After clean_track()": storks.move.kept()}
for ax, (title, fixes) in zip(axes, panels.items(), strict=True):
    style.set_up_map(ax, near.geometry.x, near.geometry.y)
    style.set_title(ax, title)
    for colour, (_, own) in zip(
        style.TRACK_COLOURS, fixes.groupby(fixes.move.track_id), strict=False
    ):
        ax.plot(own.geometry.x, own.geometry.y, ".-", color=colour, linewidth=0.8, markersize=2)
    wrong = fixes[fixes["is_outlier"]].geometry
    ax.plot(wrong.x, wrong.y, "o", color=style.VERMILION, markersize=3.5)
figure.savefig(DOCS / "before_after.png", dpi=110)
