import pytest

from gitmem.errors import GitmemError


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
