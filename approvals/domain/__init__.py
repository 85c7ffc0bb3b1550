"""The rules of a request's life, free of Django, the database and the clock."""
