"""Lowers an .onnx or .pt2 file to TOSA text. It runs as a program, since a converter may crash.

Usage: torch_route.py MODEL SHAPES -o OUTPUT. SHAPES is JSON: a name or null, and a shape, for each
input that the user gave.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_OPSET = 17  # torch-mlir has few of ONNX's older forms
_OPEN_SIZE = 8  # of an axis other than the first, such as a sequence
_TO_TOSA = "builtin.module(torch-backend-to-tosa-backend-pipeline)"
# It leaves what it cannot convert, so that the other layers can still be tested.
_PARTLY_TO_TOSA = (
    "builtin.module(func.func(convert-torch-to-tosa{require-full-tosa-conversion=false},"
    "tosa-make-broadcastable,canonicalize,cse))"
)


def _by_name(given: Sequence[Any], names: Sequence[str]) -> dict[str, list[int]]:
    """Shapes without a name go to the inputs that no name takes, in order."""
    named = {name.strip().lower(): shape for name, shape in given if name}
    shapes = {name: named[name.lower()] for name in names if name.lower() in named}
    free = [name for name in names if name not in shapes]
    return shapes | dict(zip(free, (shape for name, shape in given if not name), strict=False))


def _from_onnx(path: str, given: Sequence[Any]) -> tuple[Any, list[str]]:
    import onnx
    from torch_mlir import ir
    from torch_mlir.dialects import torch as dialect
    from torch_mlir.extras import onnx_importer

    model = onnx.load(path)
    weights = {each.name for each in model.graph.initializer}
    inputs = [each for each in model.graph.input if each.name not in weights]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    _settle_sizes(model.graph.input, _by_name(given, [each.name for each in inputs]))
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    if any(each.version < _OPSET for each in model.opset_import if not each.domain):
        with suppress(RuntimeError):
            model = onnx.version_converter.convert_version(model, _OPSET)
    info = onnx_importer.ModelInfo(onnx.shape_inference.infer_shapes(model, data_prop=True))
    dialect.register_dialect(context := ir.Context())
    module = info.create_module(context=context).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    _run("builtin.module(torch-onnx-to-torch-backend-pipeline)", module)
    return module, [each.name for each in inputs]


def _settle_sizes(inputs: Sequence[Any], shapes: dict[str, list[int]]) -> None:
    """Sizes with one name are equal."""
    sizes: dict[str, int] = {}
    for each in sorted(inputs, key=lambda each: each.name not in shapes):
        shape = dict(enumerate(shapes.get(each.name, ())))
        for axis, dim in enumerate(each.type.tensor_type.shape.dim):
            if dim.dim_value < 1:
                usual = sizes.get(dim.dim_param, _OPEN_SIZE if axis else 1)
                sizes.setdefault(dim.dim_param or f"{each.name} {axis}", shape.get(axis, usual))
                dim.dim_value = shape.get(axis, usual)


def _from_torch(path: str, given: Sequence[Any]) -> tuple[Any, list[str]]:
    import torch
    from torch.utils._pytree import tree_flatten, tree_unflatten
    from torch_mlir import fx, ir
    from torch_mlir.extras.fx_importer import ContextCache

    program = torch.export.load(path)
    examples, layout = tree_flatten(program.example_inputs)
    names = list(map(str, program.graph_signature.user_inputs))
    if program.range_constraints:  # it has open sizes
        shapes = _by_name(given, names)
        pairs = zip(names, examples, strict=True)
        sized = [each.new_zeros(shapes[name]) if name in shapes else each for name, each in pairs]
        program = torch.export.export(program.module(), *tree_unflatten(sized, layout))

    def located(cache: Any, node: Any) -> Any:
        modules = [path for path, _ in (node.meta.get("nn_module_stack") or {}).values()]
        return ir.Location.name(next(filter(None, modules[-1:]), node.name), context=cache._c)

    ContextCache.get_node_location = located  # it would give only a file and a line
    return fx.export_and_import(program, output_type="torch").operation, names


def _run(pipeline: str, module: Any) -> None:
    from torch_mlir.passmanager import PassManager

    PassManager.parse(pipeline, module.context).run(module)


def _lowered(module: Any, names: Sequence[str]) -> str:
    from torch_mlir import ir

    with module.context:
        try:
            _run(_TO_TOSA, lowered := module.clone())
        except ir.MLIRError:
            _run(_PARTLY_TO_TOSA, lowered := module)
        function = lowered.regions[0].blocks[0].operations[0]
        if len(function.regions[0].blocks[0].arguments) == len(names):
            named = [ir.DictAttr.get({"tosa.tensor_name": ir.StringAttr.get(n)}) for n in names]
            function.attributes["arg_attrs"] = ir.ArrayAttr.get(named)
    return str(lowered.get_asm(enable_debug_info=True))


if __name__ == "__main__":
    source, shapes, _, output = sys.argv[1:]
    read = _from_onnx if source.lower().endswith(".onnx") else _from_torch
    try:
        Path(output).write_text(_lowered(*read(source, json.loads(shapes))), "utf-8")
    except Exception as error:  # whatever the converter raises is its word on the file
        sys.exit(f"error: {type(error).__name__}: {error}")
