"""No usable spectrum could be taken."""

from ripelight.notices import Code, notice
from ripelight.store.records import ScanRecord


class Refused(Exception):
    def __init__(self, code: Code, scan: ScanRecord | None = None, **values: str | float) -> None:
        self.code, self.notice = code, notice(code, **values)
        self.scan = scan  # the raw counts, where there were any
        super().__init__(self.notice.text)
