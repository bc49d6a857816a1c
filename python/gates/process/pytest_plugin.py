"""The `spawn_supervised` fixture."""
