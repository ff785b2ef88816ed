"""Registers plain functions as tools. A tool's schema comes from its types, and its description from its docstring."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, create_model
from pydantic_core import from_json

from eca.core.errors import describe_errors
from eca.core.records import ToolOffer
from eca.tools.context import ToolContext, ToolError
from eca.tools.proposals import Proposal


class Effect(Enum):
    """What a call can do. Modes, permissions, snapshots and crash recovery all depend on this."""

    READ = auto()  # looks at the workspace or the thread, or updates the todo list
    EDIT = auto()  # asks for files to be changed
    COMMAND = auto()  # asks for a command to be run
    FETCH = auto()  # asks for a web page
    REMOTE = auto()  # is passed to an MCP server, which may do anything
    DELEGATE = auto()  # asks for a child thread
    CONTROL = auto()  # controls the graph: a question, a plan or a claim to have finished


@dataclass(frozen=True)
class Tool:
    """A function that the model may call, with its schema and argument validation."""

    effect: Effect
    function: Callable[..., Proposal]
    approval_reason: str = ""  # if set, every call needs approval, and this is the reason

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def schema(self) -> dict[str, Any]:
        parameters = self._arguments_model.model_json_schema()
        description = " ".join(inspect.cleandoc(self.function.__doc__ or "").split())
        return {
            "name": self.name,
            "description": description,
            "parameters": _simplify(parameters, parameters.get("$defs", {})),
        }

    def parse(self, values: Mapping[str, JsonValue]) -> dict[str, Any]:
        """Validate the arguments.

        Nulls are dropped, because models send null for an argument that they mean to omit.
        """
        names = self._arguments_model.model_fields
        try:
            return dict(
                self._arguments_model.model_validate({k: v for k, v in self.decoded(values).items() if v is not None})
            )
        except ValidationError as error:
            takes = ", ".join(names) or "no arguments"
            raise ToolError(f"Wrong arguments: {describe_errors(error, names)} `{self.name}` takes: {takes}.") from None

    def decoded(self, values: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """Return the arguments, decoding any list or object that the model sent as a JSON string."""
        decoded = dict(values)
        for name, value in values.items():
            if isinstance(value, str) and name in self._structured_arguments:
                with suppress(ValueError):
                    decoded[name] = inner if isinstance(inner := from_json(value), list | dict) else value
        return decoded

    def __call__(self, context: ToolContext, values: Mapping[str, JsonValue]) -> Proposal:
        return self.function(context, **self.parse(values))

    @cached_property
    def _structured_arguments(self) -> set[str]:
        properties = self.schema["parameters"].get("properties", {}).items()
        return {name for name, each in properties if isinstance(each, dict) and each.get("type") in ("array", "object")}

    @cached_property
    def _arguments_model(self) -> type[BaseModel]:
        parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        fields: dict[str, Any] = {each.name: _field(each) for each in parameters if each.annotation is not ToolContext}
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        return create_model(self.name, __config__=config, **fields)


@dataclass(frozen=True, kw_only=True)
class RemoteTool(Tool):
    """A tool of an MCP server or of the calling program, which supplies the schema and validates the arguments."""

    offer: ToolOffer

    @classmethod
    def of(cls, offer: ToolOffer) -> "RemoteTool":
        place = f"on the MCP server {offer.server}" if offer.server else "in the program that started this thread"
        reason = "" if offer.read_only else f"It runs {place}, and eca cannot tell what it does."
        return cls(Effect.READ if offer.read_only else Effect.REMOTE, lambda context, **values: "", reason, offer=offer)

    @property
    def name(self) -> str:
        return self.offer.name

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.offer.model_dump(include={"name", "description", "parameters"})

    def parse(self, values: Mapping[str, JsonValue]) -> dict[str, Any]:
        return dict(values)


TOOLS: dict[str, Tool] = {}
Function = TypeVar("Function", bound=Callable[..., Proposal])


def tool(effect: Effect, approval_reason: str = "") -> Callable[[Function], Function]:
    """Register a function as a tool. A string in an argument's `Annotated` type describes it to the model."""

    def register(function: Function) -> Function:
        TOOLS[function.__name__] = Tool(effect, function, approval_reason)
        return function

    return register


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    extras = get_args(parameter.annotation) if get_origin(parameter.annotation) is Annotated else ()
    description = next((each for each in extras if isinstance(each, str)), None)
    default = ... if parameter.default is parameter.empty else parameter.default
    return parameter.annotation, Field(default, description=description)


def _simplify(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Reduce a JSON Schema to the subset that every provider accepts: no references, unions, titles or bounds."""
    if "$ref" in schema:
        schema = {**definitions[schema["$ref"].rpartition("/")[2]], **schema}
    if "anyOf" in schema:  # an optional argument: the type, then null
        schema = {**schema["anyOf"][0], **schema}
    simple: dict[str, Any] = {key: schema[key] for key in ("type", "description", "enum", "required") if key in schema}
    if "items" in schema:
        simple["items"] = _simplify(schema["items"], definitions)
    if "properties" in schema:
        simple["properties"] = {name: _simplify(each, definitions) for name, each in schema["properties"].items()}
    return simple
