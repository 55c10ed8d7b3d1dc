"""The one exception that users see as a message, without a traceback."""


class DepthboundError(ValueError):
    """Bad input or a fault of the surroundings. The message names the cause."""


def message_of(error: DepthboundError | OSError) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return str(error)
