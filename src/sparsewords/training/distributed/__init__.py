"""Training on several machines. Only `team` and `connection` know of Ray."""
