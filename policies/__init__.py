"""Policy versions, and the directory of people, roles, agents and keys."""
