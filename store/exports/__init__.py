"""Writers. Each takes a resolved table, and knows nothing of data sets or jobs."""
