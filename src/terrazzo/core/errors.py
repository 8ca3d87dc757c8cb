"""The errors terrazzo raises. Each message names the cause and the fix, in one line."""


class TerrazzoError(ValueError):
    """Base of every error that the user can put right."""


class InputError(TerrazzoError):
    """An array or an option cannot be used as given."""


class ReadError(TerrazzoError):
    """A file is missing, damaged or ambiguous."""


class WriteError(TerrazzoError):
    """A result cannot be written where or how it was asked for."""


class MissingExtraError(TerrazzoError):
    """An optional dependency is not installed."""


def shortened(text: object, most: int = 60) -> str:
    """Text from a file or a library, made fit to quote in a one-line message."""
    line = " ".join(str(text).split())
    return line if len(line) <= most else f"{line[:most]}..."
