"""The pages under /evidence/."""
