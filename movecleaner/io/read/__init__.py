"""Files become tables: one step decides on a `Schema`, and a second parses rows under it."""
