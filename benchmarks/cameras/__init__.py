"""Calibration and triangulation beside aniposelib."""
