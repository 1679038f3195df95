"""How long to leave a device alone before connecting again."""

FIRST_DELAY_S = 0.05
# Short, because a robot that has no dead-man is still driving while we wait.
LONGEST_DELAY_S = 0.5


class Backoff:
    def __init__(self) -> None:
        self._delay_s = FIRST_DELAY_S

    def next_delay_s(self) -> float:
        delay_s, self._delay_s = self._delay_s, min(2 * self._delay_s, LONGEST_DELAY_S)
        return delay_s

    def reset(self) -> None:
        """Call on a real answer. A server that only accepts and hangs up has not earned it."""
        self._delay_s = FIRST_DELAY_S
