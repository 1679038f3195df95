"""Run a command or a Python statement in a process of its own, and measure it."""

import json
import os
import subprocess
import sys
import tempfile
import time


def timed(line, cwd=None):
    """Return its wall time, the peak memory of its largest process, and the JSON that it printed last."""
    with tempfile.TemporaryFile("w+") as errors:
        start_s = time.perf_counter()
        process = subprocess.Popen(list(map(str, line)), cwd=cwd, stdout=subprocess.PIPE, stderr=errors, text=True)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        figures = {
            "seconds": round(time.perf_counter() - start_s, 3),
            "peak_mb": round(usage.ru_maxrss / 1024),
        }
        errors.seek(0)
        assert status == 0, f"{line} failed: {errors.read()[-2000:]}"
    last = output.splitlines()[-1] if output else ""
    return (json.loads(last) if last.startswith("{") else {}) | figures


def command(*arguments, cwd=None):
    return timed([sys.executable, "-m", "evotick", *arguments, "--json"], cwd)
