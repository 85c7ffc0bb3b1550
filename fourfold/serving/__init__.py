"""Running Fourfold: its processes, and what stands between the web server and Django."""
