"""A tag's life: before release, on the animal, and after."""
