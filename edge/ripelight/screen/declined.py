"""The screen turns a request down."""

from ripelight.notices import Code, notice


class Declined(Exception):
    def __init__(self, status: int, code: Code, **values: str) -> None:
        self.status, self.notice = status, notice(code, **values)
