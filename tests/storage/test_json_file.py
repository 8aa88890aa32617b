from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewbot.core.errors import ReviewbotError
from reviewbot.core.model import Model
from reviewbot.storage.json_file import JsonFile


class Tally(Model):
    count: int = 0


@pytest.fixture
def file(tmp_path):
    return JsonFile(tmp_path / "state/tally.json", Tally, Tally)


def test_edits_at_the_same_time_are_all_kept(file):
    def add(_):
        with file.editing() as tally:
            tally.count += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(12)))
    assert file.read().count == 12


def test_an_edit_that_raises_saves_nothing(file):
    with pytest.raises(KeyError), file.editing():
        raise KeyError
    assert not file.path.exists()


def test_a_damaged_file_is_reported_and_left_alone(file):
    file.write(Tally())
    file.path.write_text("{")
    with pytest.raises(ReviewbotError, match="not valid JSON"), file.editing():
        pass
    assert file.path.read_text() == "{"
