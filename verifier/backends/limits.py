"""What a backend says that it cannot do, as a target file beside its adapter."""

from pathlib import Path

from tosa_conformance.core.errors import Unsupported
from tosa_conformance.core.graph import Graph
from tosa_conformance.testcase.targets.reader import read_target


class StatedLimits:
    """They excuse a refusal, and nothing else: what the backend does run is always judged."""

    def __init__(self, *paths: Path) -> None:
        self.targets = [read_target(path) for path in paths]

    def decline_beyond(self, graph: Graph) -> None:
        for target in self.targets:
            for _, breach in target.breaches(graph):
                raise Unsupported(f"beyond the limits of {target.name}: {breach}")
