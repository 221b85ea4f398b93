"""Runs a stored suite where there is no verifier: python examples/record_results.py SUITE RESULTS

Afterwards: tosa-conformance verify --suite SUITE --results RESULTS
"""

import json
import sys
from pathlib import Path

from command import REJECTED, UNSUPPORTED, main

suite, results = map(Path, sys.argv[1:])
for case in json.loads((suite / "suite.json").read_text())["cases"]:
    out = results / case["folder"]
    out.mkdir(parents=True, exist_ok=True)
    for desc in sorted((suite / case["folder"]).glob("desc*.json")):
        code = main(desc, out)
        if code == REJECTED:
            (out / "rejected.txt").touch()
        elif code == UNSUPPORTED:
            (out / "unsupported.txt").touch()
