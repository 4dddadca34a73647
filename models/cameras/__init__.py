"""Three dimensions from several cameras: calibration, triangulation, and checks of both."""
