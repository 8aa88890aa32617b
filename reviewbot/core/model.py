"""The base of every validated value."""

import hashlib
import json

from pydantic import BaseModel, ConfigDict, ValidationError


class Model(BaseModel):
    # Validators are built at first use, which keeps start-up short.
    model_config = ConfigDict(defer_build=True)


def digest(*parts: object) -> str:
    """A stable hash of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def explain(error: ValidationError, limit: int = 5) -> str:
    """The first few problems, each with its place, and without the offending values."""
    problems = []
    for problem in error.errors(include_url=False)[:limit]:
        place = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{place}: {message}" if place else message)
    return "; ".join(problems)
