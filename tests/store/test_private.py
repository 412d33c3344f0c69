from tests.kit import Agent


def test_private_text_stays_hidden_when_an_agents_session_is_unknown(machines):
    gitmem = machines(GITMEM_WORKER="0")
    Agent(gitmem).hook("UserPromptSubmit", prompt="The code is <private>ibex-9921</private>")
    Agent(gitmem).hook("UserPromptSubmit", prompt="Fix the build")
    gitmem("remember", "The door opens with ibex-9921", env={"CLAUDECODE": "1"})
    with gitmem.open() as user:
        [memory] = user.memories()
        assert memory.content == "The door opens with [private]"
        agent = user.acting(agent=True, source="claude-code")
        agent.update_many([memory], add={"tags": ["ibex-9921"], "commands": ["open ibex-9921"]})
    assert gitmem.traces_of("ibex-9921") == []
