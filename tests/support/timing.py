"""Times calls by turns, so that a machine's changing speed affects all alike."""

import statistics
import time

TURNS = 7


def milliseconds_each(call, seconds, pause):
    time.sleep(pause)
    calls, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds or calls == 0:
        call()
        calls += 1
    return 1000 * spent / calls


def race(calls, seconds, pause=0):
    """The median milliseconds of each call, after a turn to warm up. None stays None. Threads sleep in a pause."""
    turns = [[call and milliseconds_each(call, seconds / TURNS, pause) for call in calls] for _ in range(TURNS + 1)]
    return [times[0] and statistics.median(times[1:]) for times in zip(*turns, strict=True)]
