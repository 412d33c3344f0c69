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
    ],
    ids=lambda value: value[-12:],
)
def test_an_impossible_config_is_refused_in_a_sentence(gitmem, config, said):
    gitmem.configure()
    (gitmem.home / "config.json").write_text(config)
    with pytest.raises(GitmemError, match=said), gitmem.open() as store:
        store.remember("Anything")
