"""From a GeoDataFrame to sorted arrays in metres and seconds."""
