"""When a tag was on the animal: as a sheet gives it, and as the fixes show it."""
