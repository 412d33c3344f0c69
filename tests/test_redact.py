import json
import random

import pytest

from gitmem.redact import Finding, find, redact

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
        ("<private>b\nand all the rest", "[private]"),
        (f"a\n{BEGIN}\n{NOISE}\n{END}\nb", "a\n[redacted]\nb"),
        (f"a\n{BEGIN}\n{NOISE}\nb", "a\n[redacted]"),
        (json.dumps({"private_key": f"{BEGIN}\n{NOISE}\n{END}", "n": 1}), '{"private_key": "[redacted]", "n": 1}'),
    ],
)
def test_blocks_and_unclosed_blocks(text, expected):
    assert redact(text) == expected


def test_a_finding_names_the_line_and_kind():
    assert find(f"Zoë\n\nuse {KEYS[9]}\npassword={NOISE}") == Finding(3, "GitHub token")


def test_any_mixture_is_settled_in_one_call_and_keeps_no_key():
    pieces = [*KEYS, *FORMS, *ORDINARY, *"\"'\\=: \n", "<private>", "</private>", BEGIN, END, "[redacted]", "token"]
    chance = random.Random(1)
    for _ in range(3000):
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
        "[a]\nkey = b\n",
    ],
)
def test_repetitive_text_finishes(unit):
    once = redact(unit * (100_000 // len(unit)))
    assert redact(once) == once
