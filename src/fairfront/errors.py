"""The failures that users are meant to read."""


class FairfrontError(Exception):
    """Work that could not be done, such as limits that no model meets. The command exits with 1."""

    status = 1


class InputError(FairfrontError, ValueError):
    """Bad input or configuration. The message names the cause and the remedy. The command exits with 2."""

    status = 2
