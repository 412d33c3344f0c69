import random

import pytest

from gitmem.memory import record
from gitmem.search import syntax
from gitmem.search.excerpt import marks
from gitmem.search.query import Query


@pytest.fixture(params=["unsaved", "saved"])
def shop(notes, request):
    notes.write("redis", "Redis is not persistent here", tags="[Ops]", files="[src/cache/redis.py]", branch="fix/cache")
    notes.write("queue", "The queue is persistent, and it is not Redis", "decision", files="[src/api/]")
    notes.write("hook", "The pre-commit hook checks the configuration", "lesson", tags="[ops, git]")
    notes.write("docker", "Redis runs in Docker. 每次部署前先备份", files="['*.yml']")
    if request.param == "saved":
        notes.index.save()
    return notes


def test_operators(shop):
    expected = {
        '"not persistent"': "redis",
        "“is persistent”": "queue",
        '"persistent not"': "",
        '"isn\'t persistent"': "redis",
        '"pre commit hooks"': "hook",
        '"here redis"': "",  # from the end of the title into the text
        '"部署前"': "docker",
        '"前部署"': "",
        '"redis" docker': "docker queue redis",
        "redis NOT docker": "queue redis",
        'redis NOT "not persistent" NOT dock*': "queue",
        "NOT redis": "hook",
        "pers*": "queue redis",
        "configurat*": "hook",
        "pre-com*": "hook",
        "zz*": "",
        "tag:OPS": "hook redis",
        "tag:ops tag:git": "hook",
        "redis tag:ops": "redis",
        "redis NOT tag:ops": "docker queue",
        "type:decision type:Lesson": "hook queue",
        "file:redis.py": "redis",
        "file:src/": "queue redis",
        'file:"src/api/my users.py"': "queue",
        "file:compose.yml": "docker",
        "file:*.py": "redis",
        "branch:fix/cache": "redis",
        "branch:main": "",
    }
    assert {text: " ".join(sorted(shop.find(text))) for text in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        "NOT NULL constraint failed",
        "404 NOT FOUND",
        "do NOT push to main",
        "redis NOT",
        "not docker",
        "select * from a",
        "foo(*args, **kw) a*b *.py a*",
        '5" disk "open',
        "x  # type: ignore",
        "file:///etc/hosts http://host:80 repo:x",
        'Cannot find module "left-pad" in the build folder',
        'first line\n"a phrase" tag:x',
        '"..." NOT ?',
    ],
)
def test_what_is_no_operator_stays_text(text):
    assert syntax.parsed(Query(text)) == Query(text)


def test_whoosh_finds_the_phrases_that_a_scan_finds(notes):
    chance, words = random.Random(2), "the cache port not cache".split()
    texts = {f"n{number}": " ".join(chance.choices(words, k=9)) for number in range(25)}
    for id, text in texts.items():
        notes.write(id, text, title="Note")
    notes.index.save()
    for _ in range(40):
        phrase = " ".join(chance.choices(words, k=chance.randint(1, 4)))
        assert set(notes.find(f'"{phrase}"', limit=99)) == {id for id, text in texts.items() if phrase in text}


def test_no_query_fails(shop):
    chance, pieces = (
        random.Random(4),
        [*'"*:()[]?\\/{},.“ ', "NOT ", "tag:", "file:", "redis", "é", "部", "\ud83d", " "],
    )
    for _ in range(200):
        text = "".join(chance.choices(pieces, k=chance.randint(1, 8)))
        assert set(shop.find(text)) <= {"redis", "queue", "hook", "docker"}


def test_an_exclusion_leaves_out_a_whole_note_but_only_one_turn(notes):
    notes.write("note", f"# Cache\n{'Redis. ' * 200}\n## Running\nIn Docker.")
    content = ""
    for number, answer in enumerate(["Moved Redis to Docker.", "Tuned Redis."]):
        content = record.with_turn(content, record.Turn(f"t{number}", "2026-03-01T10:00:00Z", "A request", answer))
    notes.write("record", content, "session")
    assert [(match.card.id, match.section) for match in notes.matches("redis NOT docker")] == [("record", 1)]


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("Миграции базы запускаются перед развёртыванием", "развертывание", "развёртыванием"),
        ("Wir sichern die Datenbanken jeden Abend", "Datenbank", "Datenbanken"),
        ("Das Haus steht auf dem Server", "Häuser", "Haus"),
        ("Les journaux sont conservés dans le dossier", "journal", "journaux"),
        ("Il faut lancer l'indexation avant de déployer", "indexations", "l'indexation"),
        ("Las migraciones se ejecutan antes del despliegue", "ejecutar", "ejecutan"),
        ("As configurações não ficam no repositório", "configuração", "configurações"),
        ("Οι δοκιμές τρέχουν κάθε βράδυ", "δοκιμή", "δοκιμές"),
    ],
)
def test_inflections_in_other_languages(rules, text, query, marked):
    rules.write("foreign", text)
    (match,) = rules.matches(query, strict=True, least_evidence=0.01)  # which guesses at nothing
    assert (match.card.id, [text[start:end] for start, end in marks(text, match.terms)]) == ("foreign", [marked])


def test_a_note_too_short_to_show_its_language_is_still_found(rules):
    rules.write("short", "Verbindung trennen")
    assert rules.find("Verbindungen") == ["short"]


def test_the_stop_words_of_another_language_match_nothing(rules):
    rules.write("backup", "Wir sichern die Datenbank mit dem Skript")
    assert rules.find("wie ist das mit dem Wetter") == []


def test_an_exact_identifier_comes_first_and_an_extension_is_no_match(notes):
    notes.write("long", "The cause was in cart_totals.py. " + "Other words about the release. " * 30, title="Release")
    notes.write("short", "Totals of the cart: see totals.py and cart.py", pinned="true")
    notes.write("other", "Run setup.py, then main.py")
    notes.write("dotted", "Call os.path.join. " + "Other words. " * 40, title="Calls")
    notes.write("apart", "Join the path, whatever the OS")
    assert notes.find("cart_totals.py") == ["long", "short"]
    assert notes.find("missing.py") == []
    assert notes.find("os.path.join") == ["dotted", "apart"]


def test_a_note_is_found_and_linked_by_the_names_that_note_apps_give(gitmem):
    gitmem.write("acme--shop/fact/Dunning_Runbook.md", "---\naliases: [Kestrel, Late payers]\n---\n# Billing\nNightly.")
    gitmem.write("acme--shop/fact/titled.md", "---\nalias: Osprey, Heron\n---\n# Dunning runbook\nA rival.")
    gitmem.write("acme--shop/fact/csharp.md", "---\norigin: docs/Style Guide.md\n---\n# C# rules\nTabs.")
    gitmem.write("acme--shop/fact/citing.md", "For outages see [[notes/late-payers#Steps|this]].")
    with gitmem.open() as store:
        id = store.remember("Staging listens on port 8443").id
        found = {"kestrel": "Dunning_Runbook", "heron": "titled", "Style Guide.md": "csharp", id: id, id[-6:]: id}
        assert {text: store.search(text)[0].memory.id for text in found} == found
        assert [hit.memory.id for hit in store.search("outages")] == ["citing", "Dunning_Runbook"]
        links = {"dunning runbook": "Dunning_Runbook", "a/Osprey.md#^b1|c": "titled", "C# rules": "csharp"}
        links |= {"Style%20Guide\\|label": "csharp", "billing": "Dunning_Runbook"}
        assert {link: store.indexing.resolve(link).id for link in links} == links
        assert store.indexing.resolve("nothing") is store.indexing.resolve("#heading") is None


def test_did_you_mean_gives_words_as_they_are_written(gitmem):
    with gitmem.open() as store:
        store.remember("Never edit migrations on staging")
        store.acting(repo="other").remember("The payroll is late")
        meant = {"edit migratoins on stagign tag:migratoins": "edit migrations on staging tag:migratoins"}
        meant |= dict.fromkeys(("migrations", "zeppelin", "migrati*", "payrol1", "payrool"), "")
        assert {text: store.indexing.did_you_mean(text) for text in meant} == meant
        assert store.indexing.did_you_mean("payrool", everywhere=True) == "payroll"
        assert store.acting(agent=True).indexing.did_you_mean("payrool", everywhere=True) == ""


def test_a_link_finds_an_imported_page_in_a_namespace(gitmem):
    gitmem.write(
        "acme--shop/fact/one.md", "---\ntitle: Ops/Restarts\norigin: pages/Ops___Restarts.md\n---\nDrain first."
    )
    gitmem.write("acme--shop/fact/two.md", "---\ntitle: Never use a/b\n---\nIt is slow.")
    with gitmem.open() as store:
        assert store.indexing.resolve("Ops/Restarts").id == "one"
        assert not store.indexing.resolve("b")
