"""What a Label Studio ML back end needs: a project's configuration, and its tasks' images."""
