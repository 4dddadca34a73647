"""The locator for objects with a steady look: a template search and a cascade on gradient channels."""
