"""Model files, their versions and their aliases."""
