"""A worker that returns its job, or does what the job says."""

import os
import time

from antiphon.voice.jobs import serve


def do(job):
    order = job.fields.get("do")
    if order == "crash":
        os._exit(1)
    if order == "raise":
        raise ValueError
    if order == "print":
        os.write(1, b"A native library has something to say.")
    if order == "wait":
        job.called_off.wait()
    if order == "hang":
        time.sleep(60)
    return {"alone": job.alone} if order == "tell" else job.fields, job.payload


if __name__ == "__main__":
    serve(lambda: ({}, do))
