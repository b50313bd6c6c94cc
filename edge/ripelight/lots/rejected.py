"""Bad input that an operator can meet, and so must be said in either language."""

from ripelight.errors import InputError
from ripelight.notices import Code, notice


class Rejected(InputError):
    def __init__(self, code: Code, **values: str | float) -> None:
        self.notice = notice(code, **values)
        super().__init__(self.notice.text)
