"""No usable spectrum could be taken."""

from ripelight.notices import Code, notice
from ripelight.store.records import ScanRecord


class Refused(Exception):
    def __init__(self, code: Code, scan: ScanRecord | None = None, **values: str | float) -> None:
        self.code, self.notice = code, notice(code, **values)
        self.scan = scan  # the raw counts, where there were any
        # The operator gets the notice. A driver's own words are for the log, and for `doctor`.
        cause = values.get("cause")
        super().__init__(f"{self.notice.text} ({cause})" if cause else self.notice.text)
