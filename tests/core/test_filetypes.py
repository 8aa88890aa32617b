from reviewbot.core.filetypes import is_illustration, is_secret_file


def test_default_settings_are_production_unless_they_are_a_template_of_the_environment():
    assert not any(map(is_illustration, ["config/default.json", "settings/defaults.py"]))
    for path in (".env.defaults", "docker/default.env"):
        assert is_illustration(path) and not is_secret_file(path)


def test_the_settings_of_a_test_run_are_not_production():
    assert all(map(is_illustration, ["test.env", ".env.test", "playwright/compose.yml"]))
