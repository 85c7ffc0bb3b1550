"""Drive a real server while its parts fail, then check what was promised. See docs/reliability.md."""
