"""Each landmark on its own: mixtures, candidates and the search by parts."""
