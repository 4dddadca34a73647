"""Context models, learned from one box."""
