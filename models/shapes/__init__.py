"""Measurements and the analysis of shape."""
