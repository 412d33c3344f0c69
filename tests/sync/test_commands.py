"""The sync, team and history commands, through the real program."""

from tests.kit import ANTHROPIC_KEY, Agent, eventually


def bare(machine, name):
    machine.git("init", "--bare", url := machine.user_home.parent / name, cwd=machine.user_home)
    return url


def test_a_memory_reaches_a_second_machine_unasked_and_a_purge_follows_it(machines):
    laptop, desktop = machines("laptop"), machines("Zoë O'Neil", GITMEM_WORKER="0")
    laptop("init", "--remote", url := bare(laptop, "remote.git"))
    agent = Agent(laptop)
    id = laptop.remember("The zanzibar vault opens with the blue key")["id"]
    agent.turn("Which key opens the zanzibar vault?", "The zanzibar vault opens with the blue key.")
    agent.hook("SessionEnd")
    eventually(lambda: "End session" in laptop.git("log", "main", cwd=url))
    assert "received 2, sent 0" in desktop("init", "--remote", url)

    shown = laptop.fails("purge", id)
    assert "--yes" in shown and ": Which key opens the zanzibar vault?" in shown
    assert "1 session turn emptied" in laptop("purge", id, "--remote", "--yes")
    desktop("sync")

    laptop.stop()
    assert laptop.traces_of("zanzibar") == desktop.traces_of("zanzibar") == []


def test_sharing_pushes_and_one_refused_store_does_not_hold_up_the_other(machines):
    gitmem = machines(GITMEM_WORKER="0")
    gitmem.remember("A private project", "--repo", "diary")
    assert "diary: 1 memory, 0 session records" in gitmem.run("init", "--remote", bare(gitmem, "personal.git")).stderr
    gitmem("team", "join", team := bare(gitmem, "team.git"))
    gitmem("share", gitmem.remember("Prices are in cents")["id"])
    assert "Share: Prices are in cents" in gitmem.git("log", "main", cwd=team)
    gitmem("team", "mute", "prices")
    assert "muted: prices-are-in-cents" in gitmem("team", "list") and gitmem.json("team", "changes") == []
    gitmem.remember("Deploys are on Tuesdays", "--team")
    gitmem.write("acme--shop/fact/key.md", f"The key is {ANTHROPIC_KEY}\n")
    gitmem.git("add", ".")
    gitmem.git("commit", "-m", "By hand")

    assert "gitmem purge key" in gitmem.fails("sync")

    assert "Tuesdays" in gitmem.git("log", "main", cwd=team)
    assert ANTHROPIC_KEY not in gitmem("log", "--patch")
    gitmem("purge", "key", "--yes")
    assert [report["store"] for report in gitmem.json("sync")] == ["personal", "team"]
    assert gitmem.traces_of(ANTHROPIC_KEY) == []


def test_log_diff_and_undo(gitmem, store):
    id = store.remember("Port 80").id
    store.acting(source="codex", session="s1").update(id, "Port 8080")

    edit, _ = gitmem.json("log", id)

    assert (edit["source"], edit["session"], edit["files"][0]["change"]) == ("codex", "s1", "changed")
    assert gitmem("diff").endswith("-Port 80\n+Port 8080\n")
    assert gitmem.json("undo")["restored"] == [id]
    assert store.get(id).content == "Port 80"
