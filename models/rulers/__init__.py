"""Finding a ruler anywhere in a picture, for its scale."""
