"""A package, so that it is not shadowed by the one of this name that sleap-io installs."""
