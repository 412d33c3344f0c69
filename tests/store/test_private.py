from tests.kit import Agent


def test_private_text_stays_hidden_when_an_agents_session_is_unknown(machines):
    gitmem = machines(GITMEM_WORKER="0")
    Agent(gitmem).hook("UserPromptSubmit", prompt="The code is <private>ibex-9921</private>")
    Agent(gitmem).hook("UserPromptSubmit", prompt="Fix the build")
    gitmem("remember", "The door opens with ibex-9921", env={"CLAUDECODE": "1"})
    assert gitmem.json("list")[0]["content"] == "The door opens with [private]"
    gitmem(
        "set",
        gitmem.json("list")[0]["id"],
        "--tag",
        "ibex-9921",
        "--command",
        "open ibex-9921",
        env={"CLAUDECODE": "1"},
    )
    assert gitmem.traces_of("ibex-9921") == []
