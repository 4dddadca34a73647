"""The paper's pipelines, in which matched fragments vote for the root."""
