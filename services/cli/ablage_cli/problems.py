"""How a command says that it cannot go on."""

# A service that ends with this code needs its operator, so `ablage up` does not start it again. From sysexits.h.
CANNOT_START = 78
# What a shell reports after Ctrl-C.
INTERRUPTED = 130


class Problem(Exception):
    """Shown as one plain message, with no traceback."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code
