#!/usr/bin/env python3
"""Fits models on 1 to 5 ranks, and compares their counts at 256 ranks with a run under SimGrid (smpicc, smpirun)."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
MPILS = ROOT / "build/bin/mpils"
MACHINE = ROOT / "tests/measure/scaling/stored/machine-1.json"
RANKS = 256
SIZE = 2000
PROGRAMS = {HERE / "patterns.c": ["{n}"], ROOT / "examples/scaling/heat.c": ["{n}", "20"]}
PLATFORM = f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
<cluster id="c" prefix="n" suffix="" radical="0-{RANKS - 1}" speed="1Gf" bw="10GBps" lat="1us"/>
</platform>
"""

Counts = dict[tuple[int, str], float]


def run(folder: str, *command: object) -> str:
    result = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{result.stderr[-2000:]}")
    return result.stdout


def predicted(folder: str, source: Path, arguments: list[str]) -> Counts:
    fit = ["--ranks", "1,2,3,4,5", "--param", "n=100,200,400", "--machine", MACHINE, "-o", "model"]
    run(folder, MPILS, "scaling", "fit", source, *fit, "--", *arguments)
    point = ["--ranks", RANKS, "--param", f"n={SIZE}"]
    prediction = json.loads(run(folder, MPILS, "scaling", "predict", "model", *point, "--format", "json"))
    counts = {(site["line"], kind): site[kind] for site in prediction["sites"] for kind in ("calls", "bytes")}
    return counts | {(0, "flops"): sum(loop["flops"] for loop in prediction["loops"])}


def simulated(folder: str, source: Path, arguments: list[str]) -> Counts:
    Path(folder, "platform.xml").write_text(PLATFORM)
    run(folder, "smpicc", "-O1", "-include", HERE / "tally.h", source, "-o", "simulated")
    words = [word.format(n=SIZE) for word in arguments]
    options = ["-platform", "platform.xml", "--cfg=smpi/simulate-computation:no", "--cfg=network/model:CM02"]
    counts: Counts = {}
    for row in run(folder, "smpirun", "-np", RANKS, *options, "./simulated", *words).splitlines():
        if row.startswith("tally "):
            line, calls, size = map(int, row.split()[1:])
            counts |= {(line, "calls"): calls, (line, "bytes"): size} if line else {(0, "flops"): calls}
    return {key: count for key, count in counts.items() if count > 0}


def main() -> int:
    errors = []
    for source, arguments in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as folder:
            model = predicted(folder, source, arguments)
            for (line, kind), truth in simulated(folder, source, arguments).items():
                count = model.get((line, kind), 0)
                errors.append(abs(count / truth - 1))
                print(f"{source.name}:{line:<4} {kind:5} {truth:14,} {count:14,} {errors[-1]:8.2%}")
    print(f"{errors.count(0)} of {len(errors)} counts are exact; the worst is off by {max(errors):.2%}")
    return int(max(errors) > 0.01)


if __name__ == "__main__":
    sys.exit(main())
