"""Write light_logger.lux, a simulated logger, and light_logger_truth.csv, where its bird was.

The bird breeds in Sweden, stops in Italy and the Sahel, and winters in the Congo basin.
"""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from movecleaner import light

HERE = Path(__file__).parent
STOPS = [  # Arrival, departure, longitude, latitude.
    ("2023-07-10", "2023-08-10", 13.5, 56.0),
    ("2023-08-15", "2023-08-27", 11.0, 44.5),
    ("2023-09-02", "2023-10-20", 8.0, 12.5),
    ("2023-10-27", "2023-11-18", 19.0, -2.0),
]
HEADER = """Simulated by data/make_light.py, in the format of a Migrate Technology logger
Logger number: SIM01
LIGHT: Sampled every minute with max light recorded every 10mins.
Start of logging (DD/MM/YYYY HH:MM:SS): 10/07/2023 00:00:00
End of logging (DD/MM/YYYY HH:MM:SS): 18/11/2023 00:00:00
Drift (secs): 0.
DD/MM/YYYY HH:MM:SS\tlight(lux)
"""

times = pd.to_datetime([day for stop in STOPS for day in stop[:2]], utc=True)
lon, lat = np.repeat([stop[2:] for stop in STOPS], 2, axis=0).T
route = gpd.GeoDataFrame({"timestamp": times}, geometry=gpd.points_from_xy(lon, lat, crs=4326))

readings = light.simulate(route, interval_min=10, random_state=1)
in_nest_box = readings["timestamp"].between("2023-07-24 02:00Z", "2023-07-24 06:30Z")
readings.loc[in_nest_box, "light"] = readings["light"].min()
rows = readings[["timestamp", "light"]].to_csv(
    sep="\t", header=False, index=False, date_format="%d/%m/%Y %H:%M:%S", lineterminator="\n"
)
(HERE / "light_logger.lux").write_text(HEADER + rows)

noons = pd.date_range(times[0] + pd.Timedelta(hours=12), times[-1])
days, known = ((t - times[0]).total_seconds() for t in (noons, times))
truth = {"date": noons.date, "lon": np.interp(days, known, lon), "lat": np.interp(days, known, lat)}
pd.DataFrame(truth).round(2).to_csv(HERE / "light_logger_truth.csv", index=False)
