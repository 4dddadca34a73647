"""Rigs of cameras, what each camera saw, and the points in space that jobs make of it."""
