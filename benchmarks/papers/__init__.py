"""The headline experiments of the two papers that the methods build on."""
