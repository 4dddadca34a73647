"""What people call: the HTTP API, the web page, the command line and the launcher."""
