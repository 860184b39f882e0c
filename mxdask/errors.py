"""Errors that a user can mend. Each message names the cause and the cure."""


class MxdaskError(Exception):
    """The base of every error that mxdask raises on purpose.

    ``options`` holds the names of the arguments at fault, where they are known.
    """

    def __init__(self, message: str = "", *options: str) -> None:
        super().__init__(message)
        self.options = options


class InputError(MxdaskError, ValueError):
    """The data cannot be read as a network, or does not suit the measure."""


class NoRowsError(InputError):
    """The data is a table with no rows, which an append takes as nothing to add."""


class OptionError(MxdaskError, ValueError):
    """An argument has a value that makes no sense."""


class LimitError(MxdaskError):
    """The job is past a stated limit."""


class ConvergenceError(MxdaskError):
    """An iteration did not reach its tolerance."""


class OutputError(MxdaskError):
    """A result cannot be written without losing something."""


class ClusterError(MxdaskError):
    """The Dask cluster cannot be reached or cannot do the work."""


class StoreError(MxdaskError):
    """A store or a saved result is damaged, or of a newer format."""
