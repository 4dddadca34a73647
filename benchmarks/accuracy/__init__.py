"""Errors and confidences of models with no options, beside dlib and recorded rivals."""
