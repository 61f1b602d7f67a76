"""Wall time and peak memory of a call."""

import gc
import time
import tracemalloc


def seconds(run, prepare, repeats=5):
    """The best of several runs after one to warm up. `prepare` makes each run's input, off the clock."""
    times = []
    for _ in range(repeats + 1):
        data = prepare()
        gc.collect()
        started = time.perf_counter()
        run(data)
        times.append(time.perf_counter() - started)
    return min(times[1:] or times)


def peak_bytes(run, prepare):
    """The most that the call has allocated at once, results included. numpy and numba both report to tracemalloc."""
    data = prepare()
    tracemalloc.start()
    try:
        run(data)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
