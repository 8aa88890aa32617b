"""The base of every validated value."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

M = TypeVar("M", bound=BaseModel)


class Model(BaseModel):
    # Validators are built at first use, which keeps start-up short. Input may hold a secret.
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)


def digest(*parts: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def salvage(model: type[M], data: Mapping[str, Any], defaults: Mapping[str, Any]) -> M:
    """Reads what another tool wrote: a key that is missing or unusable takes its default."""
    try:
        return model.model_validate(
            {**defaults, **{key: value for key, value in data.items() if value is not None}}
        )
    except ValidationError as error:
        unusable = {problem["loc"][0] for problem in error.errors()} & data.keys()
        if not unusable:
            raise
        return salvage(model, {key: value for key, value in data.items() if key not in unusable}, defaults)


def explain(error: ValidationError, limit: int = 5) -> str:
    """The first few problems, each with its place, and without the offending values."""
    problems = []
    for problem in error.errors(include_url=False)[:limit]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
