"""The product beside its peers. Run the modules with `python -m` from the repository's root."""
