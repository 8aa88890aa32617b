"""Remembers what was worked out from a change and its tree, so that a rerun need not do it again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Generic, TypeVar

from pydantic import RootModel
from pydantic_core import PydanticSerializationError

from reviewbot import __version__
from reviewbot.core.change import SourceFile
from reviewbot.core.model import digest
from reviewbot.storage.cache import Cache
from reviewbot.storage.places import derived_folder
from reviewbot.workspace.workspace import Workspace

T = TypeVar("T")

_MAX_BYTES = 10_000_000


class Memo:
    """Results that depend only on the masked files of a change and on the masked tree around them."""

    def __init__(self, workspace: Workspace, files: Sequence[SourceFile], *, read: bool) -> None:
        tree, masker = workspace.head.tree, workspace.masker
        # They are kept apart from the models' answers, which they would otherwise push out of the cache.
        self._cache = Cache(derived_folder(workspace.repo.state), read=read, max_bytes=_MAX_BYTES)
        self._code = digest(
            __version__,
            workspace.repo.text("rev-parse", f"{tree.revision}^{{tree}}"),
            len(tree.absent),
            sorted(masker.renamed),
            sorted(map(masker.placeholders.of, masker.known)),
            list(map(_checksum, files)),
        )

    def entry(self, kind: type[T], *inputs: object) -> "MemoEntry[T]":
        """The place for one result. `inputs` are the JSON values that it depends on besides the code."""
        return MemoEntry(self._cache, digest(self._code, str(kind), inputs), kind)


def _checksum(file: SourceFile) -> str:
    content = f"{file.change} {len(file.old)} {file.old}{file.new}"
    return sha256(content.encode(errors="surrogatepass")).hexdigest()


class MemoEntry(Generic[T]):
    """One result. `earlier` is its value from another run, or None."""

    def __init__(self, cache: Cache, key: str, kind: type[T]) -> None:
        self._cache, self._key = cache, key
        self._model = RootModel[kind]  # type: ignore[valid-type]
        found = cache.get([key], self._model)
        self.earlier: T | None = found[key].root if found else None

    def get(self, work: Callable[[], T], keep: Callable[[T], bool] = lambda result: True) -> T:
        """The earlier result, or else that of `work`, which is stored if `keep` accepts it."""
        if self.earlier is not None:
            return self.earlier
        if not keep(result := work()):
            return result
        with suppress(PydanticSerializationError):  # A notebook can hold text that is not valid Unicode.
            self._cache.put({self._key: self._model.model_construct(result)})
        return result
