"""Times calls by turns, so that a machine's changing speed affects all alike."""

import statistics
import time

TURNS = 7


def milliseconds_each(call, seconds):
    calls, start = 0, time.perf_counter()
    while (spent := time.perf_counter() - start) < seconds or calls == 0:
        call()
        calls += 1
    return 1000 * spent / calls


def race(calls, seconds):
    """The median milliseconds of each call, after a turn to warm up. None stays None."""
    turns = [[call and milliseconds_each(call, seconds / TURNS) for call in calls] for _ in range(TURNS + 1)]
    return [times[0] and statistics.median(times[1:]) for times in zip(*turns, strict=True)]
