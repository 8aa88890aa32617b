import pytest

from reviewbot.analysis.focus import detect
from reviewbot.core.errors import ReviewbotError
from reviewbot.core.settings import DeepFocus
from reviewbot.storage.library import Library
from tests.analysis.sources import source

# Read as a project's file, so that every regular expression in it is checked.
LIBRARY = Library({"rules/focus.yaml": Library().text("rules/focus.yaml")})
EVERYTHING = [
    source("shop/views.py", "x = 1\n" * 500),
    source("shop/models.py", "a = Field(db_index=True)\n"),
    source("shop/tasks.py", "x = 1\n"),
    source("shop/auth.py", "x = 1\n"),
    source("shop/migrations/0002_a.py", "x = 1\n"),
]


def categories(*files, library=LIBRARY, **settings):
    return [trigger.focus.category for trigger in detect(files, library, DeepFocus(**settings))]


@pytest.mark.parametrize(
    ("category", "paths"),
    [
        (
            "correctness",
            "a/migrations/0001_a.py db/migrate/1_a.rb src/db/migration/V2__a.sql A/Migrations/B.cs",
        ),
        ("correctness", "prisma/schema.prisma 001.up.sql docs/migrations/0001_a.py"),
        ("security", "auth.py authentication.py authz.go oauth.rb AuthService.java OAuth2Client.kt AUTH.PY"),
        ("security", "a/auth/views.py authorization.ts JWTUtil.java jwt_utils.py permissions.py useAuth.tsx"),
        ("security", "app/(auth)/page.tsx WebSecurityConfig.java k8s/rbac.yaml app/policies/post_policy.rb"),
        ("reliability", "tasks.py a/tasks/mail.py Workers/a.go cron.py EmailWorker.java"),
        (None, "authors.py author.ts authority.go AuthorService.java AUTHORS authoring/a.py authorlist.py"),
        (None, "docs/auth.md SECURITY.md migrations/README.md tasks.txt docs/auth.py .vscode/tasks.json"),
        (
            None,
            "tests/test_auth.py auth_test.go auth.spec.ts a/migrations/__init__.py TasksList.tsx micron.py",
        ),
    ],
)
def test_a_path_triggers_its_category(category, paths):
    found = {path: categories(source(path, "x\n")) for path in paths.split()}
    assert found == {path: [category] if category else [] for path in paths.split()}


@pytest.mark.parametrize(
    ("category", "path", "line"),
    [
        ("security", "a.py", "validate_url(url)"),
        ("security", "a.py", "safe_http_get(url)"),
        ("security", "a.py", "# SSRF guard"),
        ("security", "a.ts", "validateUrl(url)"),
        ("security", "a.go", "InsecureSkipVerify: true,"),
        ("security", "A.java", '@PreAuthorize("x")'),
        ("security", "a.sql", "GRANT ALL ON a TO b;"),
        ("security", ".github/workflows/a.yml", "on: pull_request_target"),
        ("security", "a.tf", 'resource "aws_iam_role" "a" {'),
        ("reliability", "a.py", "@shared_task(bind=True)"),
        ("security", "a.py", 'logger.warning(\n    "failed: %s",\n    request.headers,\n)'),
        ("security", "a.py", 'log.info(f"sent {self.auth_header} to {url}")'),
        ("security", "a.ts", "console.error(`failed with ${JSON.stringify(req.headers)}`);"),
        ("security", "a.go", 'log.Printf("failed: %s", req.Header.Get("Authorization"))'),
        ("security", "a.rb", 'Rails.logger.info "using #{api_key}"'),
        ("security", "A.java", 'LOG.debug("with " + accessToken);'),
        ("security", "a.py", "subprocess.run(command, shell=True)"),
        ("security", "a.js", "res.cookie('id', id, { httpOnly: false });"),
        ("reliability", "a.py", "for attempt in range(5):"),
        ("reliability", "a.py", "for _ in range(MAX_RETRIES):"),
        ("reliability", "a.go", "for i := 0; i < maxRetries; i++ {"),
        ("reliability", "a.rb", "retry if (count += 1) < 3"),
        ("reliability", "app/jobs/a_job.rb", "rescue Timeout::Error"),
        ("reliability", "a.py", "@app.task"),
        ("reliability", "a.ts", "new Worker('mail', send)"),
        ("reliability", "a.kt", "@Scheduled(fixedRate = 1)"),
        ("reliability", "a.rb", "include Sidekiq::Job"),
        ("reliability", "a.rs", "tokio::spawn(work());"),
        ("reliability", "a.yaml", "kind: CronJob"),
        ("performance", "a/models.py", "indexes = [models.Index(fields=['a'])]"),
        ("performance", "a/models/order.py", "a = CharField(db_index=True)"),
        ("performance", "a.sql", "create unique index a on b (c);"),
        ("performance", "a.go", 'A int `gorm:"uniqueIndex"`'),
        ("correctness", "a.sql", "ALTER TABLE a DROP b;"),
    ],
)
def test_lines_trigger_when_added_or_removed_but_not_when_untouched(category, path, line):
    assert categories(source(path, f"a\n{line}\n", "a\n")) == [category]
    assert categories(source(path, "a\n", f"a\n{line}\n")) == [category]
    assert categories(source(path, f"b\n{line}\n", f"a\n{line}\n")) == []
    assert categories(source("notes.md", line)) == []


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "", 'log.info("wrong password or token for %s", user)\nsend(headers)\n'),
        ("a.py", "", "for entry in entries:\n    log.info(tokens.count)\n"),
        ("auth.py", "x = 1\n", "# Why.\nx = 1\n"),
        ("auth.go", "f(a, b)\n", "f(\n\ta, b)\n"),
        ("app/jobs/a_job.rb", "x = 1\n", "x = 2\n"),
    ],
)
def test_words_comments_and_layout_trigger_nothing(path, old, new):
    assert categories(source(path, new, old)) == []


def test_five_query_optimisations_count_across_files_and_an_edited_one_counts_once():
    four = source(
        "a.py", "q.annotate(a=Subquery(b)).only('a')\nPrefetch('a')\n", "q.annotate(a=Subquery(c))\n"
    )
    assert categories(four, source("b.py", "read_only(a)\n")) == []
    assert categories(four, source("b.py", "q.defer('a')\n")) == ["performance"]


def test_500_changed_lines_in_views_and_serializers_are_a_trigger():
    views = source("a/views.py", "a\n" * 200, "b\n" * 100)
    assert categories(views, source("a/serializers/b.py", "a\n" * 199), source("a/reviews.py", "a\n")) == []
    assert categories(views, source("a/serializers/b.py", "a\n" * 200)) == ["maintainability"]


def test_categories_are_chosen_by_priority_up_to_the_limit():
    assert categories(*EVERYTHING) == ["correctness", "security", "reliability"]
    assert categories(*EVERYTHING, max_categories=5)[3:] == ["performance", "maintainability"]
    assert categories(*EVERYTHING, max_categories=0) == []


def test_forced_categories_come_first_once_and_are_never_cut():
    force = ("performance", "security", "performance")
    assert categories(*EVERYTHING, force=force) == ["performance", "security", "correctness"]
    assert categories(*EVERYTHING, force=force, max_categories=1) == ["performance", "security"]
    forced = detect(EVERYTHING, LIBRARY, DeepFocus(force=force))[1]
    assert forced.paths == {file.path for file in EVERYTHING}


def test_names_the_first_place_and_keeps_every_file():
    files = [
        source("a.py", "x\n"),
        source("b.py", "x\ny\nvalidate_url(u)\n", "x\n"),
        source("login.py", "x\n", "x\n", old_path="auth.py"),
    ]
    (trigger,) = detect(files, LIBRARY, DeepFocus())
    assert (trigger.focus.file, trigger.focus.line, trigger.paths) == ("b.py", 3, {"b.py", "login.py"})


def test_a_deleted_file_has_no_line():
    (trigger,) = detect([source("a.py", None, "validate_url(u)\n")], LIBRARY, DeepFocus())
    assert (trigger.focus.file, trigger.focus.line) == ("a.py", None)


def test_a_project_replaces_the_triggers():
    own = Library({"rules/focus.yaml": "categories: {Security: [{reason: money, paths: billing/}]}"})
    assert categories(source("Billing/a.py", "x\n"), *EVERYTHING, library=own) == ["security"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "one YAML mapping"),
        ("a: [", "not valid YAML"),
        ("categories: {speed: []}", "'performance'"),
        ("categories: {security: [{reason: a, path: b}]}", "did you mean 'paths'"),
        ("categories: {security: [{reason: a}]}", "needs paths, names or lines"),
        ("categories: {security: [{reason: a, lines: 'only('}]}", "not a regular expression"),
    ],
)
def test_a_bad_file_is_named_with_its_problem(text, message):
    with pytest.raises(ReviewbotError, match=rf"\.harness/rules/focus\.yaml.*{message}"):
        categories(library=Library({"rules/focus.yaml": text}))
