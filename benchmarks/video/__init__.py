"""Tracking through video: accuracy, identities, speed, memory and scaling."""
