import random

from evotick_runtime.telemetry.feed import Feed


def filled(capacity, count):
    feed = Feed(capacity)
    for number in range(count):
        feed.append(b"%d" % number)
    return feed


def test_a_new_reader_gets_what_is_kept_and_has_missed_nothing():
    assert filled(3, 5).read(None) == ([b"2", b"3", b"4"], 0, 5)


def test_a_reader_at_the_edge_loses_nothing_and_one_past_it_skips_to_the_newest():
    feed = filled(3, 5)
    assert feed.read(2) == ([b"2", b"3", b"4"], 0, 5)
    assert feed.read(1) == ([b"4"], 3, 5)
    assert feed.read(5) == ([], 0, 5)


def test_every_message_is_either_read_once_in_order_or_counted_as_missed():
    chance, feed, position, expected = random.Random(1), Feed(8), 0, 0
    for _ in range(2000):
        for _ in range(chance.randrange(14)):
            feed.append(b"%d" % feed.published)
        messages, missed, position = feed.read(position)
        expected += missed
        assert [int(message) for message in messages] == list(range(expected, expected + len(messages)))
        expected += len(messages)
        assert expected == feed.published
