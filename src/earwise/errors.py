"""What earwise raises and warns with."""


class EarwiseError(ValueError):
    """A problem the user can put right; the message says how, in one line."""


class EarwiseWarning(UserWarning):
    """A fault in a recording that did not stop its analysis."""


class DiskFullError(EarwiseError):
    """There is no room for an output, and so none for any that would follow."""
