"""Tracking through video: staying on the animal, who is who, and memory."""
