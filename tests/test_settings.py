import pytest

from gitmem import settings
from gitmem.errors import GitmemError
from gitmem.home import Home


@pytest.mark.parametrize(
    ("config", "said"),
    [
        *(
            (f'{{"hooks": {{"preStore": [{{"command": "true", "timeoutSeconds": {seconds}}}]}}}}', "timeoutSeconds")
            for seconds in ("0", "-1", "NaN", "1e999", "9" * 400)
        ),
        ('{"hooks": ' + "[" * 100_000, "not valid JSON"),
        ('{"store": "a\\u0000"}', "must be text"),
        ('{"excludedProjects": ["/\\ud83d"]}', "list of names"),
    ],
    ids=lambda value: value[-12:],
)
def test_an_impossible_config_is_refused_in_a_sentence(gitmem, config, said):
    gitmem.configure()
    (gitmem.home / "config.json").write_text(config)
    with pytest.raises(GitmemError, match=said), gitmem.memories() as store:
        store.remember("Anything")


def test_a_projects_broken_git_config_is_named(gitmem):
    (config := gitmem.project / ".git/config").write_text("[broken\n")
    with pytest.raises(GitmemError, match=f"{config} is not valid"), gitmem.memories() as store:
        store.remember("Anything")


def test_setting_a_key_of_an_emptied_file_keeps_its_last_valid_form(tmp_path):
    (home := Home(tmp_path)).config.write_text('{"excludedProjects": ["client"]}')
    settings.load(home, {})
    home.config.write_text("")
    settings.store_value(home, "learning", False)
    current = settings.load(home, {})
    assert (current.excluded_projects, current.learning, current.problem) == (("client",), False, "")
