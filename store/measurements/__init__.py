"""Measurements and scales of data sets, results and replies."""
