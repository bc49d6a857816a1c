"""The one exception that gates raises on purpose."""


class GatesError(Exception):
    """No verdict was possible. The message names the cause and the remedy."""
