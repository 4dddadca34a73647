"""Data sets: images, their labels, and how uploads are added to them."""
