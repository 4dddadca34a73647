"""Procrustes analysis beside ktch, and rulers."""
