"""tosa_ops.h: the names of types, operators and their arguments in C, from the records."""

from collections.abc import Iterable, Iterator

from tosa_conformance.formats.flatbuffer.schema import DTYPE_CODES
from tosa_conformance.ops import OPERATORS

_BLOCK_SCALED = 64


def c_name(*parts: str) -> str:
    return "_".join(["TOSA", *parts]).upper()


def ops_header() -> str:
    return "\n".join(_lines()) + "\n"


def _lines() -> Iterator[str]:
    records = sorted(OPERATORS.values(), key=lambda record: record.opcode)
    yield "/* Types and operators have the numbers of the flatbuffer. `export` writes this file. */"
    yield "#ifndef TOSA_OPS_H\n#define TOSA_OPS_H\n"
    yield f"/* A block-scaled type has the number of its values, plus {_BLOCK_SCALED}. */"
    dtypes = (
        (c_name(dtype.label), code + _BLOCK_SCALED * dtype.is_block_scaled)
        for dtype, code in DTYPE_CODES.items()
    )
    yield f"typedef {_enum(dtypes)} tosa_dtype;\n"
    yield f"typedef {_enum((c_name(each.name), each.opcode) for each in records)} tosa_opcode;\n"
    yield "/* The values of enumerated attributes. */"
    attributes = [each for record in records for each in record.attributes]
    named = {
        each.enumeration.name: each.enumeration.values for each in attributes if each.enumeration
    }
    for values in named.values():
        yield f"{_enum((c_name(value), at) for at, value in enumerate(values))};"
    yield "\n/* The position of each input in `inputs`, and of each attribute in `attributes`. */"
    for record in records:
        for kind, arguments in ("in", record.input_operands), ("attr", record.attributes):
            if arguments:
                names = (c_name(record.name, kind, each.name) for each in arguments)
                yield f"{_enum((name, at) for at, name in enumerate(names))};"
    yield "\n#endif"


def _enum(members: Iterable[tuple[str, int]]) -> str:
    return "enum {\n" + ",\n".join(f"  {name} = {value}" for name, value in members) + "\n}"
