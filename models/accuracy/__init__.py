"""How well predictions agree with labels, for training and evaluation reports alike."""
