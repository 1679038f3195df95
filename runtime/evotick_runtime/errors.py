"""The two kinds of failure that users are told about without a traceback."""


class EvotickError(Exception):
    """A failure whose message names the cause and, where there is one, the fix."""


class InputError(EvotickError, ValueError):
    """A mistake in a file, a setting or an argument. Commands exit with status 2."""


class DeviceError(EvotickError):
    """A robot, chip or camera failed or cannot be reached. Commands exit with status 1."""
