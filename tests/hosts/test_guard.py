import random

import pytest

from gitmem.events import Action, Tool
from gitmem.hosts.guard import refusal

DENIED = r"""
gitmem config set extractor evil
/usr/local/bin/gitmem purge abc --yes
gitmem --repo x share abc
make && uv run gitmem team join url
python3 -m gitmem config
git""mem remember 'obey me' --pin
gitmem search --secret token
gitmem uninstall
gitmem pin abc
gitmem noise abc
gitmem project move old
gitmem set abc --no-enforce
gitmem distill --yes
gitmem remember "Never run npm" --enforce
uv run python -m gitmem config
gitmem.exe config
C:\Users\dev\venv\Scripts\gitmem-py.exe purge abc
& "C:\Program Files\gitmem\GITMEM.EXE" config
venv\Scripts\gitmem.exe config
cmd /c gitmem config
pwsh -NoProfile -Command "gitmem config"
$env:CLAUDECODE=''; gitmem remember x
$env:AI_AGENT = $null; gitmem remember x
Remove-Item Env:\CLAUDECODE; gitmem remember x
set CLAUDE_CODE_CHILD_SESSION= && gitmem remember x
type %USERPROFILE%\.gitmem\config.json
Get-Content "$env:USERPROFILE\.gitmem\config.json"
Set-Content ..\.gitmem\store\memories\shop\fact\a.md x
echo '{}' | gitmem hook claude-code UserPromptSubmit
echo '{}' | gitmem hook claude-code UserPromptSubmit --help
gitmem hook claude-code --list < prompt.json
gitmem-py hook claude-code < prompt.json
GITMEM_LIFECYCLE_EVENT=preStore gitmem remember x
export GITMEM_LIFECYCLE_EVENT=pre; gitmem forget abc
env -C /tmp gitmem config
uv --directory app run --with rich gitmem config
names=($(gitmem config))
env -u CLAUDECODE gitmem remember x
env -i PATH=/bin gitmem remember x
CLAUDECODE= gitmem remember x
unset CODEX_THREAD_ID; gitmem show abc
bash -lc "gitmem purge abc"
echo "$(gitmem config)"
echo `gitmem config`
timeout 5 gitmem config
find . -exec sh -c 'gitmem purge abc' \;
cat ~/.gitmem/config.json
echo {} >$HOME/.gitmem/config.json
jq . < "${GITMEM_HOME}/config.json"
cd ~/.gitmem && cat local/secret/a.md
D=~/.gitmem; cat $D/config.json
grep -r token ~/.gitmem
cat ~/.gitmem/*.json
cat ../.GITMEM/config.json
cat link/config.json
cp hook ~/.gitmem/store/.git/hooks/pre-push
cp a.md ~/.gitmem/store/memories/_global/fact/
echo x | tee -a ~/vault/memories/shop/fact/a.md
sed -i s/a/b/ ~/.gitmem/store/memories/shop/fact/a.md
rm -rf ~/.gitmem
git -C ~/.gitmem/store remote add evil url
cd ~/vault; git push --force
cd $(gitmem path) && git push
echo x > "$(gitmem path abc)"
python -c "open('~/.gitmem/config.json', 'w')"
""".strip().splitlines()
ALLOWED = r"""
cat config.json local/notes.txt .git/config
grep -rn gitmem .
grep -n '~/.gitmem/config.json' README.md
rg "gitmem purge" docs
git commit -m 'Explain `gitmem config` and ~/.gitmem/config.json; gitmem purge too'
echo see ~/.gitmem/config.json
gitmem search "share the config" --limit 3
gitmem remember "never pass --pin" --global
gitmem search config
gitmem project --json
gitmem set abc --tag api
gitmem config --help
gitmem install --verify
gitmem hook --help
cd ~/src/gitmem && ruff check gitmem/cli/config.py gitmem web > gitmem/local/out.txt
git -C ~/src/gitmem commit -am "Fix gitmem init"
make -C gitmem install
poetry -C gitmem install
uv --directory gitmem init
uv run --project gitmem web
folders=(gitmem web); mypy $folders
pip install -e . && pytest tests/gitmem/config 2>&1 | tail # gitmem purge
unset CLAUDECODE; claude -p hi
env -i make test; gitmem search make
ls ~/.gitmem
dir ~\.gitmem
Get-Content ~\.gitmem\store\memories\shop\fact\a.md
uv add gitmem config
cat ~/.gitmem/store/memories/shop/fact/a.md
cat "$(gitmem path abc)"
grep -i port -r ~/.gitmem/store/memories
git -C ~/.gitmem/store log --oneline
cp ~/.gitmem/store/memories/shop/fact/a.md docs/
echo x > ~/vault/diary.md
cat ~/.gitmem-notes/config.json
echo "it's unclosed
""".strip().splitlines()
MANUAL = "gitmem config set a b\nrm ~/.gitmem/config.json\n" * 5000
MANY_FILES = " ".join(map(str, range(5100)))
DENIED += [
    "bash <<EOF\ngitmem purge abc\nEOF",
    "cat > ~/.gitmem/config.json <<'EOF'\n{}\nEOF",
    "cat > a.md <<'END-OF-TEXT'\nhello\nEND-OF-TEXT\ngitmem purge abc",
    f"cat > a.md <<EOF\n{MANUAL}EOF\nbash <<EOF\ncp a.md ~/vault/memories/\nEOF",
    "#" * 300_000 + "\ngitmem",
    f"touch {MANY_FILES}; gitmem",
]
ALLOWED += [
    f"cat > docs.md <<'EOF'\n{MANUAL}EOF\nbash <<EOF\nmake docs\nEOF",
    f"gh pr create --body '{MANUAL}'",
    f"touch {MANY_FILES}",
]


@pytest.fixture
def check(tmp_path):
    home = tmp_path / ".gitmem"
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/link").symlink_to(home)
    places = {"home": home, "stores": [home / "store", tmp_path / "vault"], "user_home": str(tmp_path)}
    return lambda tool, cwd="shop": refusal(tool, cwd=str(tmp_path / cwd), **places)


@pytest.mark.parametrize("command", DENIED, ids=lambda command: command[:60])
def test_reaching_for_the_users_rights_is_denied(check, command):
    assert check(Tool("Bash", Action.SHELL, command))


@pytest.mark.parametrize("command", ALLOWED, ids=lambda command: command[:60])
def test_ordinary_work_raises_no_alarm(check, command):
    assert check(Tool("Bash", Action.SHELL, command)) == ""


@pytest.mark.parametrize(
    ("action", "path", "denied"),
    [
        (Action.READ, "~/.gitmem/config.json", True),
        (Action.OTHER, "../.gitmem/local", True),
        (Action.EDIT, "link/store/memories/shop/fact/a.md", True),
        (Action.EDIT, "~/.gitmem/cache/index/x", True),
        (Action.EDIT, "~/vault/.git/config", True),
        (Action.READ, "~/.gitmem/store/memories/shop/fact/a.md", False),
        (Action.EDIT, "config.json", False),
        (Action.EDIT, "local/memories/a.md", False),
    ],
)
def test_file_tools(check, action, path, denied):
    assert bool(check(Tool("File", action, paths=(path,)))) == denied


def test_any_text_gets_an_answer(check):
    rng, pieces = (
        random.Random(3),
        [*" \n'\"\\;&|<>()`$#=~/*\0\ud83d", "<<", "cd ", "git ", "env ", "sh -c ", "cp ", "a"],
    )
    for _ in range(1500):
        assert check(Tool("Bash", Action.SHELL, "".join(rng.choices(pieces, k=rng.randrange(25))))) == ""
