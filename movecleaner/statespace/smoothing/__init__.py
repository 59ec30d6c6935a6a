"""The movement model on the globe: from a track's fixes to its most likely path."""
