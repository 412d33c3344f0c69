import random
import time

import pytest

from gitmem.memory import enforcing, mentions
from tests.kit import Agent


def refusal(agent, tool, **arguments):
    reply = agent.hook("PreToolUse", tool_name=tool, tool_input=arguments)
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")


def test_a_memory_appears_once_when_its_file_is_touched_and_says_when_the_code_moved_on(gitmem, agent):
    (code := gitmem.project / "price.py").write_text("VAT_RATE = 20\n")
    gitmem.remember("VAT_RATE in price.py is a percentage")
    assert "percentage" in (told := agent.use("Read", "price.py")) and "changed" not in told
    assert agent.use("Edit", "price.py") == agent.use("Read", "other.py") == ""
    code.write_text("TAX = 0.2\n")
    assert "has changed" in agent.new_session().use("Read", "price.py")


def test_folders_globs_named_paths_and_the_words_of_a_path_bring_up_memories(gitmem, store, agent):
    (gitmem.project / "src/api").mkdir(parents=True)
    store.remember("Handlers return problem details", files=["src/api"])
    store.remember("No default exports", files=["**/*.{ts,tsx}"])
    store.remember("Whatever lies in `docs/plans/` stays uncommitted")
    store.remember("Migrations must be reversible")
    expected = {
        "src/api/v2/users.py": "problem details",
        "web/app.tsx": "default exports",
        "docs/plans/march.md": "uncommitted",
        "db/migrations/0042.sql": "reversible",
    }
    for path, text in expected.items():
        told = agent.use("Edit", path)
        assert text in told and told.count("\n- [") == 1 and "gone" not in told, path
    assert agent.new_session().use("Edit", "src/apiary/bees.py") == ""


def test_a_memory_comes_when_its_command_is_run(store, agent):
    store.remember("Use pnpm, never npm, to add packages")
    store.remember("Ask before a deploy", commands=["make deploy"])
    store.remember("Run `go test -race` before you say that tests pass")
    assert agent.run("git status && make lint") == agent.run("echo npm") == agent.run("go build") == ""
    assert "pnpm" in agent.run("cd web && npm install lodash")
    assert "Ask before" in agent.run("ENV=prod make -j4 deploy") and "-race" in agent.run("go test ./...")
    assert agent.run("npm install zod") == ""


def test_an_enforced_rule_refuses_each_time_until_the_user_lifts_it(either):
    id = either.remember("Use pnpm, never npm, to add packages", "--enforce")["id"]
    agent = Agent(either)
    for command in ("npm install lodash", "npm install lodash", "cd web; sudo bash -c '/usr/bin/npm ci'"):
        reason = refusal(agent, "Bash", command=command)
        assert "Use pnpm, never npm" in reason and f"gitmem set {id} --no-enforce" in reason
    assert not any(refusal(agent, "Bash", command=line) for line in ("pnpm add lodash", 'git commit -m "drop npm"'))
    assert not refusal(agent.new_session(either.new_project("other")), "Bash", command="npm install")
    either("set", id, "--no-enforce")
    assert not refusal(agent, "Bash", command="npm install lodash")


def test_an_enforced_folder_refuses_edits_and_not_reads_or_what_the_rule_asks_for(gitmem, agent):
    (gitmem.project / "api.yaml").touch()
    gitmem.remember("This is generated; change api.yaml.", "--file", "gen/", "--enforce")
    gitmem.remember("Use `uv run python`, never `python`.", "--enforce", "--global")
    assert refusal(agent, "Edit", file_path=str(gitmem.project / "gen/client.ts"))
    assert all(
        refusal(agent, "Bash", command=line) for line in ("sed -i s/a/b/ gen/a.ts", "echo >gen/a", "python x.py")
    )
    assert not refusal(agent, "Edit", file_path=str(gitmem.project / "api.yaml"))
    assert not any(refusal(agent, "Bash", command=line) for line in ("cat gen/client.ts", "uv run python x.py"))


def test_other_spellings_are_refused_too_and_nothing_else(store, agent):
    cases = [
        ("Never run `git push --force`", "git push -uf origin x", "git push --force-with-lease"),
        ("Never run `git push --force`", "git push origin +main", "git fetch origin +main"),
        ("Never use `--no-verify`", "git -C api commit -anm wip", "git push -n && git log -n 3"),
        ("Never run `rm -rf`", "rm -R --force build", "rm -f build"),
        ("Never run `npm install`", "npm i lodash", "npm run install"),
        ("Never use sudo", "env sudo ls", "ls"),
        ("Never run `shred`", "find . -name '*.key' -exec shred {} +", "find . -name shred"),
        ("Never run `scripts/reset.py`", "uv run python scripts/reset.py", "cat scripts/reset.py"),
        ("Never edit `gen/`", "cd gen && perl -pi -e s/a/b/ a.ts", "cd /tmp && rm -r gen"),
        ("Never edit `uv.lock`", "git rm api/uv.lock", "uv lock"),
    ]
    for rule, _, _ in cases:
        store.remember(rule, enforce=True)
    for rule, refused, allowed in cases:
        assert rule in refusal(agent, "Bash", command=refused) and not refusal(agent, "Bash", command=allowed), rule


def test_enforce_written_by_hand_holds_from_the_next_prompt(gitmem, agent):
    gitmem("init")
    path = gitmem.write(
        "acme--shop/preference/push.md", "---\nenforce: true\ncommands: git push --force\n---\nAsk first.\n"
    )
    agent.ask("publish the branch")
    assert refusal(agent, "Bash", command="git push origin main --force") and not refusal(
        agent, "Bash", command="git push"
    )
    path.write_text(path.read_text().replace("true", "false"))
    assert not refusal(agent, "Bash", command="git push --force")


@pytest.mark.parametrize(
    ("text", "forbidden"),
    [
        ("Use pnpm, never npm, to add packages", ["$npm"]),
        ("Don't use npm or yarn; use pnpm.", ["$npm", "$yarn"]),
        ("Never git push --force to main", ["$git push --force main"]),
        ("Do not run `rm -rf`, ever", ["$rm -rf"]),
        ("Never edit `gen/api.ts`; change api.yaml instead", ["gen/api.ts"]),
        ("Always use `pnpm`", []),
        ("Never use npm, yarn or bun", ["$npm", "$yarn", "$bun"]),
        ("Never npm, pnpm is faster", ["$npm"]),
        ("Don't use npm because pnpm owns the lockfile", ["$npm"]),
        ("Never run `git commit` with `--no-verify`", ["$git commit --no-verify"]),
        ("Never use `--no-verify`", ["$* --no-verify"]),
        ("Use rg instead of grep.", ["$grep"]),
        ("Use `log` instead of `console.log`, and fix slips instead of leaving them", []),
        ("Never force-push", ["$git push --force"]),
        ("Never git push to main", ["$git push main"]),
        ("Never run `kubectl delete <resource>`", ["$kubectl delete"]),
        ("Never run `./deploy.sh`", ["$deploy.sh"]),
        ("Never skip `pytest`, and don't forget to run `make lint`", []),
        ("Do not push until `cargo test` passes", []),
        ("Don't run `pytest` without `-x`", []),
        ("Never put secrets in `config.yaml`, and do not edit anything except `docs/`", []),
    ],
)
def test_only_what_a_text_turns_down_is_forbidden(text, forbidden):
    assert enforcing.forbidden_by(text) == forbidden


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("src/api", "src/api/a/b.py", "src/apiary/b.py"),
        ("*.ts", "a/b/c.ts", "a/c.tsx"),
        ("src/*.ts", "src/c.ts", "src/a/c.ts"),
        ("src/**/*.{ts,tsx}", "src/c.tsx", "lib/src/c.ts"),
        ("app/[id]/*.ts", "app/[id]/page.ts", "app/page.ts"),
    ],
)
def test_folders_and_globs_cover_what_git_would(pattern, inside, outside):
    assert mentions.covers(pattern, inside) and not mentions.covers(pattern, outside)


def test_any_text_is_read_for_mentions_in_time_that_fits_its_length():
    chance, pieces = (
        random.Random(3),
        ["`", "never ", "a/", "**/", ".", "{a,b}", "npm ", "--x ", "\n", "é", "run ", "$ "],
    )
    texts = ["".join(chance.choices(pieces, k=chance.randrange(400))) for _ in range(300)]
    started = time.process_time()
    for text in [*texts, *(piece * 20_000 for piece in pieces)]:
        named = [*mentions.of(text), *enforcing.forbidden_by(text)]
        assert all(name.lstrip("$").strip() for name in named)
        mentions.covers(text[:300] or "a", "a/" * 30 + "b")
    assert time.process_time() - started < 20
