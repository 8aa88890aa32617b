import re

from reviewbot.storage.run_folder import RunFolder, slugify


def test_runs_in_the_same_second_get_folders_of_their_own(tmp_path):
    names = {RunFolder.create(tmp_path, slugify("Fix the Cart!", 8)).path.name for _ in range(3)}
    assert len(names) == 3 and all(re.fullmatch(r"\d{8}_\d{6}-fix-the(-[23])?", name) for name in names)


def test_steps_are_numbered_in_order(tmp_path):
    RunFolder.numbered(tmp_path, "plan").path.mkdir()
    assert RunFolder.numbered(tmp_path, "gate").logs == tmp_path / "02-gate"
