"""Send a script's own functions and classes to this program's other processes. What a user stores is never pickled."""

import inspect
import io
import pickle
import sys
from contextlib import ExitStack
from functools import reduce
from typing import Any

import cloudpickle
import msgspec


class Portable:
    """Arrives in another process as `value` itself, whichever pickler carries it."""

    def __init__(self, value: Any) -> None:
        self._value = value

    def __call__(self, *arguments: Any) -> Any:
        return self._value(*arguments)

    def __reduce__(self) -> Any:
        return pickle.loads, (pickled(self._value),)


def pickled(value: Any, with_globals: bool = False) -> bytes:
    """`with_globals` copies a function and the variables that it uses, even if it could be imported."""
    module = inspect.getmodule(value) if with_globals and inspect.isfunction(value) else None
    with ExitStack() as stack:
        if module and module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(content := io.BytesIO()).dump(value)
    return content.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle cannot make a struct's class again, because the fields must be there when it is created."""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, type) or not issubclass(value, msgspec.Struct) or _is_importable(value):
            return super().reducer_override(value)
        fields = [(f.name, f.type, f.default, f.default_factory) for f in msgspec.structs.fields(value)]
        own = vars(value).get("__annotations__", ())
        config = {key: getattr(value.__struct_config__, key) for key in ("frozen", "tag", "tag_field")}
        parameters = inspect.signature(value).parameters
        config["kw_only"] = all(
            parameters[name].kind is inspect.Parameter.KEYWORD_ONLY for name in own if name in parameters
        )
        members = {
            name: member
            for name, member in vars(value).items()
            if name not in value.__struct_fields__ and (not name.startswith("__") or isinstance(member, type(pickled)))
        }
        names = {"__module__": value.__module__, "__qualname__": value.__qualname__}
        arguments = value.__name__, value.__bases__, [each for each in fields if each[0] in own], names, config
        return _new_struct, arguments, members, None, None, _set_members


def _is_importable(cls: type) -> bool:
    found: Any = reduce(
        lambda owner, name: getattr(owner, name, None), cls.__qualname__.split("."), sys.modules.get(cls.__module__)
    )
    return found is cls and cls.__module__ != "__main__"


def _new_struct(name: str, bases: Any, fields: Any, names: dict[str, str], config: dict[str, Any]) -> type:
    specs = [(key, kind, msgspec.field(default=value, default_factory=factory)) for key, kind, value, factory in fields]  # type: ignore[call-overload]
    return msgspec.defstruct(name, specs, bases=bases, namespace=names, **config)


def _set_members(cls: type, members: dict[str, Any]) -> None:
    for name, member in members.items():
        setattr(cls, name, member)
