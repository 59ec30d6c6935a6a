"""From a table to tracks: each animal's usable fixes, as arrays, and their geometry."""
