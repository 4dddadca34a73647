"""Synthetic fish that the program draws, and a demo trained on them."""
