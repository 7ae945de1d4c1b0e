"""The Model, its file format, and applying it to tiles."""
