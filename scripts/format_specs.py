"""Rewrites the built-in specs in one layout. With --check, it names those that differ instead."""

import json
import sys
from pathlib import Path
from typing import Any

WIDTH = 100
SPECS = Path(__file__).parent.parent / "test_specs"


def formatted(value: Any, indent: str = "", taken: int = 0) -> str:
    """`taken` is how much of the first line is used already."""
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or (indent and taken + len(line) < WIDTH):
        return line
    inner = indent + "  "
    if isinstance(value, dict):
        starts = {f'{inner}"{key}": ': each for key, each in value.items()}
        lines = [start + formatted(each, inner, len(start)) for start, each in starts.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    lines = []
    for each in value:
        text = formatted(each, inner, len(inner))
        if lines and not isinstance(each, dict) and len(f"{lines[-1]}, {text}") < WIDTH:
            lines[-1] += f", {text}"
        else:
            lines.append(inner + text)
    return "[\n" + ",\n".join(lines) + f"\n{indent}]"


def main() -> None:
    wanted = {
        path: formatted(json.loads(path.read_text())) + "\n" for path in SPECS.rglob("*.json")
    }
    untidy = sorted(path for path, text in wanted.items() if path.read_text() != text)
    if untidy and "--check" in sys.argv:
        sys.exit("\n".join(["Run scripts/format_specs.py on:", *map(str, untidy)]))
    for path in untidy:
        path.write_text(wanted[path])


if __name__ == "__main__":
    main()
