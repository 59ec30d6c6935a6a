"""Read users' files, and write GIS files and the Movebank hand-back."""
