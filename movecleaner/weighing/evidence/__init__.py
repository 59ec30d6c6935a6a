"""The named numbers by which a run is judged. Each file measures one topic, and words it."""
