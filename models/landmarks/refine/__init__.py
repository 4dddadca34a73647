"""The steps that finish any locator's points."""
