"""Finds a PettingZoo environment, in its registry or as a module."""

import importlib
import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from harness.errors import BadInput, suggestion


def require_pettingzoo() -> None:
    if not importlib.util.find_spec("pettingzoo"):
        raise BadInput("A PettingZoo arena needs the extra: pip install '.[pettingzoo]'")


def standard_name(name: str) -> str:
    """An environment's id in the registry, such as `classic/connect_four-v3`, or else its module's name."""
    require_pettingzoo()
    import pettingzoo

    known, wanted = {*pettingzoo.aec_registry, *pettingzoo.parallel_registry}, _as_module(name)
    for each in sorted(known):
        if wanted.removeprefix("pettingzoo.") in (_as_module(each), _as_module(each).rpartition(".")[2]):
            return str(each)
    package = name.partition(".")[0]
    is_found = package != "pettingzoo" and package.isidentifier() and importlib.util.find_spec(package)
    if not is_found and (file := Path(f"{name.removesuffix('.py')}.py")).is_file():
        raise BadInput(
            f"{file} is not installed. Set PYTHONPATH={file.resolve().parent}, and give pettingzoo:{file.stem}."
        )
    if not is_found:
        choices = suggestion(wanted.rpartition(".")[2], {_as_module(each).rpartition(".")[2] for each in known})
        raise BadInput(f"`{name}` is not one of PettingZoo's environments, or an installed module. {choices}")
    return name


def _as_module(name: str) -> str:
    return name.replace("/", ".").replace("-", "_")


def find_maker(name: str) -> Callable[..., Any]:
    """The function that makes an environment, in its parallel form if it has one."""
    import pettingzoo

    for kind, registry in (("parallel", pettingzoo.parallel_registry), ("aec", pettingzoo.aec_registry)):
        if name in registry:
            return partial(pettingzoo.make, kind, name)
    module = importlib.import_module(name)
    maker: Callable[..., Any] | None = getattr(module, "parallel_env", None) or getattr(module, "env", None)
    if not maker:
        raise BadInput(f"The module `{name}` has no `env` or `parallel_env`.")
    return maker
