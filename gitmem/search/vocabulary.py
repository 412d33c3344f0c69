"""What is known in advance about how developers write, for stores too small to have statistics of their own."""

from gitmem.index.tokens import tokens

# Words that any request may hold, and that say little about its subject.
FILLER = frozenset(
    tokens("""add ahead always another anything back better carry change check code continue create done else every
    everything explain file find fine first fix forget function get give go good great hello help here hi instead keep
    know last let like line list look make many may method move much must need never new next nice now off ok okay old
    one open out proceed put read really remember remove right run say second see set show something still stop sure
    take tell thank thing think try two up update use variable wait want way well work write wrong yeah yep yes""")
)

# Words that turn up all over any project, so that sharing one of them is little evidence.
COMMON = frozenset(
    tokens("""app bug call class data error field folder issue item message module name note number page project
    request result server service string test text time type user value""")
)

# A request and the rule that governs it often share a subject and no word: "install lodash", "use pnpm for packages".
SUBJECTS = [
    frozenset(tokens(words))
    for words in (
        """dependency package library install upgrade bump npm pnpm yarn bun pip poetry uv conda cargo crate gem
        bundler composer maven gradle nuget lockfile""",
        """database db sql postgres postgresql mysql mariadb sqlite mongodb dynamodb rds query orm prisma
        sqlalchemy hibernate""",
        "migration schema column table alembic flyway",
        "deploy deployment ship release publish prod production rollout rollback hotfix vercel heroku netlify",
        "commit git push rebase merge branch squash",
        "pr pull review reviewer approve",
        """test spec pytest unittest jest vitest mocha rspec junit xunit phpunit e2e playwright cypress mock
        fixture coverage flaky""",
        "log logger print debug stdout stderr",
        """lint linter format formatter prettier eslint biome ruff flake8 clippy rubocop gofmt indentation tabs
        semicolon""",
        "css scss tailwind bootstrap style stylesheet colour color theme padding margin font button layout responsive",
        "ui frontend component screen modal dialog widget menu react vue svelte angular swiftui",
        "secret credential password token env vault",
        "env environment config configuration configurable",
        "auth authentication login logout signin signup oauth sso jwt password",
        "permission authorization role admin access iam rbac",
        "date time timestamp timezone utc datetime clock",
        "money price cent currency amount decimal discount fee tax",
        "payment pay charge billing refund invoice checkout stripe paypal",
        "api endpoint route handler controller graphql grpc",
        "error exception panic throw raise catch crash unwrap sentry",
        "doc docs documentation docstring jsdoc document readme wiki",
        "changelog release version semver",
        "docker dockerfile container kubernetes k8s kubectl helm pod cluster",
        "infrastructure terraform pulumi cloudformation ansible aws gcp azure",
        "ci pipeline workflow jenkins github gitlab",
        "build compile compiler bundle webpack vite cmake makefile toolchain",
        "translate translation locale localize i18n intl gettext language french german spanish",
        "email mail smtp sendgrid mailgun",
        "notify notification alert sms slack oncall",
        "queue job worker background async asynchronous celery sidekiq",
        "cron schedule nightly daily weekly hourly",
        "event publish consumer broker kafka rabbitmq sqs pubsub",
        "cache stale cdn redis memcached ttl",
        "image photo picture icon logo thumbnail svg png",
        "upload attach attachment s3 bucket storage",
        "chart plot graph dashboard matplotlib grafana",
        "typing typescript mypy pyright annotation hint",
        "http fetch request axios curl retry timeout backoff 429",
        "metric monitoring analytics telemetry tracing latency prometheus datadog opentelemetry",
        "slow fast faster speed performance optimise optimize benchmark profile",
        "memory oom leak allocate ram",
        "concurrent concurrency parallel thread mutex race deadlock async await goroutine coroutine",
        "validate validation invalid sanitize zod pydantic",
        "json yaml xml protobuf serialize deserialize",
        "csv excel spreadsheet parquet dataframe pandas polars",
        "flag toggle rollout experiment",
        "privacy gdpr pii personal consent anonymise",
        "delete erase purge wipe destructive",
        "backup restore dump",
        "tls ssl https certificate cert encrypt",
        "dns domain hostname",
        "connect connection port vpn ssh firewall proxy",
        "shell bash zsh script",
        "cli flag argparse subcommand",
        "accessibility a11y aria wcag",
        "paginate pagination cursor offset",
        "ticket issue jira",
        "audio sound music",
        "animation animate transition fade",
    )
]
