"""Rules that take their thresholds from the data, and try every move before making it."""
