"""An action's `operation` block: what the gateway reads, runs and compensates. Nothing here executes it."""
