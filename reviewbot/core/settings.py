"""What a repository and a user may configure."""

import difflib
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from reviewbot.core.findings import CATEGORIES, AnyCase, Severity
from reviewbot.core.findings import RULES as RULES
from reviewbot.core.model import Model

CLI_ENGINES = ("claude", "codex", "gemini")
# What `roles` may name. `deep` stands for every deep reviewer.
ROLES = [
    *("direct", "indirect", "deep", *(f"{category}_deep" for category in CATEGORIES), "comparator"),
    *("fix_check", "reply_check", "exposure", "answerer", "requirements"),
    *("learner", "conventions"),
    *("opinion", "rebuttal", "chair"),
    *("fixer", "planner", "worker", "critic"),
    *("splitter", "scoper", "developer", "reporter", "responder", "decomposition_gate", "plan_gate"),
]

Effort = Literal["low", "medium", "high", "xhigh", "max"]
EngineType = Literal["claude", "codex", "gemini", "openai", "command"]
Category = Literal["correctness", "security", "reliability", "performance", "maintainability"]
# These names are put on a command line, so they cannot start with a dash.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
ModelName = Annotated[str, StringConstraints(pattern=r"^[\w/][\w.:/@\[\]+-]*$")]
Language = Annotated[str, AnyCase, StringConstraints(pattern=r"^[a-z]{2,3}([-_]\w+)?$")]
Waiver = Annotated[
    str, AnyCase, StringConstraints(pattern=r"^(role:(write|maintain|admin)|@?[\w-]+(\[bot\])?)$")
]


def nearest(word: str, known: list[str]) -> str:
    """What to try in place of a word that is not known."""
    close = difflib.get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(known)}"


class Section(Model):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: object) -> object:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {nearest(str(key), list(cls.model_fields))}")
        return data


class Choice(Section):
    """An engine, a model on it, or both. Also written `NAME[:MODEL]`."""

    engine: Name | None = None
    model: ModelName | None = None


def _split_choice(value: object) -> object:
    if not isinstance(value, str):
        return value
    engine, _, model = value.strip().partition(":")
    return {"engine": engine, "model": model or None}


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


AnyChoice = Annotated[Choice, BeforeValidator(_split_choice, json_schema_input_type=str | Choice)]
OneOrMore = BeforeValidator(_as_list, json_schema_input_type=str | list[str])


def _known_role(name: str) -> str:
    if name not in ROLES:
        raise ValueError(f"unknown role {name!r}; {nearest(name, ROLES)}")
    return name


class DeepFocus(Section):
    max_categories: int = Field(3, ge=0, le=5)
    force: tuple[Annotated[Category, AnyCase], ...] = ()


class HookSettings(Section):
    # Patterns for the remote branches and tags whose pushes go to the models. None means all.
    branches: Annotated[tuple[str, ...] | None, OneOrMore] = None
    max_wait: NonNegativeFloat | None = None
    on_incomplete: Annotated[Literal["block", "warn", "allow"], AnyCase] = "block"
    debounce: NonNegativeFloat = 2


class PullRequestSettings(Section):
    language: Language | None = None
    # The one account that posts the commit status. Every run trusts the markers in this account's comments.
    gate_identity: Annotated[str, StringConstraints(pattern=r"^[\w-]+(\[bot\])?$")] | None = None
    # These logins and roles may waive a finding. None means everyone with write access.
    waivers: Annotated[tuple[Waiver, ...] | None, OneOrMore] = None


class Member(Choice):
    """A seat in the council. Also written `NAME[:MODEL]`."""

    name: Annotated[Name, StringConstraints(max_length=40)] | None = None
    effort: Annotated[Effort | None, AnyCase] = None
    emoji: str = Field("", max_length=12)
    color: Annotated[
        Literal["red", "green", "yellow", "blue", "magenta", "cyan", "white"] | None, AnyCase
    ] = None


AnyMember = Annotated[Member, BeforeValidator(_split_choice, json_schema_input_type=str | Member)]


class CouncilSettings(Section):
    members: tuple[AnyMember, ...] = Field((), max_length=12)
    # The engine `auto` is the CLI that called reviewbot, or else claude.
    chair: AnyMember | None = None
    exclude_chair: bool = True
    timeout: PositiveFloat | None = None


class CheckSettings(Section):
    # A shell command that passes when the code is sound, such as "pytest -q".
    command: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$")] | None = None
    timeout: PositiveFloat = 600


class SandboxSettings(Section):
    """What the user grants a check, beyond its worktree and the toolchain."""

    network: bool = False
    # The home folder can be opened for reading only.
    home: bool = False
    read: Annotated[tuple[str, ...], OneOrMore] = ()
    write: Annotated[tuple[str, ...], OneOrMore] = ()
    env: Annotated[tuple[str, ...], OneOrMore] = ()


class FixSettings(Section):
    # Files that are worked on at once. Each takes a worktree and a masked copy.
    parallel: int = Field(4, ge=1, le=16)


class TeamSettings(Section):
    # Seconds for which an agent that was started by hand waits for a signal that nobody is working on.
    patience: NonNegativeFloat = 600


class LeadSettings(Section):
    # Issues that `lead run` works on at once.
    parallel: int = Field(3, ge=1, le=16)
    # No issue may change the paths that match these patterns.
    protected: Annotated[tuple[str, ...], OneOrMore] = (".github/",)
    merge_method: Annotated[Literal["squash", "merge", "rebase"], AnyCase] = "squash"
    # Seconds to wait for a pull request's checks.
    checks_timeout: NonNegativeFloat = 1800
    # Seconds without a running check that must pass before a merge, since one may begin late.
    checks_quiet: NonNegativeFloat = 60


class EngineSettings(Section):
    """Defines an engine, or tunes the built-in one of that name."""

    type: EngineType | None = None
    command: tuple[str, ...] = ()
    base_url: str | None = None
    api_key_env: str | None = None
    model: ModelName | None = None
    deep_model: ModelName | None = None
    effort: Effort | None = None
    concurrency: PositiveInt | None = None
    daily_calls: NonNegativeInt | None = None
    # Names of further environment variables that the engine's process may see.
    env: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.type == "command" and not self.command:
            raise ValueError('a command engine needs "command", such as ["my-agent", "--quiet"]')
        return self


class ProjectSettings(Section):
    """`.harness/code-review.json`."""

    base: Annotated[str, Field(pattern=r"^[^\s~^:?*\[\\-][^\s~^:?*\[\\]*$")] | None = None
    ignore: tuple[str, ...] = ()
    severity_threshold: Annotated[Severity, AnyCase] = Severity.NIT
    max_nits: NonNegativeInt | None = None
    deep_focus: DeepFocus = Field(default_factory=DeepFocus)
    block_on: Annotated[Severity, AnyCase] = Severity.MAJOR
    strict: bool = False
    language: Language | None = None
    roles: dict[Annotated[str, AnyCase, AfterValidator(_known_role)], AnyChoice] = Field(default_factory=dict)
    max_calls: PositiveInt = 100
    hook: HookSettings = Field(default_factory=HookSettings)
    pr: PullRequestSettings = Field(default_factory=PullRequestSettings)
    council: CouncilSettings = Field(default_factory=CouncilSettings)
    check: CheckSettings = Field(default_factory=CheckSettings)
    fix: FixSettings = Field(default_factory=FixSettings)
    team: TeamSettings = Field(default_factory=TeamSettings)
    lead: LeadSettings = Field(default_factory=LeadSettings)


class Settings(ProjectSettings):
    """The user's file, which alone may choose and define engines; also the result of layering."""

    engine: Annotated[
        tuple[AnyChoice, ...], BeforeValidator(_as_list, json_schema_input_type=str | list[AnyChoice])
    ] = ()
    engines: dict[Name, EngineSettings] = Field(default_factory=dict)
    timeout: PositiveFloat | None = None
    sandbox: SandboxSettings = Field(default_factory=SandboxSettings)
