"""A backend that does, for each operator, type and rank, what state.json says."""

import json
from pathlib import Path

import tosa_conformance as tosa

# Each is worse than the one before. The last is what a file means that does not say how wrong.
WRONGS = ("one bit", "many bits", "anything")


def key_of(model):
    main = model.graph.main
    (output,) = main.output_types
    return f"{main.nodes[-1].op} {output.dtype} {len(output.shape)}"


class Wavering(tosa.Backend):
    partial = True

    def __init__(self):
        self.state = json.loads(Path("state.json").read_text())

    def run(self, model, inputs):
        state, (output,) = self.state[key_of(model)], tosa.evaluate(model, inputs)
        if state in ("declines", "crashes"):
            raise (tosa.Unsupported if state == "declines" else RuntimeError)(state)
        if state == "one bit":
            output.flat[0] ^= 1
        return [output ^ 64 if state == "many bits" else output]
