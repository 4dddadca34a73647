"""Finding the root in every training image, from one box."""
