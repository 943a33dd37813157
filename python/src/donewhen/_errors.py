class DonewhenError(Exception):
    """A refusal or an outage. `code` is the service's own, such as `unauthorized`, `run_closed` or `unavailable`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"
