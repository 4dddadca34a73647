"""Landmark models, learned from marked images."""
