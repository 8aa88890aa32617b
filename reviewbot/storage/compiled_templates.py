"""Keeps Jinja's compiled templates between runs, since compiling one takes longer than rendering it."""

import jinja2
from jinja2.bccache import Bucket

from reviewbot import __version__
from reviewbot.storage.data_file import load_data, save_data
from reviewbot.storage.places import cache_folder


class CompiledTemplates(jinja2.BytecodeCache):
    """Unlike Jinja's own file cache, this one survives a damaged file and a read-only home folder."""

    def __init__(self) -> None:
        self._folder = cache_folder() / "templates" / f"{__version__}-{jinja2.__version__}"

    def load_bytecode(self, bucket: Bucket) -> None:
        # Jinja ignores code that was made from another source, or by another Python.
        bucket.bytecode_from_string(load_data(self._folder / bucket.key) or b"")

    def dump_bytecode(self, bucket: Bucket) -> None:
        save_data(self._folder / bucket.key, bucket.bytecode_to_string())
