"""Parameters by scikit-learn's convention, without that library, which is slow to import."""

from copy import deepcopy
from functools import cache
from inspect import Parameter, signature
from typing import Any, Self

from movecleaner.errors import InputError


class HasParameters:
    """An object whose constructor stores each parameter under its own name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters. If `deep`, also those of each parameter, as ``outer__inner``."""
        found = {name: getattr(self, name) for name in sorted(_defaults(self.__class__.__init__))}
        for name, value in list(found.items()) if deep else ():
            if hasattr(type(value), "get_params"):
                found |= {f"{name}__{inner}": own for inner, own in value.get_params().items()}
        return found

    def set_params(self, **parameters: Any) -> Self:
        """Change some parameters, named as by `get_params`."""
        for key, value in sorted(parameters.items()):
            name, _, inner = key.partition("__")
            if name not in _defaults(self.__class__.__init__):
                raise InputError(f"{type(self).__name__} has no parameter {name!r}.")
            if inner:
                getattr(self, name).set_params(**{inner: value})
            else:
                setattr(self, name, value)
        return self

    def __sklearn_clone__(self) -> Self:
        return type(self)(**{name: clone(v) for name, v in self.get_params(deep=False).items()})

    def __repr__(self) -> str:
        defaults = _defaults(self.__class__.__init__)
        said = {name: repr(getattr(self, name, defaults[name])) for name in sorted(defaults)}
        changed = [f"{name}={text}" for name, text in said.items() if text != repr(defaults[name])]
        return f"{type(self).__name__}({', '.join(changed)})"


def clone(value: Any) -> Any:
    """Return a copy with the same parameters, which has learned nothing."""
    if hasattr(type(value), "__sklearn_clone__"):
        return value.__sklearn_clone__()
    return type(value)(map(clone, value)) if type(value) in (list, tuple) else deepcopy(value)


@cache
def _defaults(constructor: Any) -> dict[str, Any]:
    _, *given = signature(constructor).parameters.values()
    unnamed = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD
    return {one.name: one.default for one in given if one.kind not in unnamed}
