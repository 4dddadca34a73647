"""Context models by the root protocol, and the experiments of Goh, West and Okada."""
