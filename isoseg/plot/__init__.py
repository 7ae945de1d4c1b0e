"""Figures and HTML: the only code that uses matplotlib."""
