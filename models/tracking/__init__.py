"""Following objects through a video, and telling who is who."""
