"""Settings that have behaviour: a file names one by its tag, and any subclass that exists can be named."""

from abc import ABCMeta
from typing import Any, ClassVar

import msgspec

from evotick_runtime.errors import InputError
from evotick_runtime.plugins import plugins

_DEFINED: dict[tuple[str, str], type["Component"]] = {}


class Component(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A subclass's fields are its settings. Its tag is its name, unless the class statement gives `tag=`."""

    is_abstract: ClassVar[bool] = True
    """True in the body of a class that no file may name. It is not inherited."""

    def __init_subclass__(cls, **_config: Any) -> None:
        _DEFINED.pop(name := (cls.__module__, cls.__qualname__), None)  # A notebook's cell may run again.
        if not vars(cls).get("is_abstract"):
            _DEFINED[name] = cls

    def _lacks(self, method: str) -> InputError:
        return InputError(f"{type(self).__name__} must have a method `{method}` for this")


class Choice(ABCMeta):
    """Stands for a component's subclasses in an annotation. A union would miss those that are defined later."""

    base: type[Component]
    plugin_group: str

    def members(cls) -> dict[Any, type[Component]]:
        plugins(cls.plugin_group)
        return {each.__struct_config__.tag: each for each in _DEFINED.values() if issubclass(each, cls.base)}

    def decode(cls, table: Any) -> Component:
        """Errors are worded as msgspec's are."""
        members, key = cls.members(), cls.base.__struct_config__.tag_field
        if not isinstance(table, dict) or key not in table:
            raise ValueError(f"Expected `object` with a `{key}`")
        if not isinstance(tag := table[key], str) or tag not in members:
            raise ValueError(f"Invalid value {tag!r} - at `$.{key}`")
        if tag in [each.__struct_config__.tag for each in members[tag].__bases__ if issubclass(each, Component)]:
            raise ValueError(
                f'Class {members[tag].__name__} needs a name of its own; add tag="..." after its base class'
            )
        try:
            return msgspec.convert(table, members[tag], dec_hook=decode_choice)
        except msgspec.ValidationError as error:
            raise ValueError(str(error)) from None


def choice_of(base: type[Component], plugin_group: str) -> Any:
    choice = Choice(f"Any{base.__name__}", (), {"base": base, "plugin_group": plugin_group})
    choice.register(base)
    return choice


def decode_choice(choice: Any, table: Any) -> Any:
    """A `dec_hook` for msgspec."""
    if not isinstance(choice, Choice):
        raise NotImplementedError
    return choice.decode(table)
