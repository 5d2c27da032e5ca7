"""The failures that users are meant to read."""


class FairfrontError(Exception):
    """Work that could not be done, such as limits that no model meets. The command exits with 1."""

    status = 1


class InputError(FairfrontError, ValueError):
    """Bad input or configuration. The message names the cause and the remedy. The command exits with 2."""

    status = 2


class FairfrontWarning(UserWarning):
    """Something that a user should know of a result, which is still right."""


class DriftWarning(FairfrontWarning):
    """New traffic is flagged far more or less often than the detector promised."""


class DataWarning(FairfrontWarning):
    """The input holds values of a kind that training never saw."""


class HindsightWarning(FairfrontWarning):
    """The detector's figures are those of an archive, and do not hold for new reviews."""
