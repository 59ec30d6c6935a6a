"""Libraries that few users need, and that an extra installs."""

from importlib import import_module
from types import ModuleType

from movecleaner.errors import InputError


def optional(
    module: str, extra: str, purpose: str, error: type[InputError] = InputError
) -> ModuleType:
    """Return a module, or raise with the command that installs it."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise error(
            f'{purpose} needs {module}. In movecleaner\'s folder, run: pip install ".[{extra}]"'
        ) from cause
