"""A backend as a long-lived program: --process "python examples/process.py" """

import json
import sys
from pathlib import Path

from command import REJECTED, UNSUPPORTED, main


def reply(**fields):
    print(json.dumps({"tosa_protocol": 1, **fields}), flush=True)


for line in sys.stdin:
    request = json.loads(line)
    if request["command"] == "start":
        claim = {"profiles": ["PRO-INT", "PRO-FP"], "extensions": ["EXT-BF16"], "level": "8K"}
        reply(name="process-example", version="1", claim=claim)
    else:
        code = main(request["desc"], Path(request["desc"]).parent)
        status = {0: "ok", REJECTED: "rejected", UNSUPPORTED: "unsupported"}[code]
        reply(sequence=request["sequence"], status=status)
