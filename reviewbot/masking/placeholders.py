"""What stands in for a secret. Equal values get equal placeholders, so that an edit to one stays visible."""

import hashlib
import os
from functools import cached_property

from reviewbot.core.text import MASK
from reviewbot.storage.files import locked, write_atomic
from reviewbot.storage.places import state_folder

_KEY_BYTES = 32


class Placeholders:
    """Makes the text that replaces a secret. It ends in a keyed hash, so readers cannot test guesses."""

    def of(self, value: str) -> str:
        tag = hashlib.blake2b(value.encode(errors="replace"), key=self._key, digest_size=4)
        return f"{MASK}_{tag.hexdigest()}"

    @cached_property
    def _key(self) -> bytes:
        """The key is kept between runs, because cached answers are looked up by the masked text."""
        path, fresh = state_folder() / "placeholder.key", os.urandom(_KEY_BYTES // 2).hex().encode()
        try:
            with locked(path.with_suffix(".lock")):
                if not path.exists() or path.stat().st_size != _KEY_BYTES:
                    write_atomic(path, fresh, mode=0o600)
                return path.read_bytes()
        except OSError:  # With a read-only home, files that hold secrets are reviewed again each time.
            return fresh
