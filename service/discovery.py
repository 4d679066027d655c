"""Folders whose modules are all in use: routes, hooks, subcommands."""

import importlib
import pkgutil
from types import ModuleType


def names_in(package: ModuleType) -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(package.__path__))


def modules_in(package: ModuleType) -> list[ModuleType]:
    return [importlib.import_module(f"{package.__name__}.{name}") for name in names_in(package)]
