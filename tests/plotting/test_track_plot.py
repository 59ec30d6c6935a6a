import numpy as np
import pandas as pd
import pytest
from samples import GEOD, displace, walk

from movecleaner import InputError
from movecleaner.plotting import style


def drawn(table, *tracks):
    figure = table.move.plot(*tracks)
    figure.canvas.draw()
    return figure


def titles(figure):
    return [ax.get_title("left") for ax in figure.axes]


def lines(ax, label):
    return [line for line in ax.lines if line.get_label() == label]


def test_the_removed_fix_is_marked_on_the_map_and_among_the_speeds(gdf):
    figure = drawn(gdf.to_crs(3035).move.clean_track(remove=False))
    assert titles(figure) == ["ada", "199 kept, 1 removed", "bo", "200 kept, 0 removed"]
    (on_map,), (on_chart,) = (lines(ax, "physiological") for ax in figure.axes[:2])
    assert on_map.get_xydata()[0] == pytest.approx(gdf.geometry[50].coords[0])
    assert on_map.get_color() == style.class_colour("physiological")
    assert on_chart.get_ydata()[0] == pytest.approx(56_000 / 600, rel=0.01)
    assert len(lines(figure.axes[0], "kept")[0].get_xdata()) == 199


@pytest.mark.parametrize("judged", [True, False])
@pytest.mark.parametrize("fix", [0, 80])
def test_an_outlier_on_another_continent_does_not_shrink_the_track(judged, fix):
    track = displace(walk(), fix, 8_000_000, bearing_deg=250)
    ax = drawn(track.move.clean_track(remove=False) if judged else track).axes[0]
    assert ax.get_xlim() == pytest.approx(drawn(track.drop(fix)).axes[0].get_xlim(), abs=0.01)
    assert ax.get_xlabel().startswith("1 off the map, up to ")


def test_trips_of_one_fix_from_a_nest_stay_on_the_map():
    nest = displace(walk(step_m=3), slice(10, None, 20), 30_000)
    assert drawn(nest).axes[0].get_ylim()[1] > nest.geometry.y.max()


def test_a_track_crosses_the_antimeridian_unbroken():
    track = walk(start=(179.99, 60), turn_deg=90, seed=3)
    assert track.geometry.x.min() < 0 < track.geometry.x.max()
    assert np.abs(np.diff(lines(drawn(track).axes[0], "kept")[0].get_xdata())).max() < 0.1


def test_many_tracks_share_one_map():
    study = pd.concat([walk(12, seed=n, name=f"bird {n}") for n in range(120)])
    figure = drawn(study)
    assert titles(figure) == ["120 tracks", "1,440 fixes"]
    assert len(lines(figure.axes[0], "kept")) == 120


def test_tracks_are_chosen_by_name_or_number(gdf):
    assert titles(drawn(gdf, "bo"))[::2] == ["bo"]
    assert titles(drawn(gdf.assign(track_id=np.repeat([7, 8], 200)), [8]))[::2] == ["8"]
    with pytest.raises(InputError, match=r"no track 'cy' to draw\. Choose among 'ada', 'bo'"):
        gdf.move.plot(["ada", "cy"])


def test_a_name_is_not_read_as_a_formula():
    assert titles(drawn(walk(name="$x^$")))[0] == r"\$x^\$"


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(("n", "step_m"), [(1, 200), (2, 200), (30, 1e-9)])
def test_the_smallest_tracks_are_drawn(n, step_m):
    ax = drawn(walk(n, step_m=step_m)).axes[0]
    assert ax.get_xlim()[0] < 8 < ax.get_xlim()[1] < 8.1


def test_a_track_of_nothing_but_outliers_is_drawn():
    figure = drawn(walk(20).assign(fix_status="outlier", is_outlier=True))
    assert len(lines(figure.axes[0], "outlier")[0].get_xdata()) == 20


def test_ellipses_have_their_size_and_bearing():
    track = walk(3, start=(179.99, 60)).assign(
        semi_major_m=[9000, np.nan, 9000], semi_minor_m=2000, ellipse_deg=30
    )
    rims = drawn(track).axes[0].collections[0].get_paths()
    lon, lat = rims[0].vertices.T
    bearing, _, radius_m = GEOD.inv(np.full_like(lon, 179.99), np.full_like(lat, 60), lon, lat)
    assert len(rims) == 2
    assert np.ptp(lon) < 1
    assert (radius_m.max(), radius_m.min()) == pytest.approx((9000, 2000))
    assert bearing[radius_m.argmax()] % 180 == pytest.approx(30)
