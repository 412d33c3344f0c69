import json
import random
import string

import pytest

from gitmem.redact import Finding, find, private_spans, redact, without_credentials
from tests.kit import ANTHROPIC_KEY

NOISE = "q7Zr2Lx9" + "Vb4Nc8Kd1Mf6" + "Tg3Hj5Pw0SyAe2Ru"
KEYS = [
    "sk-" + "ant-api03-" + NOISE,
    "sk-" + "proj-" + NOISE,
    "sk-" + NOISE,
    "sk_" + "live_" + NOISE,
    "rk_" + "test_" + NOISE,
    "whsec" + "_" + NOISE,
    "AI" + "za" + NOISE[:35],
    "AK" + "IA" + NOISE[:16].upper(),
    "AS" + "IA" + NOISE[:16].upper(),
    "gh" + "p_" + NOISE,
    "gh" + "s_" + "a" * 36,
    "github" + "_pat_" + NOISE + "_" + NOISE,
    "gl" + "pat-" + NOISE[:20],
    "npm" + "_" + NOISE,
    "xox" + "b-1234567890-" + NOISE,
    "pypi-" + "AgEIcHlwaS5vcmc" + NOISE * 2,
    "dckr" + "_pat_" + NOISE[:27],
    "hvs" + "." + NOISE * 2,
    "SG" + "." + NOISE[:22] + "." + (NOISE * 2)[:43],
    "gsk" + "_" + NOISE,
    "shp" + "at_" + "3fa85f64" * 4,
    "dop" + "_v1_" + "3fa85f64" * 8,
    "AGE-SECRET" + "-KEY-1" + (NOISE * 2)[:58].upper(),
    "LS0tLS1CRUdJTi" + "BSU0EgUFJJVkFURSBLRVktLS0tLQo" + NOISE,
    "123456789:" + "AA" + NOISE[:33],
    NOISE[:14] + ".atlas" + "v1." + NOISE * 2,
    "3fa85f64" * 4 + "-us" + "12",
    "ey" + "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0." + NOISE,
]
BEGIN, END = "-----BEGIN RSA " + "PRIVATE KEY-----", "-----END RSA " + "PRIVATE KEY-----"
FORMS = [
    "password=@", "password = @", "DB_PASSWORD=@ make run", "export API_KEY='@'", 'api_key = "@"', "password: @",
    '{"apiKey": "@", "n": 1}', r'{\"password\": \"@\"}', r'"a=1\nSECRET=@\nb=2"', "  client_secret: '@' # ours",
    "psql --password @ db", "login --token=@ -v", "https://x.test/?token=@&page=2", "Server=a;Pwd=@;Port=1",
    "'secret' => '@',", 'token := "@"', 'password: str = "@"', 'env["AUTH_TOKEN"] = "@"', "X-Api-Key: @",
    "aws_secret_access_key = @", "<password>@</password>", "The password is @.", "**Password:** `@`",
    "postgres://app:@\0db.test/shop", "redis://:@\0cache:6379", "Authorization: Bearer @", "curl -s -u ann:@ x.test",
    "connect(password=@)", "//registry/:_authToken=@", "SECRET_KEY_BASE=@", "PGPASSWORD=@ psql",
    "DB_PASSWORD_PROD=@", "API_KEY_2=@", "POSTGRES_PASS=@", "sshpass -p @ ssh h", "docker login -u me -p @",
    "CREATE USER app WITH PASSWORD '@';", "CREATE USER 'app' IDENTIFIED BY '@';", "redis-cli -h x -a @ ping",
    '{"name":"DB_PASSWORD","value":"@"}', "- name: DB_PASSWORD\n  value: @", '<add key="Password" value="@" />',
    "machine x.test login ann password @", "openssl enc -pass pass:@ -in f", "keytool -list -storepass @",
    "htpasswd -bc users ann @", "define('DB_PASSWORD', '@');", 'os.getenv("API_TOKEN", "@")', "PresharedKey = @",
    "gh secret set NPM --body @", "sqlcmd -U sa -P @", "ldapsearch -D x -w @", "smbclient -U ann%@ //h/s",
    'get(url, auth=("ann", "@"))', "echo @ | docker login -u me --password-stdin",
]  # fmt: skip
ORDINARY = [
    "token = next(it)", "password: str", 'api_key = os.environ["X"]', "self.token = token", "login(password=password)",
    "token: Optional[str] = None", "password = getpass.getpass()", "token = tokens[0]", 'if token == "abc12345":',
    "max_tokens=4096", "password = form.password1", "API_KEY=$OPENAI_API_KEY", "token: ${{ secrets.GITHUB_TOKEN }}",
    "password: <your password>", "API_KEY=your-api-key-here", "PASSWORD=********", "id-token: write", "SECRET=",
    "The password is hashed with argon2; the token is refreshed hourly.", "Reset the password: open the settings.",
    "Send a Bearer token in the header.", "Authorization: Bearer $TOKEN", "Authorization: Bearer <token>",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b", "7682c5dd-9421-4fb5-aee3-1f366277530b", "git@github.com:a/b.git",
    "https://example.test:8080/a@b", "postgres://user:${PASSWORD}@db/shop", "postgres://user:password@localhost/db",
    "task-list-of-things-that-are-quite-long-1", "pip install sk-learn-is-not-the-package-name", "PWD=/home/ann/shop",
    'primary_key = "user_id2"', '"password": "Enter your password"', 'PASSWORD_FIELD = "pw"', 'token = "("',
    "secret: bytes32", "password: Base64Str", "--password PASSWORD", "Pass --token when asked.", "token=self._token,",
    "Wrap it in `<private>` tags.", 'ACCESS_KEY = "fs.s3a.access.key"', "first pass: tokenise", "password = password2",
    "Password: rotated", "The token is base64url", "the secret is 2-factor", "secret: my-app-tls", "mysql -p shop",
    "const token = await getToken();", "password: hashedPassword,", 'eos_token = "</s>"', "password=[redac…",
    "password = entered", "password = answer", "rows[first]\npassword = answer", "[auth]\npassword = required",
    "[first]\nask(user)\npassword = answer", "[db]\npassword = %(secret)s",
    "--- PASS: TestE2E_Cart2Items (0.02s)", "All tests pass: `make test:ci`", "PASS: test_sha256_x509", "PASS=12",
    "test_empty_password: PASSED", "secret: Uint8Array", "password: NonEmptyString", "private_key: Ed25519PrivateKey",
    'password: "Optional[str]"', "password: varchar255", "token: Option<&'a str>", "secret: [u8; 32]",
    'DB_PASSWORD=os.getenv("PW2")', "DB_PASSWORD=${DB_PW2}", "DB_PASSWORD=$(cat /run/p1)", "passwd = HTTPPasswordMgr()",
    "DB_PASSWORD_FILE=/run/secrets/db1", "PASSWORD_MIN_LENGTH=12", "PASSWORD_HASHERS=['auth.PBKDF2Hasher']",
    "CACHE_KEY=3f786850e387550fdab836ed7e6dc881", "SECRET_NAME=prod-db-2", "GITHUB_TOKEN=ghp_...", "{ private: T }",
    "pass_fds=(0,1,2,fp.fileno())", "docker login -u me --password-stdin", "identified by 'name'", "<privateKey>",
    "key: PKey<Private>", "Close it with </private>.", "Put `<private>` before and `</private>` after.",
    '["DB_PASSWORD", "S3_BUCKET2"]', 'os.getenv("DB_PASSWORD", "postgres")', "echo $PW | docker login --password-stdin",
    "the machine asks for login and password twice", "Set DB_PASSWORD afterwards", "src/private/index.ts",
]  # fmt: skip


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("form", ["@", "Use @ for now", '{"k": "@"}', r"first\n@\n", "密钥@。", "K=@"])
def test_keys_are_known_by_their_shape(key, form):
    assert redact(form.replace("@", key)) == form.replace("@", "[redacted]")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", [NOISE, "hunter2" + "hunter2"])
def test_only_the_value_of_an_assignment_goes(form, value):
    def fill(secret):
        return form.replace("@", secret).replace("\0", "@")

    assert redact(fill(value)) == fill("[redacted]")


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("password=@", "hunter2"),
        ("DB_PASSWORD=@", "swordfish"),
        ("password: @", "swordfish"),
        ("[client]\n# ours\nuser = root\n\npassword = @\nport = 3306", "swordfish"),
        ("See my.cnf:\n[mysql]\nno-auto-rehash\ndb_password   = @", "swordfish"),
        ("password: @", "123456"),
        ("password=@", "Tr0ub4dor&3"),
        ("password = @", "p@ss" + "w0rd!"),
        ('password = "@"', "correct horse battery staple"),
        ('secret = "@"', "super-secret-value"),
        ("token=@", NOISE * 40),
        ("token: @", "abcdefgh" + "ijklmnop"),
        ("The API key is @", "abcd1234" + "efgh5678"),
        ("password=@", "S3cret.Value"),
        ("password: @", "John.Smith1984"),
        ("DB_PASSWORD=@", "!Xy7k(q93;Lp"),
        ("DB_PASSWORD=@", "\x40dmin12345"),
        ("AZURE_OPENAI_KEY=@", NOISE),
        ("GITHUB_PAT=@", NOISE),
        ("setx DB_PASSWORD @", NOISE[:10]),
        ("git config github.token @", NOISE),
        ("API_TOKEN_FOR_CI=@", NOISE),
        ("aws configure set aws_secret_access_key @", NOISE),
        ('{"auths":{"ghcr.io":{"auth":"@"}}}', "ZGV2OmFCM2RF" + "NWZHN2hKOWtM"),
        ("https://a.test/c?sp=r&sig=@&x=1", NOISE),
        ("Cookie: @", "sid=" + NOISE),
        ("mysql -u root -p@ shop", "S3cretPw"),
        ("Authorization: Basic @", "dXNlcjpw" + "YXNz"),
        ("mysql://root:@" + "\0db/x", "p@ss/w0rd"),
    ],
)
def test_passwords_that_people_choose(form, value):
    assert redact(form.replace("@", value).replace("\0", "@")) == form.replace("@", "[redacted]").replace("\0", "@")


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_code_and_prose_are_unchanged(text):
    assert redact(text) == text
    assert find(text) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b\nc</private> d <PRIVATE>e</Private> f", "a [private] d [private] f"),
        ("a <private>b <private>c</private> d</private> e", "a [private] e"),
        ("a <private >b</private > c < Private\n>d</ private> e", "a [private] c [private] e"),
        ("a <private why='x'>b<\\private> c", "a [private] c"),
        ("a <private>b</privat> c", "a [private]"),
        ("a <private b</private> c <pirvate>d</private> e private>f</private>", "a [private] c [private] e [private]"),
        ("a [private]b[/private] c &lt;private&gt;d&lt;/private&gt; e", "a [private] c [private] e"),
        ("a<Private>b private c</Private> d \uff1cprivate\uff1ee\uff1c/private\uff1e", "a[private] d [private]"),
        ("a <private/>b", "a [private]"),
        ("<private>b\nand all the rest", "[private]"),
        (f"a\n{BEGIN}\n{NOISE}\n{END}\nb", "a\n[redacted]\nb"),
        (f"a\n{BEGIN}\n{NOISE}\nb", "a\n[redacted]"),
        (json.dumps({"private_key": f"{BEGIN}\n{NOISE}\n{END}", "n": 1}), '{"private_key": "[redacted]", "n": 1}'),
    ],
)
def test_blocks_and_unclosed_blocks(text, expected):
    assert redact(text) == expected


@pytest.mark.parametrize("form", ["DB_PASSWORD=…", "password: …", '{"password": "…"}'])
def test_generated_passwords_hardly_ever_survive_in_part(form):
    chance, signs = random.Random(7), string.ascii_letters + string.digits + "!#$%&()*+,-./:;<=>?@[]^_{|}~"
    survivors = 0
    for _ in range(500):
        secret = "".join(chance.choices(signs, k=chance.randint(10, 32)))
        left = redact(form.replace("…", secret))
        survivors += any(secret[at : at + 5] in left for at in range(len(secret) - 4))
    assert survivors <= 7


def test_what_was_marked_private_is_hidden_where_it_recurs():
    hidden = private_spans("Use <private>the door code plum-4471\nAnn</private> today")
    text = f"open --code=PLUM-4471 for Ann, in the annex; The door\ncode plum-4471 {KEYS[0]}"
    assert redact(text, hidden) == "open --code=[private] for [private], in the annex; [private] [redacted]"
    assert redact("[private] stays", ["private", "iva"]) == "[private] stays"


@pytest.mark.parametrize(
    "form",
    ["psql --password @ db", "API_TOKEN=@ make", "docker login -p @ x", "curl -u @ x.test", "deploy --api-key=@ -v"],
)
def test_a_command_loses_even_a_harmless_credential(form):
    assert without_credentials(form.replace("@", "abc")) == form.replace("@", "[redacted]")
    assert without_credentials(form.replace("@", "$NAME")) == form.replace("@", "$NAME")


def test_a_finding_names_the_line_and_kind():
    assert find(f"Zoë\n\nuse {KEYS[9]}\npassword={NOISE}") == Finding(3, "GitHub token")


def test_any_mixture_is_settled_in_one_call_and_keeps_no_key():
    pieces = [*KEYS, *FORMS, *ORDINARY, *"\"'\\=: \n", "<private>", "</private>", BEGIN, END, "[redacted]", "token"]
    chance = random.Random(1)
    for _ in range(1500):
        key = chance.choice(KEYS)
        text = "".join(chance.choices(pieces, k=4)) + f" {key} " + "".join(chance.choices(pieces, k=3))
        once = redact(text)
        assert f" {key} " not in once
        assert redact(once) == once
        assert find(once) is None
        assert find(text) is not None


@pytest.mark.parametrize(
    "unit",
    [
        *("eyJ", "eyJ-", "password", "password=", 'token="', "://a:", "sk-", "Bearer ", "curl ", "<private>", BEGIN),
        *("[a]\nkey = b\n", "</private>", "echo abcd"),
        *("PASSWORD=a1,", "token_", "key1", "re_1", "Cookie: ", "SK1", "_mmk", "1.G"),
    ],
)
def test_repetitive_text_finishes(unit):
    once = redact(unit * (30_000 // len(unit)))
    assert redact(once) == once


@pytest.mark.parametrize("invisible", ["\u00ad", "\u200b", "\u2060"])
def test_a_key_pasted_with_invisible_breaks_is_hidden_and_other_text_keeps_them(invisible):
    for at in range(1, len(ANTHROPIC_KEY)):
        text = f"long{invisible}word {ANTHROPIC_KEY[:at]}{invisible}{ANTHROPIC_KEY[at:]} end"
        assert find(text) and redact(text) == f"long{invisible}word [redacted] end"
