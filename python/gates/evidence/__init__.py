"""What several gates read."""
