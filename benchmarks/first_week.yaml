# Stores as they are in a user's first week. Invented and model-labelled.
# `memories` pairs each memory with a prompt that needs it; no memory bears on any of the `idle` prompts or `tasks`.
# Settings may be chosen on the `tuning` projects only.
tuning:
  web-shop:
    memories:
      "Use pnpm, never npm, to add packages": install lodash as a dependency
      "Staging listens on port 8443 behind the VPN": why can't I reach staging from my laptop?
      "Prices are stored as integer cents, never floats": add a discount amount to the order total
      "Commit messages follow Conventional Commits": commit what we have so far
      "Never edit a migration that has been merged; add a new one": change the orders table so that the note column can be null
      "The Stripe webhook must be idempotent because events arrive twice": customers are getting charged twice after the payment callback
      "We chose Zustand over Redux for client state": add a global store for the wishlist
      "End-to-end tests use Playwright and need the dev server running": write an e2e test for the checkout flow
      "Style with Tailwind classes; no CSS modules or inline styles": make the sign-up button blue with rounded corners
      "All dates are stored in UTC and formatted with date-fns": show the delivery time in the customer's timezone
      "Deploys go out through Vercel when main is pushed": how do I ship this to production?
      "Use the logger from lib/log.ts instead of console.log": add some debug logging to the cart reducer
      "Product images are served from Cloudinary, not from the repo": add a photo for the new hoodie product
      "I prefer named exports to default exports": export the helper so the other module can import it
      "Feature flags live in LaunchDarkly and default to off": roll the new search page out to ten percent of users
      "Validate request bodies with zod at the route boundary": the signup endpoint accepts garbage input, fix that
      "Node 20 is required; the build fails on Node 22": the build is failing on my new machine
      "Every user-facing string goes through next-intl": add a French translation of the banner
      "Sessions are kept in Redis and expire after 30 days": users complain they get logged out after a month
      "Transactional email is sent with Postmark templates": send the buyer a confirmation mail when the order ships
      "Maria reviews anything that touches the payments folder": who should review this refund PR?
      "The search index is rebuilt nightly by the reindex cron job": new products don't show up in search until tomorrow
      "Never force-push to a shared branch": rebase onto main and push
      "Use Prisma for queries; raw SQL needs a comment saying why": fetch the ten latest orders from the database
      "The admin panel is only for users with the staff role": who is allowed to open the admin dashboard?
      "Secrets come from Doppler, so never create a .env file": where do I put the new API key?
      "Avoid the any type; use unknown and narrow it": fix the TypeScript errors in the parser
      "The carrier API allows 5 requests a second": the shipping quote call keeps returning 429
      "Icons come from lucide-react": put a trash icon next to each row
      "Seed the local database with pnpm db:seed": I need some sample data to develop against
      "Errors are reported to Sentry with the order id as a tag": where can I see crashes from production?
      "Forms use react-hook-form": build an address form with validation messages
      "We still support Safari 15, so no container queries": is it ok to use the new CSS features in every browser?
      "Branch names start with the Linear ticket id": create a branch for this work
      "VAT is calculated by the tax service, never in the frontend": show the sales tax on the basket page
      "Unit tests use Vitest and sit next to the source file": add tests for the currency formatter
      "The CDN caches product pages for ten minutes": I updated the product but the page still shows the old text
      "Deleting a customer is a soft delete through deleted_at": implement account removal
      "Public API routes are versioned under /api/v2": add an endpoint that lists categories
      "Keep pull requests under 400 lines": open a PR with all these changes
      "Analytics events need cookie consent first": track clicks on the promo banner
      "Background jobs run on BullMQ": generate the invoices asynchronously in a queue
      "Biome does the formatting and linting, not Prettier or ESLint": fix the lint warnings
      "Stock is reserved for 15 minutes when checkout starts": two people bought the last item in the inventory
      "Modals must trap focus and close on Escape": add a confirmation dialog before deleting
      "Uploads go straight to S3 with presigned URLs": let sellers attach a PDF file
      "Passwords are hashed with argon2id": implement the password reset flow
      "Lists are paginated by cursor, not by offset": load the next page of reviews on scroll
      "Record user-visible changes in CHANGELOG.md": write the release notes
      "Docker Compose starts Postgres on port 5433 locally": connection refused when I connect to the db
    idle:
      - rename this variable
      - explain what this function does
      - can you make it shorter?
      - undo that last change
      - what does this regex match?
      - extract this into a helper
      - thanks, that looks good
      - why is this loop so slow?
      - sort these lines alphabetically
      - fix the typo in the heading
      - show me the diff
      - what's the difference between map and forEach?
      - remove the unused parameter
      - try again
      - add a comment explaining the algorithm
      - convert this to a switch statement
      - is there a simpler way to do it?
      - where is this method called from?
      - summarise what you did
      - split this file in two
      - handle the empty array case
      - write a haiku about autumn
      - how does binary search work?
      - go ahead with option two
      - move the constants to the top
      - invert the condition and return early
      - there's an off-by-one error somewhere in here
      - list the files in this folder
      - I don't understand, say it differently
      - make the function recursive
      - what is a closure?
      - stop and wait for me
      - use a set instead of a list here
      - open the README
      - count the lines of code in the project
      - inline this function
      - yes please do that
      - draw a diagram of the class hierarchy
      - find all the TODO comments
      - swap the order of the arguments
  data-pipeline:
    memories:
      "Manage dependencies with uv, not pip or poetry": add requests to the project
      "Use polars rather than pandas for new code": load this csv into a dataframe and group by country
      "Airflow DAGs must be idempotent so that backfills are safe": rerun last week's failed pipeline runs
      "The warehouse is BigQuery; always filter on the partition column": write a query for yesterday's signups
      "Docstrings follow the Google style": document this class
      "Never log email addresses or other personal data": print each user record so that I can debug it
      "Tests that hit the network are marked slow and skipped by default": why wasn't my integration test run?
      "Model artefacts are versioned in MLflow": save the trained classifier
      "The vendor's SFTP drop arrives at 03:00 UTC": what time should the ingest job be scheduled?
      "I like pathlib better than os.path": join the directory and the file name
      "Set the random seed to 42 in every experiment": my training results differ on each run
      "Terraform changes are applied only by CI": create a new storage bucket in the infrastructure
      "Output files are Parquet with zstd compression": write the results to disk
      "Alerts go to the data-oncall Slack channel": notify someone when the job fails
      "The GPU box runs out of memory above batch size 64": CUDA OOM during training
      "Clear notebook outputs before committing": check in my jupyter analysis
      "Configuration is read with pydantic-settings": make the timeout configurable
      "Revenue excludes refunds and test accounts": calculate monthly sales for the finance report
      "dbt models are named stg_, int_ or mart_ by layer": create a dbt model for active subscriptions
      "Retry HTTP calls with tenacity and exponential backoff": the API request fails now and then
      "Charts are drawn with Altair": plot the distribution of order values
      "The legacy export is encoded in Latin-1": UnicodeDecodeError when reading the old file
      "Command-line tools are built with Typer": add a --dry-run flag to the script
      "Production credentials are read-only for developers": permission denied when I update the prod table
      "Run mypy in strict mode before pushing": add type hints to this module
    idle:
      - rename foo to something meaningful
      - what does yield do here?
      - simplify this comprehension
      - delete the commented-out code
      - ok now do the other one
      - why did you choose that approach?
      - reverse the string
      - wrap these long lines
      - explain big O notation
      - that's wrong, look again
      - merge these two functions
      - what is the capital of Australia?
      - replace the magic number with a constant
      - keep going
      - give me three alternatives
      - make this a dataclass
      - where were we?
      - flatten the nested list
      - is this thread safe?
      - put it back the way it was
  rust-cli:
    memories:
      "Use anyhow in the binary and thiserror in the library crates": return a proper error when the archive is corrupt
      "No unwrap outside tests": just unwrap the result here
      "The minimum supported Rust version is 1.74": can I use let chains in this crate?
      "Check new crates with cargo deny; GPL is not allowed": pull in a library for progress bars
      "Snapshot tests use insta; accept changes with cargo insta review": the help output test fails after I changed the wording
      "Releases are cut by pushing a version tag, and cargo-dist does the rest": publish 0.9.0
      "Arguments are parsed with clap's derive API": add a --quiet option
      "Progress and diagnostics go to stderr so that stdout can be piped": print a message when each file is done
      "Windows is supported, so never assume forward slashes in paths": split the path on / to get the folder name
      "Benchmark with criterion before and after any optimisation": make the hashing faster
      "The config file is TOML in the XDG config directory": where should we save the user's default bucket?
      "Every unsafe block needs a SAFETY comment": use mmap through libc directly
      "Clippy runs with -D warnings in CI": the pipeline is red but it compiles for me
      "We use rayon for parallelism and have no async runtime": process the files concurrently
      "The on-disk format must stay readable by version 0.5": add a checksum field to the archive header
      "Sign off every commit with git commit -s": commit these changes
      "Respect NO_COLOR in all terminal output": show the failures in red
      "The man page is generated by cargo xtask man; don't edit it by hand": document the new flag in the man page
      "Linux builds link statically against musl": a user gets GLIBC_2.32 not found
      "Tests create their files with tempfile, never in the repo": write a test that backs up a directory
    tasks:
      - the percentage goes above 100 at the end
      - skip hidden files when walking the tree
      - why does the borrow checker reject this?
      - implement Display for Chunk
      - show sizes as KiB and MiB
      - the glob matcher ignores double stars
      - remove the duplicate entries from the listing
      - keep the seven newest backups
      - what does the Pruner struct do?
      - symlinks are followed twice
      - count how many chunks are shared
      - make the buffer 64k
    idle:
      - go for it
      - nope, still broken
      - use a match instead
      - what does this lifetime mean?
      - call it something else
      - do the rest the same way
      - less verbose please
      - wait a second
      - show me the whole function
      - that works
      - why not the first approach?
      - take that back out
      - break this up a bit
      - ok, next
      - did you finish?
  django-school:
    memories:
      "Run manage.py commands inside the web container with docker compose exec": create a superuser for me
      "Slow work goes to Celery tasks": generating the report cards blocks the request for a minute
      "Students are minors, so no third-party trackers on any page": add Google Analytics to the dashboard
      "Use select_related on anything that lists enrolments": the class roster page takes eight seconds to load
      "Grades are Decimal with two places and round half up": compute each student's average mark
      "Templates use HTMX; we don't have a JavaScript build": filter the table as the user types
      "Use pytest with model_bakery, not Django's TestCase": add tests for the attendance view
      "Wrap user-facing text in gettext, we ship Welsh too": add a warning message when homework is overdue
      "The school year runs from 1 September to 31 August": show this year's absences
      "Teachers can only see their own classes; use the for_user queryset": add a view listing all the students
      "Staging is refreshed from an anonymised dump every Monday": my test accounts on staging have disappeared
      "Pin requirements with pip-compile; never edit requirements.txt directly": upgrade django to 5.1
      "Parents log in with a magic link, staff with Google SSO": a parent says they can't sign in
      "Schema changes must be backwards compatible for one release": drop the old nickname column
      "Outgoing mail is caught by Mailpit on port 8025 in development": the welcome email never arrives on my machine
      "Ask before running anything that deletes data": clear out the old enrolments table
      "The REST API uses DRF viewsets and camelCase JSON": expose timetables to the mobile app
      "Work on a feature branch; main is protected": push this up
      "Static files are served by WhiteNoise after collectstatic": the new logo gives a 404 in production
      "The council's MIS export is a semicolon-separated CSV": import the pupil list from the council
      "Ruff replaced black and isort": sort the imports and format the file
      "Every change to a grade is written to the audit log": let teachers bulk edit grades
      "Use Bootstrap 5 components before writing custom CSS": make the timetable look decent on phones
      "The cache is Memcached and values over 1 MB are dropped silently": caching the whole timetable doesn't seem to do anything
      "Don't use signals; call the function explicitly": create a profile automatically whenever a user is saved
      "Write docs in the docs folder with MkDocs": write up how the enrolment process works
      "Backups run at 01:00 and are restored with scripts/restore.sh": I need yesterday's copy of the database
      "Gareth is the contact for anything about exam boards": who do I ask about the AQA codes?
      "Uploaded homework is virus-scanned before it can be downloaded": the file I just uploaded says pending
      "Never use mark_safe on user input": render the teacher's comment as HTML
    tasks:
      - two lessons are put in the same room
      - order the surnames ignoring accents
      - the age calculation is wrong on leap days
      - add a __str__ to Room
      - shuffle the quiz questions
      - why is the seating plan mirrored?
      - limit the title to 80 characters
      - what does get_term return during the holidays?
      - remove the library fines feature
      - generate initials from a full name
      - the breadcrumb repeats the last item
      - pair up students at random
    idle:
      - carry on
      - no, I meant the other file
      - what is a metaclass?
      - tidy this up
      - make it a list comprehension
      - thanks, that's it
      - explain your reasoning
      - use a better name
      - skip that one
      - hm
      - start over
      - what's left?
      - can you double check?
      - move it below the class
      - just the code please
  unity-game:
    memories:
      "Never allocate in Update; pool bullets and particles": spawn a projectile when the player fires
      "Large art and audio files are tracked with Git LFS": commit the new boss textures
      "Input goes through the new Input System actions asset": make the player dash when shift is pressed
      "Tuning values live in ScriptableObjects so designers can edit them": set the goblin's health to 40
      "Save files are versioned JSON and old saves must keep loading": store the unlocked skins between sessions
      "Sound is played through FMOD events, not AudioSource": play a noise when a coin is picked up
      "The Switch build must hold 30 fps with under 3 GB of memory": add real-time shadows to the forest level
      "Physics code belongs in FixedUpdate": the jump height changes with the frame rate
      "Only one person edits a scene at a time, as scene merges break": I have a merge conflict in Level3.unity
      "Menus use UI Toolkit": build a pause screen
      "Stay on Unity 2022 LTS until after launch": should we upgrade the editor?
      "Steam builds are uploaded by the nightly Jenkins job": get this build to the playtesters
      "Load assets through Addressables, not Resources.Load": load the enemy prefab at runtime
      "Tweens use DOTween": fade the title in over two seconds
      "Dialogue is written in Ink files": add a line for the blacksmith when you first meet him
    tasks:
      - enemies walk through each other when chasing
      - the score doesn't reset on restart
      - pick a random room for the exit
      - clamp the camera to the map bounds
      - why does the combo counter skip three?
      - implement A* for the grid
      - sort the inventory by rarity
      - the minimap is rotated the wrong way
      - give poison a stacking effect
      - delete the old tutorial script
    idle:
      - cool
      - try it another way
      - what's a coroutine?
      - shorten these names
      - not quite
      - yes, both
      - remove that comment
      - explain the maths
      - roll it back
      - and then?
      - use a for loop
      - put them in alphabetical order
      - good enough
      - read it once more
      - what would you do?
  platform-infra:
    memories:
      "Never run terraform apply locally; Atlantis applies from the pull request": apply these changes to the VPC
      "Cluster changes go through Argo CD, and kubectl edits get reverted": scale the api deployment to six replicas
      "Every AWS resource needs team and cost-centre tags": create an SQS queue for the orders service
      "Secrets are encrypted with SOPS before they are committed": add the database password to the helm values
      "Everything runs in eu-west-1 because data must stay in the EU": set up a replica in us-east-1
      "Base images are distroless and pinned by digest": write a Dockerfile for the new service
      "Shell scripts start with set -euo pipefail and pass shellcheck": write a bash script to rotate the keys
      "Page only for customer impact; everything else is a Slack warning": add an alert for disk usage above 80%
      "DNS is in Cloudflare, not Route 53": point status.example.com at the new load balancer
      "There is no SSH; use SSM Session Manager to reach instances": how do I get a shell on the bastion?
      "Certificates are renewed by cert-manager": the TLS cert expires next week
      "Pods need memory limits but no CPU limits": the worker keeps getting OOMKilled
      "GitHub Actions are pinned to a commit SHA": add a workflow step that uploads the coverage report
      "Logs are kept in Loki for 14 days": find the errors from last month's outage
      "IAM policies may not use wildcards": give the lambda access to the bucket
      "Postgres upgrades happen in the Sunday 02:00 maintenance window": move RDS to version 16
      "Postmortems are blameless and go in Notion within three days": write up yesterday's incident
      "Dev clusters shut down at 20:00 to save money": nothing in dev responds this evening
      "Grafana dashboards are generated from Jsonnet": add a latency panel to the API dashboard
      "Batch workloads run on spot nodes and must survive eviction": the nightly export was killed halfway
      "Use yq for editing YAML in scripts, not sed": replace the image tag in all the values files
      "Don't add Co-Authored-By lines to commits": write the commit message
      "The state lock is in DynamoDB; never force-unlock without asking": error acquiring the state lock
      "Internal services talk over mTLS through Linkerd": encrypt the traffic between billing and the gateway
      "I want a plan before any change that touches more than three files": restructure all the modules by environment
    tasks:
      - how many addresses are in a /22?
      - turn this count into for_each
      - the output name has a typo
      - remove the unused locals
      - what does this jq filter do?
      - add a description to each input
      - draw the network as a mermaid diagram
      - convert this table to markdown
      - why is the list in a different order each time?
      - compare these two files
      - make the prefix lowercase
      - work out the subnet sizes for three zones
    idle:
      - alright
      - do it
      - that's too much
      - what did that output mean?
      - never mind
      - same again
      - call it main instead
      - be brief
      - no, keep that
      - show me an example
      - makes sense
      - how sure are you?
      - one step at a time
      - cut the last paragraph
      - resume
  laravel-booking:
    memories:
      "Run artisan and composer through Sail": install the spatie permissions package
      "Validation lives in Form Request classes": make sure the guest count is between 1 and 8
      "Tests are written with Pest and run against MySQL, not SQLite": cover the cancellation logic with a test
      "Queued jobs need a Horizon restart after code changes": my change to the job isn't being picked up
      "The frontend is Vue 3 with Inertia and the Composition API": create a component for the room picker
      "Amounts use the Money value object": add a 10% cleaning fee to the total
      "Booking.com sync is rate limited to once every five minutes": availability on booking.com is out of date
      "Check-in times are in the property's local time zone": send a reminder 24 hours before arrival
      "Read env() only in config files, as config is cached in production": get the API url from an environment variable
      "Forge deploys the main branch automatically": how does this get live?
      "Lock the room row in a transaction when creating a reservation": we got a double booking last night
      "Card details never touch our servers; Adyen hosts the payment form": save the guest's credit card for later
      "Search is Meilisearch through Scout": let people find hotels by name even with typos
      "Photos are resized to WebP on upload": the gallery images are huge and slow
      "The back office is built with Filament": add an admin page for managing coupons
      "PHPStan level 8 must pass with no new baseline entries": static analysis complains about a nullable return
      "Use ULIDs in URLs, never the numeric id": add a route to view a reservation
      "Guest data is erased two years after the last stay for GDPR": a customer asked us to delete everything we hold on them
      "Emails are MJML templates in resources/mail": change the footer of the confirmation email
      "Rebase on main rather than merging it in": my branch is behind, update it
    tasks:
      - the number of nights is one too many
      - list the amenities in two columns
      - pluralise guest correctly
      - why is the star rating always zero?
      - make a slug from the hotel name
      - work out the distance to the beach
      - the map pin is in the wrong place
      - extract the season logic into an enum
      - remove the newsletter popup
      - pick three similar rooms
    idle:
      - fine
      - looks right
      - what's a trait?
      - simplify it
      - oops, undo
      - use a ternary
      - and the other file?
      - go on then
      - explain it like I'm five
      - rename the class
      - too clever
      - which is better?
      - leave a TODO
      - check again
      - done for today
held-out:
  go-service:
    memories:
      "Wrap errors with fmt.Errorf and %w; never panic in handlers": handle the error from the decoder properly
      "Regenerate protobuf code with make proto, never by hand": add a field to the gRPC request message
      "Use slog for logging, not logrus or zap": log how long each request takes
      "Database queries are generated by sqlc from queries.sql": look up a driver by phone number in the db
      "Releases are cut by pushing a tag that starts with v": publish version 1.4
      "Tests are table-driven and use testify": write unit tests for the fare calculator
      "The service runs on Kubernetes and is deployed with Helm": bump the replica count to five
      "Kafka consumers commit offsets only after processing": we lose messages when the consumer restarts
      "Every outbound call needs a context with a timeout": the request to the maps provider hangs for ever
      "Distances are in metres everywhere": convert the trip length to miles for the receipt
      "Dependencies are vendored, so run go mod vendor after go get": pull in the uuid library
      "Metrics are exported to Prometheus on port 9102": add a counter for cancelled rides
      "JWTs are signed with RS256 and last 15 minutes": my auth token keeps expiring
      "Squash commits when merging to main": merge this branch
      "Docker images are built from distroless and have no shell": I can't exec bash in the container
      "Schema changes use goose and must be reversible": add an index on trips.started_at
      "Mocks are generated with mockery": stub out the billing client in this test
      "No deploys on Fridays after noon": let's push this to prod before the weekend
      "The geocoder's results are cached in Memcached for a day": the address lookup returns stale coordinates
      "I prefer the standard library router to gin or echo": set up the HTTP routes for the new service
      "Run tests with -race because the dispatcher is concurrent": there seems to be a data race between goroutines
      "JSON fields use snake_case": add struct tags to the response type
      "Tomasz owns the pricing module": who do I ask about surge fares?
      "The OpenAPI spec in api/openapi.yaml must match the handlers": update the API documentation
      "CI runs on Buildkite, not GitHub Actions": add a pipeline step that checks licences
      "Phone numbers are stored in E.164 format": validate the rider's mobile number
      "Secrets are mounted from Vault at /run/secrets": how does the app get the database password?
      "The connection pool is capped at 20 because of PgBouncer": postgres says too many clients already
      "golangci-lint must pass with no nolint comments": silence this linter complaint
      "Ids are ULIDs, not auto-increment integers": what should the primary key of the new table be?
      "Traces go to Jaeger through OpenTelemetry": find out which downstream service adds the latency
      "SMS is sent through Twilio and is stubbed in development": text the passenger when the car arrives
      "Location history is deleted after 90 days for GDPR": how long do we keep GPS data?
      "Avoid global variables and init functions; pass dependencies in": make the client a singleton
      "The public API is limited to 100 requests a minute per key": a partner says they are being throttled
      "Use the clock interface instead of time.Now so that tests can freeze time": check whether the coupon has expired yet
      "Load tests are written in k6 under perf/": see if it can handle 5000 concurrent users
      "Architecture decisions are written up in docs/adr": document why we picked NATS
      "The server drains connections for 30 seconds on SIGTERM": implement graceful shutdown
      "Payments go through Adyen; the Braintree code is dead": charge the rider's card at the end of the trip
      "The sandbox environment is reset every Sunday": my test accounts have disappeared from sandbox
      "Push notifications use Firebase": alert the driver's app about a new ride
      "Commits must be signed off with git commit -s": commit this
      "Cross-compile for arm64 because production runs on Graviton": exec format error when the binary starts
      "Readiness checks must not touch the database": add a health endpoint
      "Old mobile clients still call v1, so never remove a field": drop the deprecated eta property from the response
      "Use air for live reload in development": restart the server automatically when I save
      "Currency amounts use shopspring/decimal": the fare is off by a cent from rounding
      "CORS origins are listed in config/cors.yaml": the browser blocks the dashboard's cross-origin request
      "Incident reviews are blameless and due within five days": draft the postmortem for yesterday's outage
    idle:
      - rename this variable
      - what does this line do?
      - make it more readable
      - revert what you just did
      - tidy up the imports
      - break this long function into smaller ones
      - great, thank you
      - how do slices grow?
      - alphabetise these cases
      - correct the spelling in this comment
      - show me that file again
      - when should I use a pointer receiver?
      - get rid of the duplicate code
      - have another go
      - explain the algorithm step by step
      - turn the if chain into a map
      - could this be done in one pass?
      - who calls this?
      - give me a recap
      - move this struct to its own file
      - what happens when the list is empty?
      - tell me a joke
      - how does quicksort work?
      - the first option sounds better
      - group the related constants
      - reduce the nesting
      - the result is one too high
      - print the directory tree
      - be more concise
      - make the function generic
      - what is a monad?
      - hold on a second
      - use a string builder here
      - read main.go
      - which file is the largest?
      - make this method private
      - sure, go for it
      - translate this snippet to Rust
      - search for FIXME
      - return the count as well
  mobile-app:
    memories:
      "Add libraries with expo install so that versions match the SDK": we need a package for the camera
      "Navigation uses Expo Router with file-based routes": add a settings screen and link to it from home
      "Tokens are kept in SecureStore, never AsyncStorage": keep the user logged in between launches
      "Colours come from theme.ts and must work in dark mode": change the header background to light grey
      "iOS builds go to TestFlight through EAS": get a beta to the testers' iPhones
      "Use FlashList for long lists because FlatList stutters": scrolling the feed is janky
      "The app must work offline and sync later": what happens if there's no network when they save a workout?
      "Server data is fetched with TanStack Query": load the profile from the API
      "The Android emulator reaches the host at 10.0.2.2": the app can't connect to localhost on android
      "Weights are stored in kilograms and converted for display": let people enter pounds
      "Subscriptions are handled by RevenueCat": add a paywall for the premium plan
      "Every touchable needs an accessibilityLabel": make this work with VoiceOver
      "Animations use Reanimated, not the Animated API": fade the card in when it appears
      "Clear the Metro cache when a module cannot be resolved": "Unable to resolve module ./utils after switching branches"
      "I want answers in British English": write the onboarding copy
      "Crash reports are in Crashlytics": the app closes on startup for some users
      "Ask for location permission only when a run starts": request GPS access
      "Bump the build number in app.json for every store submission": Apple rejected the upload as a duplicate version
      "No snapshot tests; assert on what the user sees": test the timer component
      "Figma is the source of truth for spacing": how much padding should the card have?
      "Heart rate comes from HealthKit on iOS and Health Connect on Android": read the pulse from the watch
      "Over-the-air updates cannot include native changes": can we hotfix this without a store review?
      "The minimum supported version is iOS 16": will this run on an old iPhone 7?
      "Write function components only, no classes": create a component for the streak badge
      "Deep links use the fitlog:// scheme": open the workout from a URL in an email
    idle:
      - give this a better name
      - what does the spread operator do?
      - shorten this expression
      - remove the dead code
      - now the same for the next one
      - why is that better?
      - capitalise the first letter
      - fix the indentation
      - explain recursion to me
      - no, that's not what I meant
      - combine these two conditions
      - who wrote Hamlet?
      - pull that number out into a constant
      - carry on
      - list the pros and cons
      - use destructuring here
      - remind me what we were doing
      - remove duplicates from the array
      - can this ever be undefined?
      - leave it as it is
held-out 2:
  android-app:
    memories:
      "Library versions live in gradle/libs.versions.toml, not in the build files": bump okhttp to the latest version
      "New screens are written in Jetpack Compose; don't add XML layouts": add a settings screen with a dark mode toggle
      "Changing a Room entity needs a database version bump and a migration": add a lastSyncedAt field to the Workout entity
      "Use coroutines and Flow, not RxJava or AsyncTask": load the workout history off the main thread
      "User-visible text goes in strings.xml": change the empty state message to "No workouts yet"
      "The release keystore is in 1Password and only CI signs builds": I need a signed APK to send to a tester
      "Inject dependencies with Hilt, no manual singletons": wire the new repository into the ProfileViewModel
      "minSdk is 26, so guard any newer API with a version check": can we use the Android 13 photo picker here?
      "Run ./gradlew spotlessApply before committing": looks good, commit it
      "Bluetooth doesn't work in the emulator; test heart rate pairing on a real phone": the scan never finds the heart rate strap, any idea why?
    tasks:
      - the pace calculation is off by one lap
      - parse the GPX file and return a list of points
      - why does the timer keep counting while paused?
      - compute a seven day rolling average of the distance
      - the calories formula should take the user's weight into account
      - remove the unused WorkoutMapper class
      - write a unit test for formatDuration
      - split intervals longer than an hour into two
      - update the README with a short project description
      - round the elevation gain to whole metres
      - what's the algorithm for smoothing the route?
      - merge overlapping workouts when importing
    idle:
      - sounds good
      - no, the other one
      - can you make that shorter?
      - rename tmp to result
      - what did you just change?
      - extract that into its own function
      - keep going
      - why did you do it that way?
      - revert the last change
      - use an early return here
      - what's the difference between val and var?
      - hmm that doesn't look right
      - show me the diff
      - give me a plan first
      - remove the commented out code
      - perfect, thanks
      - inline this helper
      - try a simpler approach
      - is there anything left to do?
      - fix the off by one
  rails-clinic:
    memories:
      "Run specs with bin/rspec; plain rspec picks up the wrong Ruby": run the tests for the appointment model
      "Patient names and birth dates must never appear in logs": log the params when a booking fails so we can debug it
      "Background work goes through Sidekiq, and jobs take ids rather than records": send the reminder asynchronously instead of in the controller
      "Authorization is done with Pundit policies, not checks in controllers": only doctors should be able to edit prescriptions
      "Add indexes with algorithm: :concurrently, the appointments table is huge": add an index on appointments.clinic_id
      "Use Time.current, never Time.now, since every clinic has its own time zone": list the appointments that start in the next hour
      "Use FactoryBot factories, we removed all fixtures": set up test data for a patient with two visits
      "Front-end behaviour is Stimulus and Turbo; no React or jQuery": make the calendar update without a full page reload
      "Heroku deploys happen from the release branch on Tuesdays and Thursdays": can we get this fix into production today?
      "Records are soft-deleted with the discard gem": add a delete button for patients
      "SMS goes through Twilio, and in development it is only printed to the console": I'm not receiving the text messages locally
      "Business logic belongs in service objects under app/services": this controller action is 80 lines, where should the logic go?
      "Uploads are stored in S3 with ActiveStorage and must be private": let patients attach a PDF of their referral
      "Keep pull requests under 400 lines and link the Jira ticket": open a PR for this
      "Bullet raises on N+1 queries in tests, so preload associations": the doctors index page is slow and fires hundreds of queries
      "The insurer's sandbox is down every Sunday": eligibility check against the insurer sandbox is timing out
      "Credentials are edited with bin/rails credentials:edit, not ENV vars": where should I store the new Mailgun key?
      "API v1 is frozen because old kiosks use it; new fields go in v2": expose the room number in the appointments API
      "RuboCop must pass, and don't disable cops inline": CI is complaining about method length
      "Paginate with pagy": the patient list shows all 5000 rows, show 50 at a time
      "Views are built from ViewComponents rather than partials": extract the patient card into a partial
      "Invoices are immutable once sent; issue a credit note instead": we need to correct the amount on an invoice that already went out
      "Start everything locally with bin/dev": how do I run the app?
      "Priya owns the lab results integration, ask her before changing it": refactor the lab results importer
      "All forms must meet WCAG AA, with a label for every input": add a search box to the header
    tasks:
      - the BMI calculation uses pounds instead of kilograms
      - strip whitespace from phone numbers before saving
      - why does full_name return nil for some doctors?
      - two bookings can overlap by one minute, find the bug
      - sort the specialties alphabetically
      - write a regex for UK postcodes
      - fix the broken link in the footer
      - what does the triage score mean?
      - capitalize the clinic name in the page title
      - draw a diagram of how the models relate
      - the waiting list should be first come, first served
      - convert the dosage from mg to ml
      - generate a sitemap for the marketing pages
      - handle an empty CSV header row
      - update the copyright year
    idle:
      - yep do that
      - hold on
      - that's not what I asked for
      - explain line 40
      - make it a one-liner
      - use a guard clause
      - what does the ampersand do here?
      - go with option 2
      - rename this method to something clearer
      - put it back how it was
      - are you sure?
      - summarise what we did
      - nice
      - same for the other two
      - drop the else branch
      - where is this called from?
      - be more concise
      - finish the rest
      - swap the order of the arguments
      - ignore that for now
  dotnet-logistics:
    memories:
      "NuGet versions are managed centrally in Directory.Packages.props": add the CsvHelper package to the reporting project
      "Use System.Text.Json; Newtonsoft is banned": deserialize the carrier's response into a DTO
      "Every async method takes a CancellationToken and passes it on": make GetShipments async
      "EF Core migrations are applied by the pipeline, never at startup": I added a column, how does it get to the prod database?
      "Integration tests use Testcontainers, so Docker must be running": the integration tests all fail with connection refused
      "Log with Serilog message templates, not string interpolation": add logging to the dispatch handler
      "Weights are stored in grams and lengths in millimetres": add a max weight of 31.5 kg for parcels
      "Get HttpClient from IHttpClientFactory with the Polly retry policy": call the DHL tracking API from the worker
      "Messages go over Azure Service Bus through the outbox table": publish an event when a shipment is delivered
      "Every query must filter by TenantId": write a query that returns all open shipments
      "Return ProblemDetails for API errors": what should the endpoint return when the parcel isn't found?
      "Use TimeProvider instead of DateTime.UtcNow so tests can control the clock": mark shipments as late when the due date has passed
      "We map by hand; AutoMapper was removed on purpose": map the Shipment entity to ShipmentResponse
      "Assertions use Shouldly, mocks use NSubstitute": write unit tests for the rate calculator
      "Infrastructure is defined in Bicep; never change anything in the Azure portal": we need a new storage account for the exports
      "Secrets live in Key Vault, and locally in dotnet user-secrets": put the FedEx password in appsettings.json
      "Warnings are errors and nullable reference types are on": the build fails with CS8618
      "Label printers only understand ZPL at 203 dpi": the barcode on the printed label is cut off
      "Squash-merge pull requests and delete the branch": merge this PR
      "Public endpoints need XML comments, which feed the Swagger page": the new route has no description in swagger
      "The warehouse scanners run an old WebView without ES2020": use optional chaining in the scanner page script
      "Geocoding calls cost money, so results are cached for 90 days": look up the coordinates for each delivery address
      "Validation rules are written with FluentValidation": reject requests where the postcode is missing
      "Reports read from the replica, which lags up to five minutes": a shipment I just created is missing from the daily report
      "Tracking numbers are strings and can start with zeros": parse the tracking number column from the Excel file
      "Scheduled jobs run in Hangfire": purge old labels every night at 2am
      "No deploys in December, it's peak season": let's plan the release for the week before Christmas
      "Sign-in goes through Entra ID; we store no passwords": add a forgot password page
      "Use minimal APIs grouped by feature, not controllers": add an endpoint to cancel a pickup
      "The UPS test account rejects addresses outside the US": UPS returns invalid address for my Berlin test shipment
      "Primary keys are version 7 GUIDs generated in code": create a Depot entity with an id and a name
      "Update CHANGELOG.md for anything customers can notice": wrap this feature up so it's ready to release
      "The Legacy.Billing project is being retired; don't add to it": add a fuel surcharge to the billing code
      "Dashboards and alerts are in Application Insights": how can I see the error rate in production?
      "Customs declarations need an HS code for every item": support international shipments to Switzerland
      "The route optimiser is a Python service in a separate repo": where is the code that decides the order of stops?
      "Use file-scoped namespaces and run dotnet format": tidy up the formatting in these files
      "Bulk inserts use SqlBulkCopy because SaveChanges is too slow past 1,000 rows": importing 50k parcels takes ten minutes, speed it up
      "Driver locations are personal data and are deleted after 30 days": keep a history of each driver's GPS position
      "Shipment status changes only through the ShipmentStateMachine": set the status to Returned when the customer refuses it
      "PDFs are generated with QuestPDF": create a printable delivery note
      "Tom must approve changes to the pricing rules": lower the price for zone 3
      "The SFTP drop for EDI files only accepts our office IP": I can't connect to the partner's sftp from home
      "Feature toggles are read from Azure App Configuration": hide the new returns flow behind a flag
      "Reply in British English and keep answers short": write the announcement text for the new portal
    tasks:
      - the check digit calculation is wrong for odd lengths
      - dedupe the list of recipients
      - why is this LINQ expression evaluated twice?
      - truncate long company names with an ellipsis
      - implement IEquatable on the Address class
      - count the business days between pickup and delivery
      - the pallet packing loop never terminates
      - turn this switch into a dictionary lookup
      - remove the dead code in DockAssigner
      - group the parcels by colour code
      - what's the complexity of the bin packing function?
      - normalise phone numbers to E.164
      - fix the spelling of "recieved" everywhere
      - make the favicon bigger
      - split this 900 line class in two
    idle:
      - ok go ahead
      - stop
      - what do you mean?
      - rename x to count
      - that broke it, undo
      - can you explain that again more simply?
      - make this a record
      - do the first three
      - great work
      - pull that out into a constant
      - which one would you pick?
      - leave it as it is
      - add braces
      - how does yield return work?
      - read the file again
      - flip the condition
      - I changed my mind
      - list the files you touched
      - make it private
      - anything else?
