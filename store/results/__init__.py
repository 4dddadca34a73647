"""Labels, batches and tracks, resolved against a data set into the table that every download shows."""
