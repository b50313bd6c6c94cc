"""How fast readings may go to a broker that limits their rate."""

import math

_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 10.0
_PAUSE_SHARE = 0.1  # of the time since the broker last accepted one
_BURST_S = 0.05  # a late wake-up is made good


class Pace:
    """A quota is found as TCP finds a link's: the window halves at a refusal, and grows with acceptances."""

    def __init__(self, most_per_s: float | None) -> None:
        self.window = math.inf  # how many may be in flight
        self.send_at = -math.inf
        self._gap_s = 1 / most_per_s if most_per_s else 0.0
        self._refused_since: float | None = None
        self._paused_until = -math.inf

    def sent(self, now: float) -> None:
        self.send_at = max(self.send_at, now - _BURST_S) + self._gap_s

    def accepted(self) -> None:
        self.window += 1 / self.window
        self._refused_since = None

    def over_quota(self, now: float, in_flight: int) -> float:
        """Slow down. Returns for how long the broker has accepted nothing."""
        if self._refused_since is None:
            self._refused_since = now
        refused_s = now - self._refused_since
        if now >= self._paused_until:  # else it was sent before the pause began
            self.window = max(min(self.window, in_flight) / 2, 1.0)
            pause = min(max(_PAUSE_SHARE * refused_s, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S)
            self._paused_until = now + pause
            self.send_at = max(self.send_at, self._paused_until)
        return refused_s
