"""Files of choices that Python and the review page must both read, and read alike."""

import pandas as pd
from samples import two_animals

HEADER = "track_id,timestamp,lon,lat,action,until\n"


def awkward_table():
    """The fixes are ten minutes apart, from 00:00:17.25 on the first of May. Row 50 is a spike."""
    table = two_animals().replace({"track_id": {"ada": "007", "bo": "=1+1"}})
    table["timestamp"] += pd.Timedelta("17.25s")
    return table


SPIKE = "{},{}".format(*awkward_table().get_coordinates().loc[50])
# Each file's lines, and the rows that are then not kept.
READ = [
    (f"007,2024-05-01T08:20:17.250Z,{SPIKE},keep,", []),
    (f"007,2024-05-01 10:20:17.25+02:00,{SPIKE}, Keep ,", []),
    (f"007,2024-05-01 08:20,{SPIKE},keep,", []),
    (f"7,01.05.2024 08:20,{SPIKE},keep,", []),
    (f"7,5/1/24 8:20 AM,{SPIKE},keep,", []),
    (f"7,45413.34742,{SPIKE},keep,", []),  # Excel's number.
    (f"007,2024-05-01 08:20:01,{SPIKE},keep,", [50]),
    ("007,2024-05-01 08:20,8,47,keep,", [50]),
    ("007,2024-05-01T00:20:17.250Z,,,remove,2024-05-01T00:40:17.250Z", [2, 3, 4, 50]),
    ("007,2024-05-01T00:20:17.251Z,,,remove,2024-05-01T00:40:17.249Z", [3, 50]),
    ("7,2024-05-01 00:20,,,remove,2024-05-01 00:40", [2, 3, 4, 50]),
    ("7,01/05/2024 00:20,,,remove,01/05/2024 00:40", [2, 3, 4, 50]),
    ("7,05/01/2024 00:20,,,remove,05/01/2024 00:40", [2, 3, 4, 50]),
    ("007,01.05.2024 00.20,,,remove,01.05.2024 00.40", [2, 3, 4, 50]),
    ("007,20240501T002000,,,remove,20240501T004017", [2, 3, 4, 50]),
    ("007,start,,,remove,20240501T000000", [50]),
    ("007,45413.01389,,,remove,45413.02778", [2, 3, 4, 50]),
    ("007,45413.98,,,remove,45413", [50, 142, 143]),
    ("007,2024-05-01 23:35,,,remove,2024-05-01", [50, 142, 143]),
    ("007,start,,,remove,2024-05-01T00:10:17Z", [0, 1, 50]),
    ("'=1+1,2024-05-02T08:55:00Z,,,remove, End", [50, 398, 399]),
    ("007,start,,,keep,end", []),
    ("007,start,,,remove,end\n007,2024-05-01T00:20Z,,,keep,end", [0, 1]),
    ("007,2024-05-01 00:20,,,deploy-on,", [0, 1, 50]),
    ("007,2024-05-01,,,deploy-off,", [50, *range(144, 200)]),
    ("007,2024-05-01,,,deploy-off,\n007,2024-05-02 08:50,,,Deploy-off,", [50, 198, 199]),
    ("007,2024-05-01,,,deploy-off,\n007,end,,,deploy-off,", [50]),
    ("007,2024-05-02 08:50,,,deploy-off,\n007,start,,,keep,end", [198, 199]),
    ("007,start,,,reviewed,2024-05-01", [50]),
]
# Each line, and words of Python's message.
REFUSED = [
    ("007,2024-05-01T08:20:17Z,,,remove,", "cannot be read"),
    ("007,20:17.3,8.1,47.1,keep,", r"007, 20:17\.3.*cannot be read"),
    ("007,2024-05-01T08:20:17Z,8.1,47.1,maybe,", "maybe.*cannot be read"),
    ("007,2024-04-31 08:20,8.1,47.1,keep,", "cannot be read"),
    ("007,2024-05-02,,,remove,2024-05-01", "later time"),
    ("007,2024-05-01,8.1,47.1,remove,2024-05-02", "no position"),
    ("007,start,8.1,47.1,remove,", "cannot be read"),
    ("007,01/05/2024 10:00,,,remove,06/06/2024 10:00", "day or the month"),
    ("007,2024-05-01,,,deploy-off,2024-05-02", "only a time"),
    ("007,,,,deploy-off,", "only a time"),
]
