"""What an outsider needs to check the trail, free of Django."""
