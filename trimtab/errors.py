"""Every error that Trimtab raises on purpose. Each message names the cause and the mend."""


class TrimtabError(Exception):
    """The root of the tree. `field` is the part of the input at fault, where there is one."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class InvalidInput(TrimtabError):
    """The input is malformed or past a limit."""


class Unsatisfiable(InvalidInput):
    """No rule can meet the correction."""


class Forbidden(TrimtabError):
    """The caller's key doesn't allow it."""


class NotFound(TrimtabError):
    """No such collection, document, rule or concept."""


class Conflict(TrimtabError):
    """The request disagrees with what is stored: another model, or a contradicting rule."""


class ModelUnavailable(TrimtabError):
    """A model can't be downloaded, loaded or run."""


class StoreUnavailable(TrimtabError):
    """The database can't be opened or written."""
