"""OpenAI, and any server that is compatible with it, with tools that see one folder."""

import re
import uuid
from collections.abc import Mapping

from reviewbot.core.settings import EngineSettings
from reviewbot.engines.base import Answer, Conversation, EngineError, Fault, Health, Request
from reviewbot.engines.common import (
    Configured,
    Json,
    Route,
    as_objects,
    brief,
    compact,
    offline,
    parse_object,
)
from reviewbot.engines.endpoint import Endpoint
from reviewbot.engines.refusals import RefusalError
from reviewbot.engines.served_model import Queue, ServedModel
from reviewbot.engines.tool_loop import ToolLoop
from reviewbot.engines.truncation import MORE_CONTEXT
from reviewbot.storage.files import write_atomic

OPENAI_URL = "https://api.openai.com/v1"
# Ollama serves one call at a time by default. A second task would push the first out of its cache.
_OLLAMA_PORT = re.compile(r":11434(/|$)")
# A server that wants no key is someone's own machine. This many calls cover a small review.
_OWN_SERVER_CONCURRENCY = 6


class OpenAI(Configured):
    """Sets up the connection, keeps conversations, and says what to do about a server's error."""

    default_concurrency = 32

    def __init__(self, name: str, settings: EngineSettings, environ: Mapping[str, str]) -> None:
        super().__init__(name, settings, environ)
        # OPENAI_API_KEY belongs to the address in OPENAI_BASE_URL, and to no other.
        self._key_name = settings.api_key_env or (None if settings.base_url else "OPENAI_API_KEY")
        self._key = environ.get(self._key_name or "", "").strip()
        self._url = settings.base_url or environ.get("OPENAI_BASE_URL") or OPENAI_URL
        self._endpoint: Endpoint | None = None
        self._models: dict[str | None, ServedModel] = {}
        self._queue = Queue()
        if not settings.concurrency and _OLLAMA_PORT.search(self._url):
            self.concurrency = 1
        elif not settings.concurrency and not self._key:
            self.concurrency = _OWN_SERVER_CONCURRENCY

    @property
    def endpoint(self) -> Endpoint:
        self._endpoint = self._endpoint or Endpoint(self._url, self._key, self.environ)
        return self._endpoint

    def _route(self) -> Route:
        return Route(self._url)

    async def close(self) -> None:
        if self._endpoint:
            await self._endpoint.close()

    async def _check_setup(self) -> Health:
        try:
            host = self.endpoint.host
        except ValueError as error:
            source = f"engines.{self.name}.base_url" if self.settings.base_url else "OPENAI_BASE_URL"
            return Health(False, f"{source} is not usable: {error}", "write it as http://127.0.0.1:11434/v1")
        if not self._key and (self.settings.api_key_env or (self._key_name and self._url == OPENAI_URL)):
            other = "" if self.settings.api_key_env else ", or set OPENAI_BASE_URL to your own server"
            return Health(False, f"{self._key_name} is not set", f"export it{other}")
        if not re.fullmatch(r"[ -~]*", self._key):
            return Health(
                False, f"{self._key_name} holds a line break or a non-ASCII character", "set it again"
            )
        payer = (
            f"the API key in {self._key_name}, at {host}" if self._key else f"the server at {host}, no key"
        )
        return offline(self.environ) or Health(True, payer, metered=bool(self._key))

    async def _call(self, request: Request) -> Answer:
        model = self._models.setdefault(request.model, ServedModel(self.endpoint, self._queue))
        loop = ToolLoop(model, request, _earlier_messages(request.conversation))
        try:
            answer = await loop.run()
        except RefusalError as refusal:
            raise self._failure(refusal, request) from None
        if conversation := request.conversation:
            name = conversation.id or uuid.uuid4().hex
            write_atomic(
                conversation.folder / f"{name}.json", compact({"messages": loop.messages}), mode=0o600
            )
            conversation.id = name
        return answer

    def _failure(self, refusal: RefusalError, request: Request) -> EngineError:
        status, fault = refusal.status, refusal.fault
        said = brief(self.endpoint.hide_key(f"{self.endpoint.host} answered {status}: {refusal}")).rstrip(
            ".: "
        )
        no_model = status == 404 or (status in (400, 422) and not request.model)
        if fault is Fault.QUOTA and not refusal.retry_at:
            remedy = "add credit to the account"
        elif fault is Fault.TOO_LONG:
            remedy = MORE_CONTEXT
        elif fault not in (Fault.UNAVAILABLE, Fault.FAILED):
            return EngineError(fault, said, resets_at=refusal.retry_at)
        elif status in (401, 403):
            remedy = f"name the key's variable in engines.{self.name}.api_key_env"
            remedy = f"check {self._key_name}" if self._key_name else remedy
        elif 300 <= status < 400:
            remedy = "redirects are not followed, so set the base URL to the final address"
        elif no_model and re.search(r"\bmodel", refusal.text, re.IGNORECASE):
            remedy = f"name a model that it serves, as in --engine {self.name}:MODEL"
            return EngineError(Fault.UNAVAILABLE, f"{said}; {remedy}", of_model=True)
        elif status in (404, 405):
            remedy = "check the base URL, which usually ends in /v1"
        else:
            return EngineError(fault, said)
        return EngineError(fault, f"{said}; {remedy}")


def _earlier_messages(conversation: Conversation | None) -> list[Json]:
    if not conversation or not conversation.id:
        return []
    kept = parse_object((conversation.folder / f"{conversation.id}.json").read_bytes())
    if not (messages := as_objects(kept.get("messages"))):
        raise EngineError(Fault.FAILED, "the record of the conversation is damaged")
    return messages
