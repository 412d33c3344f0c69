PORT = "which port does staging use?"


def test_what_was_told_is_kept_as_it_was_sent_and_counted(gitmem, agent):
    id = gitmem.remember("Staging listens on port 8080")["id"]
    idle = gitmem.remember("Invoices are numbered by year")["id"]
    told = agent.ask(PORT)
    with gitmem.open() as store:
        store.update(id, "Staging listens on port 9090")
        [row] = store.recall.injections(session=agent.session)
        assert "8080" in row.text and row.text in told and row.why == "it shares words with the prompt: staging, port"
        assert store.recall.usage()[id].given == 1 and store.recall.costs()[agent.session].chars == len(told)
        assert [card.id for card in store.recall.unused()] == [idle]


def test_a_rule_that_had_to_be_repeated_counts_only_if_the_agent_had_it(gitmem, agent):
    line = "Done.\n\nRemembered (rule): Use logging, never print."
    agent.turn("why print?", line)
    agent.new_session().turn("hm, that again", line)
    (informed := agent.new_session()).start()
    informed.turn("I told you", line)
    with gitmem.open() as store:
        assert store.recall.usage()[store.cards(types="preference")[0].id].repeated == 1


def test_a_memory_marked_as_noise_needs_better_evidence(gitmem, agent):
    id = gitmem.remember("Staging listens on port 8080 behind the nginx proxy")["id"]
    loose = "clean up the nginx proxy config comments"
    assert "8080" in agent.ask(loose)
    assert id in gitmem("noise")
    assert agent.new_session().ask(loose) == "" and "8080" not in agent.new_session().start()
    assert "8080" in agent.new_session().ask("which port does staging listen on behind the nginx proxy?")
    assert "agent may not" in gitmem.fails("noise", id, env={"CODEX_THREAD_ID": "1"})
    gitmem("noise", id, "--undo")
    assert "8080" in agent.new_session().ask(loose)
