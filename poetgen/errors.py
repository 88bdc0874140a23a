"""The errors that poetgen raises on purpose."""

import errno

from poetgen.language import _

_SYSTEM_REASONS = {
    errno.ENOENT: _("No such file or directory"),
    errno.EACCES: _("Permission denied"),
    errno.EISDIR: _("Is a directory"),
    errno.ENOTDIR: _("Not a directory"),
    errno.EEXIST: _("File exists"),
    errno.ENOSPC: _("No space left on device"),
    errno.EROFS: _("Read-only file system"),
    errno.ENAMETOOLONG: _("File name too long"),
}


class PoetgenError(ValueError):
    """A mistake that the user can fix. The message names the cause and the fix."""


class ConflictError(PoetgenError):
    """No poem can satisfy the request."""


def system_reason(error: OSError) -> str:
    """Python gives the system's words in English, whatever the locale."""
    return _SYSTEM_REASONS.get(error.errno or 0, error.strerror or str(error))
