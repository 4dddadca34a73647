"""The mathematics: arrays in, arrays out. No files, HTTP or Redis."""
