"""JSON objects as objects whose annotations give their fields' types."""

import functools
import html
import inspect
import operator
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    from numpy.typing import NDArray

FRAME_STYLE = "width: 100%; height: 44rem; border: 0; resize: vertical"


class Record(dict[str, Any]):
    """An object of a result. It is a dict of plain JSON, and its fields are also typed attributes."""

    def __init_subclass__(cls) -> None:
        for name in vars(dict).keys() & inspect.get_annotations(cls).keys():  # such as the field `values`
            setattr(cls, name, property(operator.methodcaller("__getattr__", name)))

    def __init__(self, json: dict[str, Any]) -> None:
        super().__init__(json)
        self.json = json

    def __repr__(self) -> str:
        fields = (f"{name}={_brief(value)}" for name, value in self.json.items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]

    def _why_absent(self, name: str) -> str:
        if "error" in self.json:
            return f"{self['subject']['label']} failed: {self['error']['message']}"
        return f"it has {', '.join(self.json)}"

    if not TYPE_CHECKING:  # or a checker would accept any name

        def __getattr__(self, name: str) -> object:
            if name == "json" or name.startswith("_"):  # copy and pickle ask an empty object
                raise AttributeError(name)
            hint = _hints(type(self)).get(name)
            if name in self.json:
                return vars(self).setdefault(name, _convert(hint, self.json[name]))
            if NoneType in _alternatives(hint):
                return None
            raise AttributeError(f"this {type(self).__name__} has no '{name}': {self._why_absent(name)}")


class Outcome(Record):
    """What a command gave. It is true if the program's `exit_code` is 0, and prints as the program's text."""

    def __init__(self, json: dict[str, Any], exit_code: int, text: str) -> None:
        super().__init__(json)
        self.exit_code = exit_code
        self._text = text

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __str__(self) -> str:
        return self._text.rstrip("\n")

    def __repr__(self) -> str:
        """The conclusion, so that a failed `assert` explains itself."""
        return self._reported.partition("\n")[0] or super().__repr__()

    def _repr_html_(self) -> str | None:
        """A notebook shows the page in a frame, which keeps its styles from the notebook's own."""
        page = html.escape(self._report("--html=-"))
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="{FRAME_STYLE}"></iframe>' if page else None

    @functools.cached_property
    def _reported(self) -> str:
        return self._report()

    def _report(self, *options: str) -> str:
        from inferometer._program import report_on  # that module imports this one

        return report_on(self.json, options)


class Comparison(Outcome):
    """Without a gate, the program exits with 0 whatever it finds. `assert compare(...)` must not pass for that."""

    def __bool__(self) -> bool:
        is_judged = self.get("gate") is not None or "best" in self
        return super().__bool__() and (is_judged or not any(map(_is_worse, self["entries"])))


def _is_worse(entry: dict[str, Any]) -> bool:
    agreement = entry["agreement"]
    is_ignored = (agreement["reason"] or "").startswith("--ignore-output")
    speeds = [part["speed"] for part in (entry, entry.get("first_token_ratio"), entry.get("per_token_ratio")) if part]
    return "slower" in speeds or (agreement["verdict"] != "agree" and not is_ignored)


class SavedTensors(Record):
    """The result of a command that can save its inputs and outputs."""

    if TYPE_CHECKING:  # each list has a dict for each case
        saved_inputs: list[dict[str, NDArray[Any]]]
        saved_outputs: list[dict[str, NDArray[Any]]]

    def _why_absent(self, name: str) -> str:
        if name in ("saved_inputs", "saved_outputs"):
            return f"ask for them with {name.replace('saved', 'save')}=True"
        if "check" in self.json and name in get_type_hints(type(self)):
            return "the check failed, so nothing was timed"
        return super()._why_absent(name)


@functools.cache
def _hints(kind: type) -> dict[str, Any]:
    return get_type_hints(kind)


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def _convert(hint: Any, value: Any) -> object:
    hint = _alternatives(hint)[0]
    container = get_origin(hint)
    if value is None:
        return None
    if container in (list, tuple):
        return container(_convert(get_args(hint)[0], item) for item in value)
    if container is dict:
        return {key: _convert(get_args(hint)[1], item) for key, item in value.items()}
    return hint(value) if isinstance(hint, type) and issubclass(hint, Record) else value


def _brief(value: object) -> str:
    if isinstance(value, dict):
        return "{...}"
    is_long = isinstance(value, list) and (len(value) > 8 or any(isinstance(item, dict) for item in value))
    return "[...]" if is_long else repr(value)
