"""What a case needs from a backend, and what a backend claims to offer."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from tosa_conformance.core.editions import FIRST_EDITION
from tosa_conformance.core.errors import InputError, unknown

VERSIONS = ("1.0", "1.1")
PROFILES = ("PRO-INT", "PRO-FP")
_INT, _FP = PROFILES[:1], PROFILES[1:]

MX_EXTENSIONS = tuple(
    f"EXT-MX-{name}"
    for name in ("COMMON", "FP4E2M1", "FP6E2M3", "FP6E3M2", "FP8E4M3", "FP8E5M2", "INT8")
)
# Each extension, with the profiles that it can extend.
EXTENSIONS: dict[str, tuple[str, ...]] = {
    "EXT-INT16": _INT,
    "EXT-INT4": _INT,
    "EXT-DOUBLEROUND": _INT,
    "EXT-INEXACTROUND": _INT,
    "EXT-BF16": _FP,
    "EXT-FP8E4M3": _FP,
    "EXT-FP8E5M2": _FP,
    "EXT-FFT": _FP,
    "EXT-VARIABLE": PROFILES,
    "EXT-CONTROLFLOW": PROFILES,
    "EXT-DYNAMIC": PROFILES,
    "EXT-SHAPE": PROFILES,
    "EXT-INT64": PROFILES,
    **dict.fromkeys(MX_EXTENSIONS, _FP),
}


@dataclass(frozen=True)
class Level:
    name: str
    max_rank: int
    max_kernel: int
    max_stride: int
    max_scale: int
    max_log2_size: int
    max_nesting: int
    max_tensor_list_size: int
    max_shape_len: int


LEVEL_8K = Level("8K", 6, 8192, 8192, 256, 31, 6, 64, 16)
LEVEL_NONE = Level("none", 32, 2**31 - 1, 2**31 - 1, 2048, 63, 256, 256, 64)
LEVELS = (LEVEL_8K.name, LEVEL_NONE.name)

# Alternatives, of which one is enough. Each is a set of profiles and extensions.
Needs: TypeAlias = frozenset[frozenset[str]]
ANY_PROFILE: Needs = frozenset(frozenset({profile}) for profile in PROFILES)


@cache
def needs_from(text: str) -> Needs:
    """Read alternatives written as "PRO-INT + EXT-SHAPE | EXT-BF16"."""
    return frozenset(
        frozenset(name.strip() for name in option.split("+")) for option in text.split("|")
    )


@cache
def both(first: Needs, second: Needs) -> Needs:
    """The smallest alternatives that meet two needs at once, with each extension's profile."""
    options = set()
    for names in (one | other for one in first for other in second):
        implied = {EXTENSIONS[name][0] for name in names if EXTENSIONS.get(name) in (_INT, _FP)}
        options.add(names | implied)
    return frozenset(option for option in options if not any(less < option for less in options))


@dataclass(frozen=True)
class Requirements:
    """Derived from a case's graph, never typed in."""

    version: str
    level: str
    needs: Needs

    def __str__(self) -> str:
        options = " or ".join(" + ".join(option) for option in self.to_json()["any_of"])
        return f"TOSA {self.version}, level {self.level}, {options}"

    def to_json(self) -> dict[str, Any]:
        options = sorted(sorted(option, reverse=True) for option in self.needs)
        return {"version": self.version, "level": self.level, "any_of": options}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Requirements":
        text = "|".join("+".join(option) for option in data["any_of"])
        return cls(version_named(data["version"]), level_named(data["level"]), needs_from(text))


@dataclass(frozen=True)
class Claim:
    """The part of TOSA that a backend implements. Cases outside it are not run.

    A version includes the earlier ones. Leaving `extensions` out means none if profiles are
    named, and all of them otherwise. Leaving `version` out takes the cases of every version, but
    only a claim that states a version gets that version's precision rules for older graphs.
    """

    profiles: Collection[str] | None = None
    extensions: Collection[str] | None = None
    version: str = ""
    level: str = LEVEL_NONE.name
    states_version: bool = field(default=False, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        extensions = self.extensions
        if extensions is None:
            extensions = EXTENSIONS if self.profiles is None else ()
        profiles = PROFILES if self.profiles is None else self.profiles
        settle = object.__setattr__
        settle(self, "profiles", _features("profile", profiles, PROFILES))
        settle(self, "extensions", _features("extension", extensions, EXTENSIONS))
        settle(self, "states_version", bool(self.version))
        settle(self, "version", version_named(self.version or VERSIONS[-1]))
        settle(self, "level", level_named(self.level))

    def __str__(self) -> str:
        features = [*(self.profiles or ()), *(self.extensions or ())]
        return f"TOSA {self.version}, level {self.level}, {' + '.join(features)}"

    @property
    def precision(self) -> str:
        """The version whose precision rules a backend may follow for any graph."""
        return self.version if self.states_version else VERSIONS[0]

    def has_every_extension(self, edition: int) -> bool:
        """Of those that an edition has cases for."""
        lacking = EXTENSIONS.keys() - set(self.extensions or ())
        return lacking <= set(MX_EXTENSIONS if edition == FIRST_EDITION else ())

    def covers(self, requirements: Requirements) -> bool:
        offered = {*(self.profiles or ()), *(self.extensions or ())}
        return (
            requirements.version <= self.version
            and LEVELS.index(requirements.level) <= LEVELS.index(self.level)
            and any(option <= offered for option in requirements.needs)
        )

    def narrowed_to(self, other: "Claim") -> "Claim":
        return Claim(
            set(self.profiles or ()) & set(other.profiles or ()),
            set(self.extensions or ()) & set(other.extensions or ()),
            min(self.version, other.version) if self.states_version or other.states_version else "",
            min(self.level, other.level, key=LEVELS.index),
        )

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("version", "level")} | {
            "profiles": list(self.profiles or ()),
            "extensions": list(self.extensions or ()),
        }


def _features(kind: str, names: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """Accept PRO-INT, pro_int, tosa-pro-int and int alike, and also "all" and "none"."""
    spellings: dict[str, Collection[str]] = {"ALL": known, "NONE": ()}
    spellings |= {spelling: (name,) for name in known for spelling in (name, name[4:])}
    chosen: set[str] = set()
    for name in [names] if isinstance(names, str) else names:
        spelling = name.upper().replace("_", "-").removeprefix("TOSA-")
        if spelling not in spellings:
            raise InputError(unknown(kind, name, known))
        chosen.update(spellings[spelling])
    return tuple(name for name in known if name in chosen)


def version_named(name: str) -> str:
    """Reduce 1.0.2 or 1.1.0-draft to the minor version."""
    version = ".".join(name.lower().removeprefix("v").removesuffix("-draft").split(".")[:2])
    if version not in VERSIONS:
        raise InputError(unknown("TOSA version", name, VERSIONS))
    return version


def level_named(name: str) -> str:
    for level in LEVELS:
        if level.lower() == name.lower():
            return level
    raise InputError(unknown("level", name, LEVELS))
