"""One case as definitions in C. It holds the graph and the inputs, and never an answer."""

import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tosa_conformance.core.dtypes import Array, DType
from tosa_conformance.core.graph import Block, Node, Tensor
from tosa_conformance.formats.flatbuffer.schema import DTYPE_CODES
from tosa_conformance.formats.raw import bit_patterns, byte_size
from tosa_conformance.ops import OPERATORS
from tosa_conformance.ops.base.arguments import Attribute, Kind
from tosa_conformance.suite.board.log import digest_of, key_of
from tosa_conformance.suite.board.memory import GUARD_BYTES, Region, interface_of, regions_of
from tosa_conformance.suite.board.names import c_name
from tosa_conformance.suite.case_files import digest
from tosa_conformance.suite.index import folder_for
from tosa_conformance.testcase.case import Case, Verdict

ARENA = "tosa_arena"
# The size of each struct of tosa_runner.h where a pointer has 8 bytes, and so at most anywhere.
_SIZES = {
    "tosa_tensor": 40,
    "tosa_tensor *const": 8,
    "tosa_attribute": 48,
    "tosa_operator": 40,
    "tosa_region": 24,
    "tosa_graph": 80,
}
_ELEMENT_TYPES = {"uint8_t": 1, "uint16_t": 2, "uint32_t": 4, "uint64_t": 8, "float": 4}
CASE_BYTES = 40
_ALIGNMENT = 8
_NUMBERS_IN_A_LINE = 24


@dataclass(frozen=True)
class Definition:
    text: str
    size: int


def aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT


def arena(size: int) -> str:
    """C99 lets an object be used only as the types that it is declared with, so it has them all."""
    members = " ".join(
        f"{kind} as_{kind}[{size // width}];" for kind, width in _ELEMENT_TYPES.items()
    )
    return f"union {{ {members} }} {ARENA};"


def case_entry(case: Case, invocations: str | None, *, as_tflite: bool, is_declined: bool) -> str:
    """Without invocations, the runner reports that the case is declined or did not fit."""
    key = key_of(folder_for(case.info))
    identity = digest_of(case.model.flatbuffer, case.invocations[0].inputs)
    runs = f"{len(case.invocations)}, {invocations}" if invocations else "0, NULL"
    comment = re.sub(r"[^\w=,./-]", "_", case.id, flags=re.ASCII)
    return f'/* {comment} */\n  {{"{key}", "{identity}", {as_tflite:d}, {is_declined:d}, {runs}}}'


class CaseData:
    """Each definition is named after its contents, so the cases of a chunk share equal ones.

    Inputs are copied to RAM if it has room, where a write shows that flash would ignore.
    """

    def __init__(self, case: Case, tflite: bytes | None, has_ram: Callable[[int], bool]) -> None:
        self.definitions: dict[str, Definition] = {}
        self.ram, self._has_ram = 0, has_ram
        flatbuffer, other = "NULL, 0", "NULL, 0"
        if tflite:
            other = self._file(tflite, "TOSA_ALIGNED_16")
        else:
            flatbuffer = self._file(case.model.flatbuffer)
        graphs = []
        for number, each in enumerate(case.invocations):
            is_invalid = case.verdict is Verdict.ERROR  # its sizes follow from nothing
            main = (case.model.graph if is_invalid else case.model.sized_for(each.inputs)).main
            fields, regions = self._graph(interface_of(main) if tflite else main, each.inputs)
            graphs.append(f"{{{flatbuffer}, {number}, {fields}, {other}, {regions}}}")
        self.invocations = self._structs("tosa_graph", graphs)

    def _define(self, template: str, size: int) -> str:
        """`template` has a $ for the name."""
        name = f"d{digest(template.encode())[:16]}"
        self.definitions[name] = Definition(template.replace("$", name, 1), aligned(size))
        return name

    def _file(self, contents: bytes, alignment: str = "") -> str:
        members = f"uint8_t bytes[{len(contents)}]; uint64_t alignment;"
        numbers = _numbers(np.frombuffer(contents, np.uint8))
        template = f"static const union {{ {members} }} {alignment} $ = {{{{{numbers}}}}};"
        name = self._define(template, len(contents) + 32 * bool(alignment))
        return f"{name}.bytes, {len(contents)}"

    def _array(self, data: Array) -> str:
        """As unsigned bit patterns, which suit every type."""
        if not data.size:
            return "NULL"
        bits = bit_patterns(data)
        if data.dtype == np.float32:  # a kernel reads these as floats, which C99 must be told
            members = f"uint32_t bits[{bits.size}]; float values[{bits.size}];"
            template = f"static const union {{ {members} }} $ = {{{{{_numbers(bits)}}}}};"
            return f"{self._define(template, bits.nbytes)}.values"
        return self._define(
            f"static const uint{8 * bits.itemsize}_t $[] = {{{_numbers(bits)}}};", bits.nbytes
        )

    def _structs(self, kind: str, items: Sequence[str]) -> str:
        if not items:
            return "NULL"
        body = "".join(f"  {item},\n" for item in items)
        return self._define(f"static const {kind} $[] = {{\n{body}}};", len(items) * _SIZES[kind])

    def _tensor(self, tensor: Tensor, data: str, result: str, *, is_constant: bool) -> str:
        shape = f"(const int32_t *){self._array(np.array(tensor.shape, np.int32))}"
        sizes = f"{len(tensor.shape)}, {shape}, {byte_size(tensor)}"
        return f"{{{c_name(tensor.dtype.label)}, {sizes}, {int(is_constant)}, {data}, {result}}}"

    def _regions(self, main: Block, given: Mapping[str, Array]) -> dict[Region, tuple[str, str]]:
        """For each, where a kernel finds it, and its entry in the runner's list."""
        sizes = {each: byte_size(main.tensors[each.tensor]) for each in regions_of(main)}
        spans = {each: aligned(size) + 2 * GUARD_BYTES for each, size in sizes.items()}
        in_ram = [each for each in spans if not each.is_given or each.tensor in main.inputs]
        if not self._has_ram(sum(map(spans.__getitem__, in_ram))):
            in_ram = [each for each in in_ram if not each.is_given]
        found, used = {}, 0
        for region, size in sizes.items():
            ram, source, crc = "NULL", "NULL", 0
            if region.is_given and (data := given.get(region.tensor)) is not None:
                contents = bit_patterns(data).tobytes()
                source, size, crc = self._array(data), len(contents), zlib.crc32(contents)
            if region in in_ram and size == sizes[region]:
                ram = f"(uint8_t *)&{ARENA} + {used + GUARD_BYTES}"
                used += spans[region]
            found[region] = source if ram == "NULL" else ram, f"{{{ram}, {source}, {size}, {crc}u}}"
        self.ram = max(self.ram, used)
        return found

    def _graph(self, main: Block, inputs: Sequence[Array]) -> tuple[str, str]:
        """The fields of a tosa_graph that a kernel reads, and those of its regions."""
        constants = main.constants()
        regions = self._regions(main, dict(zip(main.inputs, inputs, strict=False)) | constants)
        places_of = {region: place for region, (place, _) in regions.items()}
        described = []
        for name, tensor in main.tensors.items():
            result = places_of.get(Region(name, is_given=False), "NULL")
            data = places_of.get(Region(name, is_given=True), result)
            described.append(self._tensor(tensor, data, result, is_constant=name in constants))
        table = self._structs("tosa_tensor", described)
        places = {name: f"&{table}[{at}]" for at, name in enumerate(main.tensors)}

        def pointers(*lists: Sequence[str]) -> str:
            named = ([places[name] for name in names] for names in lists)
            return ", ".join(self._structs("tosa_tensor *const", each) for each in named)

        def operator(node: Node) -> str:
            values = [self._attribute(each, node, main) for each in OPERATORS[node.op].attributes]
            counts = f"{len(node.inputs)}, {len(node.outputs)}, {len(values)}"
            lists = pointers(node.inputs, node.outputs), self._structs("tosa_attribute", values)
            return f"{{{c_name(node.op)}, {counts}, {', '.join(lists)}}}"

        operators = [operator(node) for node in main.nodes if not node.is_constant]
        counts = f"{len(main.inputs)}, {len(main.outputs)}, {len(operators)}"
        lists = (
            f"{pointers(main.inputs, main.outputs)}, {self._structs('tosa_operator', operators)}"
        )
        watched = self._structs("tosa_region", [entry for _, entry in regions.values()])
        return f"{counts}, {lists}", f"{len(regions)}, {watched}"

    def _attribute(self, attribute: Attribute, node: Node, block: Block) -> str:
        dtype, data = _as_tensor(attribute, node, block)
        value = self._tensor(Tensor(dtype, data.shape), self._array(data), "NULL", is_constant=True)
        name = self._define(f'static const char $[] = "{attribute.name}";', len(attribute.name) + 1)
        return f"{{{name}, {value}}}"


def _as_tensor(attribute: Attribute, node: Node, block: Block) -> tuple[DType, Array]:
    value: Any = node.attributes.get(attribute.name)
    if attribute.kind is Kind.BOOL:
        return DType.I32, np.array(bool(value), np.int32)
    if value is None:
        return DType.I32, np.zeros(0, np.int32)
    if attribute.enumeration:
        known = attribute.enumeration.values
        return DType.I32, np.array(known.index(value) if value in known else -1, np.int32)
    if attribute.kind is Kind.DTYPE:
        return DType.I32, np.array(DTYPE_CODES[value], np.int32)
    if attribute.kind in (Kind.ELEMENT, Kind.VALUES):
        tensors = (block.tensors[name] for name in node.inputs + node.outputs)
        dtype = node.attributes.get("type") or next(tensors).dtype
        return dtype, dtype.narrow(value)
    if isinstance(value, str | bytes):
        return DType.I8, np.frombuffer(value.encode() if isinstance(value, str) else value, np.int8)
    return DType.I32, np.array(value, np.int32)


def _numbers(bits: Array) -> str:
    suffix = "u" if bits.itemsize == 8 else ""
    lines = (bits[at : at + _NUMBERS_IN_A_LINE] for at in range(0, bits.size, _NUMBERS_IN_A_LINE))
    return "".join(f"\n{f'{suffix},'.join(map(str, line.tolist()))}{suffix}," for line in lines)
