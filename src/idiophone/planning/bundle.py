"""The files that ship beside the package: the workflow, its configs and the demo."""

from pathlib import Path
from typing import Any

import yaml

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them inside the package; a checkout has them at its top.
BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = BUNDLE / "Snakefile"
DEFAULT_CONFIG = BUNDLE / "config" / "config.yaml"
DEMO = BUNDLE / "examples" / "demo"


def with_bundled_profiles(arguments: list[str]) -> list[str]:
    """`--profile workflow/profiles/NAME` means ours wherever there is no such folder."""

    def placed(previous: str, argument: str) -> str:
        option = "--profile=" if argument.startswith("--profile=") else ""
        path = Path(argument.removeprefix(option))
        ours = path.parts[:2] == ("workflow", "profiles") and not path.exists()
        return (
            f"{option}{BUNDLE / path}" if ours and (option or previous == "--profile") else argument
        )

    return [*map(placed, ["", *arguments], arguments)]


def demo_settings() -> dict[str, Any]:
    settings = yaml.safe_load((DEMO / "config.yaml").read_text(encoding="utf-8"))
    return settings | {"corpus": str(DEMO / settings["corpus"])}
