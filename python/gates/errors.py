"""The exceptions that gates raises on purpose."""


class GatesError(Exception):
    """No verdict was possible. The message names the cause and the remedy."""


class Interrupted(BaseException):
    """A signal ended the commands that a gate was running."""

    def __init__(self, signal: int) -> None:
        self.signal = signal
