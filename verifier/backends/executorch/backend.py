"""ExecuTorch: a graph becomes a PyTorch module, which is exported and run by one of two routes."""

import importlib
from collections.abc import Sequence

from tosa_conformance.core.dtypes import Array
from tosa_conformance.core.errors import InputError, Unsupported, unknown
from tosa_conformance.core.requirements import Claim
from tosa_conformance.testcase.model import Model
from tosa_conformance.verifier.backend import Backend, Unavailable
from tosa_conformance.verifier.backends.installed import package_version

_ROUTES = ("portable", "arm")
_LAYOUTS = ("contiguous", "channels-last")


class ExecuTorch(Backend):
    name = "executorch"
    partial = True
    claim = Claim(version="1.0")

    def __init__(self, route: str = "portable", layout: str = "contiguous") -> None:
        for kind, given, known in ("route", route, _ROUTES), ("layout", layout, _LAYOUTS):
            if given not in known:
                raise InputError(f"backend executorch: {unknown(kind, given, known)}")
        try:
            self.route = importlib.import_module(f"{__package__}.route_{route}").Route()
        except ModuleNotFoundError as error:
            raise Unavailable(
                f"{error}. Install PyTorch's CPU build and the `executorch` extra, "
                "as scripts/backends/executorch.sh does."
            ) from None
        self.channels_last = layout == "channels-last"
        self.version = package_version("executorch")
        self.settings = {"route": route, "layout": layout, "torch": package_version("torch")}
        self.settings |= self.route.settings

    def run(self, model: Model, inputs: Sequence[Array]) -> list[Array]:
        import torch

        from tosa_conformance.verifier.backends.executorch.torch_module import GraphModule

        module = GraphModule(model.graph, inputs)
        arguments = module.arguments
        if self.channels_last:
            if all(x.dim() != 4 for x in arguments):
                raise Unsupported("only an input of rank 4 can be channels-last")
            arguments = tuple(
                x.to(memory_format=torch.channels_last) if x.dim() == 4 else x for x in arguments
            )
        return module.results(self.route.run(torch.export.export(module, arguments), arguments))

    def close(self) -> None:
        self.route.close()
