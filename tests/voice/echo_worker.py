"""A worker that returns its job, or does what the job says."""

import os
import time

from antiphon.voice.worker import serve


def do(job, payload, called_off):
    if job.get("do") == "crash":
        os._exit(1)
    if job.get("do") == "raise":
        raise ValueError
    while job.get("do") == "wait" and not called_off():
        time.sleep(0.01)
    return job, payload


if __name__ == "__main__":
    serve(lambda: ({}, do))
