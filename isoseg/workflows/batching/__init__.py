"""The steps of `batch`."""
