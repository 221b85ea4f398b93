"""The sections of docs/keys.md, from the schemas that editors read too."""

import json
from collections.abc import Iterator
from pathlib import Path

from tosa_conformance.generators.specs.reader import schema

TARGET_SCHEMA = (
    Path(__file__).parent.parent / "tosa_conformance/testcase/targets/target.schema.json"
)


def described(root: dict, keys: dict, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each key that has a description of its own, or one in the definition that it refers to."""
    for key, entry in keys.items():
        definition = root["$defs"].get(entry.get("$ref", "").removeprefix("#/$defs/"), {})
        if text := entry.get("description") or definition.get("description"):
            yield f"`{prefix}{key}`", text
        yield from described(root, entry.get("properties", {}), f"{key}.")


def sections() -> Iterator[tuple[str, Iterator[tuple[str, str]]]]:
    spec, target = schema(), json.loads(TARGET_SCHEMA.read_text("utf-8"))
    group, step, link, axes = (
        spec["$defs"][name]["properties"]
        for name in ("settings_of_a_group", "step", "link", "defaults")
    )
    axes = {key: group[key] for key in ("dtype", *axes)}
    limits = target["$defs"]["limits"]["properties"]

    def without(keys: dict, *others: dict) -> dict:
        return {key: each for key, each in keys.items() if not any(key in o for o in others)}

    top = without(target["properties"], limits)
    yield "At the top of a spec", described(spec, spec["properties"])
    yield "In a group", described(spec, without(group, axes, {"as": 0, "from": 0}))
    yield "Axes", described(spec, axes)
    yield "In a step or a link", described(spec, without(step | link, axes))
    yield "At the top of a target", described(target, top)
    yield (
        "Limits for every operator or for one",
        described(target, without(target["properties"], top)),
    )
    yield "Limits for one operator", described(target, without(limits, target["properties"]))
