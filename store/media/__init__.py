"""Image and video files to arrays."""
