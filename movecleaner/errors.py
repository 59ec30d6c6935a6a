"""The error and the warnings that movecleaner raises."""


class InputError(ValueError):
    """The table, file or parameter cannot be used. The message says what to do."""


class MissingColumnError(InputError):
    """A detector lacks the columns that it reads. In a cascade it abstains instead."""

    def __init__(self, message: str, column: object = None) -> None:
        super().__init__(message)
        self.column = column


class MovecleanerWarning(UserWarning):
    """Base class of movecleaner's warnings."""


class TrackWarning(MovecleanerWarning):
    """Something about one track deserves a look. The message names the track."""


class ConvergenceWarning(MovecleanerWarning):
    """A model fit stopped before it had converged."""
