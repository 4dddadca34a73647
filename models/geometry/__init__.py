"""Transforms, the canonical space and voting."""
