"""What has been published, and what each viewer has still to be sent. No sockets."""

import msgspec

from evotick_runtime.telemetry.feed import Feed
from evotick_runtime.telemetry.schema import (
    MAX_MESSAGE_BYTES,
    Dropped,
    Frame,
    Generation,
    Message,
    Paths,
    TickMessage,
    to_plain,
)

KEPT_TICKS = 600

# How many of each kind are kept for late and slow viewers. The fitness curve is kept whole.
_CAPACITIES: dict[type[Message], int | None] = {TickMessage: KEPT_TICKS, Frame: 1, Generation: None, Paths: 1}

encode = msgspec.msgpack.Encoder(enc_hook=to_plain).encode


class Broadcast:
    def __init__(self) -> None:
        self.feeds = {kind: Feed(capacity) for kind, capacity in _CAPACITIES.items()}
        self.oversized = 0

    def publish(self, message: Message) -> None:
        encoded = encode(message)
        if len(encoded) > MAX_MESSAGE_BYTES:
            self.oversized += 1
        else:
            self.feeds[type(message)].append(encoded)


class Subscription:
    """One viewer's place in a broadcast."""

    def __init__(self, broadcast: Broadcast) -> None:
        self._feeds = broadcast.feeds
        self._positions: dict[type[Message], int] = {}
        self.dropped_ticks = 0

    def take(self) -> list[bytes]:
        """Return the messages that this viewer has not had, after a notice of any ticks that it lost."""
        messages = []
        for kind, feed in self._feeds.items():
            unread = feed.read(self._positions.get(kind))
            self._positions[kind] = unread.position
            if kind is TickMessage and unread.missed:
                self.dropped_ticks += unread.missed
                messages.append(encode(Dropped(unread.missed)))
            messages += unread.messages
        return messages
