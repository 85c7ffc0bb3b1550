"""The waiting route's sleep, which costs no thread and no database connection for each agent."""
