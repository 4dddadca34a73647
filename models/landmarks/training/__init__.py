"""Training a landmark model: the choice of locator, validation and the report."""
