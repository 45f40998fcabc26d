"""`python -m bench.fuzzing`: runs the trials under a cap on memory and processor time. Linux only."""

import argparse
import asyncio
import logging
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

from bench.fuzzing import site
from bench.fuzzing.edge import try_edge
from bench.fuzzing.limits import LIMITS
from bench.fuzzing.targets import TARGETS, personal, requests, storage
from bench.fuzzing.trial import Target, damage, stretch

_ADDRESS_SPACE_BYTES, _PROCESSOR_S = 4 * 10**9, 900


def _is_chosen(name: str, options: argparse.Namespace) -> bool:
    return any(part in name for part in options.only)


async def _try_limits(running: site.Site, options: argparse.Namespace) -> int:
    faults = 0
    for limit in LIMITS:
        if _is_chosen(f"limit on {limit.name}", options):
            fault, inside, past = await try_edge(running, limit)
            print(f"limit on {limit.name}: {inside.seconds:.2f} s at {limit.most:,}, {past.seconds:.2f} s past it")
            print(f"  FAULT {fault}\n" if fault else "", end="", flush=True)
            faults += bool(fault)
    return faults


async def _fuzz(targets: Sequence[Target], options: argparse.Namespace) -> int:
    faults = 0
    for target in targets:
        if _is_chosen(f"parser of {target.name}", options):
            began = time.process_time()
            found, accepted = await damage(target, options.seed, options.inputs)
            found += await stretch(target, options.seed, options.long_inputs)
            print(f"parser of {target.name}: {accepted:,} accepted, {time.process_time() - began:.1f} s")
            print("".join(f"  FAULT {each}\n" for each in found), end="", flush=True)
            faults += len(found)
    return faults


async def main(options: argparse.Namespace, folder: Path) -> int:
    async with site.opened(folder) as running:
        faults = await _try_limits(running, options) + await _fuzz(requests.on(running), options)
    async with storage.targets(folder) as targets:
        faults += await _fuzz(targets, options)
    faults += await _fuzz(TARGETS, options)
    if _is_chosen(f"parser of {personal.HIDING}", options):
        faults += await _fuzz([await personal.hiding()], options)
    used = resource.getrusage(resource.RUSAGE_SELF)
    print(f"{faults} faults, in {time.process_time():.0f} s of processor time and {used.ru_maxrss / 1000:.0f} MB")
    return faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench.fuzzing")
    parser.add_argument("only", nargs="*", default=[""], help="parts of the names to try, such as `limit` or `clauses`")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--inputs", type=int, default=5000, help="damaged inputs for each parser")
    parser.add_argument("--long-inputs", type=int, default=250, help="stretched inputs for each parser")
    resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE_BYTES, _ADDRESS_SPACE_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (_PROCESSOR_S, _PROCESSOR_S))
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(bool(asyncio.run(main(parser.parse_args(), Path(scratch)))))
