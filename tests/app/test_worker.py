"""Ending one of the page's jobs, at whatever moment."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.app.pages import wait_until

PROGRAM = """
import asyncio, os, time
from joblib import Parallel, delayed
from sklearn_uff.app import _worker

def job(send):
    send(os.getpid())
    Parallel(2)(delayed(time.sleep)(600) for _ in range(2))

async def main():
    _worker._POLL_SECONDS = 0.001
    _worker.start_early(["joblib"])
    for milliseconds in *range(0, 60, 5), 1000:  # most while joblib starts its workers
        news = asyncio.Queue()
        task = asyncio.create_task(_worker.in_process(job, news.put_nowait))
        print(await news.get())
        await asyncio.sleep(milliseconds / 1000)
        task.cancel()

if __name__ == "__main__":
    asyncio.run(main())
"""


def live_sessions():
    sessions = set()
    for process in psutil.process_iter(["status"]):
        if process.info["status"] != psutil.STATUS_ZOMBIE:
            with suppress(OSError):
                sessions.add(os.getsid(process.pid))
    return sessions


@pytest.mark.skipif(os.name != "posix", reason="Process groups are POSIX's.")
def test_a_cancelled_job_prints_nothing_and_leaves_no_process(tmp_path):
    (program := tmp_path / "cancel.py").write_text(PROGRAM)
    done = subprocess.run(
        [sys.executable, program], capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    jobs = set(map(int, done.stdout.split()))
    assert len(jobs) == 13
    wait_until(lambda: not jobs & live_sessions())
