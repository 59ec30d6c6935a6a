"""The style of every figure and page, and the map of tracks."""
