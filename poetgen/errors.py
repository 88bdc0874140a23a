"""The errors that poetgen raises on purpose."""


class PoetgenError(ValueError):
    """A mistake that the user can fix. The message names the cause and the fix."""


class ConflictError(PoetgenError):
    """No poem can satisfy the request."""
