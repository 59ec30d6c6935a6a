"""Simulated light loggers."""

import geopandas as gpd
import numpy as np
import pandas as pd
from samples import GEOD


def route(first_day, *stops):
    """Return a track through stops of (day, lon, lat)."""
    days, lon, lat = np.array(stops, dtype=float).T
    times = pd.Timestamp(first_day, tz="UTC") + pd.to_timedelta(days, unit="D")
    return gpd.GeoDataFrame({"timestamp": times}, geometry=gpd.points_from_xy(lon, lat, crs=4326))


def judge(track, truth):
    """Return each day's error in km, and whether both its intervals hold the truth."""
    now, known = ((t.timestamp - truth.timestamp[0]).dt.total_seconds() for t in (track, truth))
    lon, lat = np.interp(now, known, truth.geometry.x), np.interp(now, known, truth.geometry.y)
    km = GEOD.inv(track.geometry.x, track.geometry.y, lon, lat)[2] / 1000
    held = (lon - track.lon_q05) % 360 <= track.lon_q95 - track.lon_q05
    return pd.DataFrame({"km": km, "held": held & (track.lat_q05 <= lat) & (lat <= track.lat_q95)})


def open_profile(browser, readings, folder):
    from selenium.webdriver.support.wait import WebDriverWait

    from movecleaner.light import profile_page

    browser.get(profile_page(readings, folder / "a.html").as_uri())
    WebDriverWait(browser, 30, 0.02).until(
        lambda b: b.find_elements("css selector", "[data-ready]")
    )
