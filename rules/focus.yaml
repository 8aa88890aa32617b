# What starts a deep reviewer. Categories are in order of priority. Each costs a model call, so a trigger
# should name something that only that reviewer's kind of defect lives in.
#
#   paths     gitignore patterns, in any letter case
#   names     words of the path, as globs; `src/AuthService.java` has src, auth, service and java
#   lines     regular expressions, tried on added and removed lines
#   at_least  how many matches of `lines`, or else changed lines, the whole change needs
#
# A trigger without `lines` does not count edits to comments and layout.

ignore: [
  "*.md", "*.mdx", "*.markdown", "*.rst", "*.adoc", "*.txt", "*.po", "*.pot", "*.svg", "*.css", "*.scss", "*.snap",
  "/doc/**", "/docs/**", "!**/migrations/*.py", "**/migrations/__init__.py",
  "test/", "tests/", "__tests__/", "__mocks__/", "testdata/", "/spec/", "e2e/",
  "test_*.py", "tests.py", "conftest.py", "*_test.*", "*_spec.rb", "*.test.*", "*.spec.*", "*.stories.*",
  "*.Designer.cs", "*ModelSnapshot.cs", "*.min.js", "*.d.ts", "dist/", "**/public/build/", "vendor/", "*.tests/",
]

shared:
  code: &code [
    "*.py", "*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx", "*.mts", "*.cts", "*.vue", "*.svelte", "*.go",
    "*.java", "*.kt", "*.scala", "*.rb", "*.rake", "*.rs", "*.php", "*.cs", "*.c", "*.cc", "*.cpp", "*.h",
    "*.swift", "*.ex", "*.sh", "*.tf", "*.rego",
  ]
  server: &server [
    "*.py", "*.js", "*.mjs", "*.cjs", "*.ts", "*.mts", "*.go", "*.java", "*.kt", "*.scala", "*.rb",
    "*.rs", "*.php", "*.cs", "*.ex",
  ]
  script: &script ["*.js", "*.jsx", "*.mjs", "*.cjs", "*.ts", "*.tsx", "*.mts", "*.cts"]
  jvm: &jvm ["*.java", "*.kt", "*.scala"]
  yaml: &yaml ["*.yml", "*.yaml"]
  ci: &ci ["/.github/workflows/", "action.yml", "action.yaml", ".gitlab-ci.yml"]

categories:
  correctness:
    - reason: a migration
      paths: [
        "migrations/", "**/db/migrate/", "**/db/migration/", "**/db/changelog/", "**/alembic/versions/",
        "**/migration/*.sql", "**/migration/*.ts", "**/migration/src/*.rs", "**/drizzle/*.sql", "v*__*.sql",
        "*.up.sql", "*.down.sql", "schema.prisma",
      ]
    - reason: a change to a table
      paths: ["*.sql"]
      lines: '(?i)\b(alter|drop)\s+(table|column|type|constraint)\b'

  security:
    - reason: authentication or permission code
      paths: *code
      names: [
        auth, "auth[!o]*", "authori[sz]*", "oauth*", "jwt*", permission, permissions, security,
        oidc, saml, rbac, acl, csrf,
      ]
    - reason: an authorisation policy
      paths: ["**/app/policies/", "ability.rb", "*.guard.ts", "*.rego"]
    - reason: access settings
      paths: ["*.yml", "*.yaml", "*.toml", "*.properties", "*.conf", "*.xml", "!/.github/"]
      names: [auth, "authori[sz]*", authentication, "oauth*", "jwt*", permissions, security, rbac, iam]
    - reason: URL validation or an SSRF guard
      paths: *code
      lines:
        - '(?i)validate_?url|safe_?http_?get|is_?(safe|allowed)_?(url|host)|is_?private_?(ip|address)'
        - 'SSRF|Ssrf|(?<![a-z])ssrf|url_has_allowed_host_and_scheme'
    - reason: credentials or request headers in a log
      paths: *code
      lines: |
        (?x) (?: (?:[lL]og(?:ger|ging)?|LOG(?:GER)?|console) (?<![a-z]{2}log) (?:\(\))? (?:\.|->|::) [\w.]{1,40} [( ]
          | (?:debug|info|warn|error|trace|println)!\( | [pP]rint(?:f|ln)?\( | error_log\( )
        # Words in a message do not count, so strings are passed over, except for what they interpolate.
        (?: (?<=[,(])\n | [^"'`\n;] | "[^"\n]*" | '[^'\n]*' | `[^`\n]*` ){0,200}?
        (?: ["'`] [^"'`\n]{0,200}? [{$] [\w.(]{0,40}? | \[["'] | \.[gG]et\(["'] )?
        (?i: headers | \.header | authorization | password | secret | credentials | cookies? | (?:api|secret|private)_?key
          | auth_?header | (?:access|refresh|auth|bearer|session|api|id)_?token | \btoken | \bjwt ) \b (?![.(]|[ ]*[!=:])
    - reason: a shell command, evaluated code or unsafe deserialisation
      paths: *server
      lines:
        - '\bshell\s*=\s*True|\bos\.(system|popen)\(|\b(pickle|marshal|Marshal)\.loads?\(|\b(yaml|YAML)\.unsafe_load'
        - '(?<![\w.>$])(eval|execSync|shell_exec|passthru|unserialize)\(|\bnew (Function|ObjectInputStream)\('
        - '\bexec\.Command(Context)?\((ctx, )?"(ba)?sh"|\bgetRuntime\(\)\.exec\(|\bBinaryFormatter\b'
    - reason: a password, signature or certificate check
      paths: *server
      lines:
        - '\b(bcrypt|argon2|BCrypt)(\.|::)\w|\b(check_password|password_verify|compare_digest|timingSafeEqual|secure_compare)\('
        - '\b(hmac\.(new|New|Equal)|createHmac|hash_hmac|ConstantTimeCompare|jwt\.(decode|encode)|JWT\.decode)\('
        - '\bverify\s*=\s*False|\brejectUnauthorized\b|\b(CERT|VERIFY)_NONE\b|\bCURLOPT_SSL_VERIFY'
    - reason: cookie or cross-origin settings
      paths: *server
      lines: '(?i)\b(http_?only|same_?site)["'']?\s*[:=]|access-control-allow-(origin|credentials)|\bcors_(allow|origin)'
    - reason: an access check
      paths: ["*.py"]
      lines: '\bpermission_classes\b|@(login_required|permission_required|csrf_exempt)\b'
    - reason: an access check or raw HTML
      paths: *script
      lines: '@UseGuards\(|\bpassport\.authenticate\(|\bjwt\.(verify|decode|sign)\(|dangerouslySetInnerHTML'
    - reason: a token or certificate check
      paths: ["*.go", "*.rs"]
      lines: '\bjwt\.Parse|\bInsecureSkipVerify\b|\bjsonwebtoken::|\bdanger_accept_invalid_'
    - reason: an access check
      paths: *jvm
      lines: '@(PreAuthorize|PostAuthorize|Secured|RolesAllowed)\b|\bSecurityFilterChain\b|\.permitAll\('
    - reason: an access check
      paths: ["*.rb"]
      lines: 'before_action\s+:(authenticate|authorize|verify_authenticity)|\b(skip_forgery_protection|permit!)'
    - reason: database privileges
      paths: ["*.sql"]
      lines: '(?i)^[ \t]*(grant|revoke)\s|\b(row level security|security definer|(create|alter|drop) policy)\b'
    - reason: a workflow's privileges or secrets
      paths: *ci
      lines: '\b(pull_request_target|workflow_run|issue_comment|write-all)\b|: write\b|\bsecrets(\.(?!GITHUB_TOKEN)|: inherit)'
    - reason: cloud or cluster privileges
      paths: ["*.tf", "*.yml", "*.yaml"]
      lines:
        - '"(aws_iam_|aws_s3_bucket_(acl|policy|public)|google_\w+_iam_|azurerm_role_)|0\.0\.0\.0/0'
        - 'kind: ((Cluster)?Role(Binding)?|NetworkPolicy)\b|\b(privileged|hostNetwork|allowPrivilegeEscalation): true'

  reliability:
    - reason: a background job
      paths: *server
      names: [tasks, worker, workers, "cron", "cronjob*", crons, crontab, celery]
    - reason: 20 or more changed lines in background jobs
      paths: *server
      names: [jobs]
      at_least: 20
    - reason: a background job's errors or scheduling
      paths: *server
      names: [jobs]
      lines: '(?i)\b(rescue|except|catch|raise|throw|retry|sleep|transaction|\w*lock|enqueue\w*|perform_(later|async|in))\b'
    - reason: retry code
      paths: *server
      lines:
        - '(?i)^[ \t]*(for|while)\b[^\n]{0,60}?(\b|_|max)(attempts?|retry|retries|tries)\b'
        - '(?i)^[ \t]*(@(\w+\.)*(retry|backoff)\b|retry( if .*| unless .*)?$)|\b(with_?retry|p_?retry|retry\.do|backoff\.retry\w*)\('
        - '\bRetry\(|\bmax_retries\s*=|\.WaitAndRetry|(?i:(\*\*|<<|pow\(2,) ?\(?(attempt|retr[iy]))'
    - reason: a background job
      paths: [crontab, "*.cron", "cron.d/", "cron.yaml", "cron.yml", "*cronjob*.yaml", "*cronjob*.yml", "**/cron/*.sh"]
    - reason: a Celery task
      paths: ["*.py"]
      lines: '@(\w+\.)*(shared_task|task|periodic_task)\b|@dramatiq\.actor\b|\b(autoretry_for|acks_late)\b'
    - reason: a queue or scheduled job
      paths: *script
      lines: '@(Cron|Processor|Interval)\(|\bnew (Worker|CronJob)(<.*>)?\(|\bcron\.schedule\('
    - reason: a queue, schedule or shutdown path
      paths: ["*.go"]
      lines: '\b(cron\.New|asynq\.New\w+|time\.NewTicker|signal\.Notify(Context)?)\('
    - reason: a listener, retry or scheduled job
      paths: *jvm
      lines: '@(Scheduled|Retryable|Async|KafkaListener|RabbitListener|JmsListener|SqsListener)\b'
    - reason: a background job
      paths: ["*.rb", "*.php"]
      lines: '\bSidekiq::(Job|Worker)\b|\b(sidekiq_options|retry_on|discard_on|ShouldQueue)\b|< ApplicationJob\b'
    - reason: a background task
      paths: ["*.rs"]
      lines: '\btokio::(spawn\(|select!|time::interval\()|\bJobScheduler\b'
    - reason: a schedule, probe or restart policy
      paths: *yaml
      lines: 'kind: (Cron)?Job\b|- cron:|\b((liveness|readiness|startup)Probe|terminationGracePeriodSeconds|backoffLimit):'

  performance:
    - reason: an index change
      paths: ["models.py", "*_models.py", "**/models/**/*.py"]
      lines: '\b(db_index|index_together)\b|\bindexes\s*=|\bindex\s*=\s*(True|False)|\b(Gin|Gist|Brin|BTree|Hash)?Index\('
    - reason: an index change
      paths: ["*.sql"]
      lines: '(?i)\b(create\s+(unique\s+)?|drop\s+|add\s+)index\b'
    - reason: an index change
      paths: ["*.prisma", "*.js", "*.ts", "*.go", "*.java", "*.kt", "*.rb", "*.rs", "*.php", "*.cs"]
      lines:
        - '@@index\(|@Index(ed)?\b|[sS]chema\.index\(|gorm:"[^"\n]*[iI]ndex|\bIndex::(create|drop)\('
        - '^[ \t]*(add_index|remove_index|t\.index) |\$table->(index|dropIndex)\(|\.HasIndex\('
    - reason: five or more query optimisations
      paths: ["*.py"]
      lines: '\b(annotate|Subquery|Prefetch|only|defer|joinedload|selectinload|subqueryload)\('
      at_least: 5
    - reason: five or more joins or eager loads
      paths: *script
      lines: '\.((left|inner)Join(AndSelect)?|populate|aggregate|withGraphFetched)\(|\binclude: \{|\$lookup\b'
      at_least: 5
    - reason: five or more joins or eager loads
      paths: ["*.go", "*.java", "*.kt", "*.rs"]
      lines: '\.(Preload|Joins|(inner|left)_join|find_with_related)\(|@EntityGraph\b|\b(JOIN FETCH|join fetch|FetchType\.)'
      at_least: 5
    - reason: five or more joins or eager loads
      paths: ["*.rb"]
      lines: '\b(includes|preload|eager_load|joins|left_(outer_)?joins)\('
      at_least: 5
    - reason: five or more joins
      paths: ["*.sql"]
      lines: '(?i)\bjoin\b'
      at_least: 5

  maintainability:
    - reason: 500 or more changed lines in views, serializers or controllers
      paths: *server
      names: [views, viewset, viewsets, serializer, serializers, controller, controllers, handlers, routes, resolvers]
      at_least: 500
