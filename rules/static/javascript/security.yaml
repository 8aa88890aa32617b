id: js-sql-injection
needs: [".query", ".params", ".body"]
severity: critical
certain: true
harm: sql-injection
message: Request input is written into SQL
note: The statement is built as text from a value that the client chooses.
scenario: A client sends `' OR '1'='1` as that value, and the database runs it as SQL.
remedy: Use a placeholder, and pass the value as a query parameter.
ko:
  message: 요청 값이 SQL에 그대로 들어감
  note: 클라이언트가 정하는 값을 문자열로 이어 붙여 SQL 문을 만듭니다.
  scenario: 클라이언트가 `' OR '1'='1`을 보내면 데이터베이스가 이를 SQL로 실행합니다.
  remedy: 자리 표시자를 쓰고 값은 쿼리 파라미터로 넘기세요.
rule:
  all: [{matches: built-text}, {matches: sql}, {matches: text-with-input}]
invalid:
  - db.query(`SELECT * FROM users WHERE id = ${req.params.id}`)
  - |
    app.get("/", (req, res) => {
      const { name } = req.query;
      if (!isOpen(db)) return;
      db.query("SELECT * FROM users WHERE name = '" + name + "'");
    });
valid:
  - sql`SELECT * FROM users WHERE id = ${req.params.id}`
  - db.query(`SELECT * FROM users LIMIT ${Number(req.query.limit)}`)
  - |
    const order = req.query.order;
    if (!COLUMNS.includes(order)) throw new Error("order");
    db.query(`SELECT * FROM users ORDER BY ${order}`);
---
id: js-sql-built-from-values
needs: ["WHERE", "where ", "VALUES"]
severity: major
harm: sql-injection
message: A value is formatted into SQL
note: The value becomes part of the statement's text, where it should be a parameter.
scenario: A value such as `O'Brien` breaks the statement, and `' OR '1'='1` changes what it does.
remedy: Use a placeholder or a tagged template, and pass the value as a parameter.
ko:
  message: 값을 SQL 문자열에 직접 끼워 넣음
  note: 파라미터로 넘겨야 할 값이 SQL 문의 일부가 됩니다.
  scenario: "`O'Brien` 같은 값은 문법 오류를 내고, `' OR '1'='1`은 쿼리의 의미를 바꿉니다."
  remedy: 자리 표시자나 태그 템플릿을 쓰고 값은 파라미터로 넘기세요.
ignores: [migrations/, migration/]
rule:
  all: [{matches: built-text}, {matches: sql}]
  not: {regex: 'information_schema|INFORMATION_SCHEMA|\bpg_|sqlite_master|pragma_'}
  regex: '(=|LIKE|like)\s*(''%?)?(\$\{[a-z][A-Za-z_.]*\}[^.]|"\s*\+\s*[a-z][A-Za-z_.]*(\s|$))|[(,]\s*''\$\{[a-z][A-Za-z_.]*\}'
invalid: ["db.query(`SELECT * FROM users WHERE name = '${name}'`)", 'db.query("DELETE FROM users WHERE id = " + id)']
valid: ["db.query(`SELECT * FROM ${table} WHERE id = $1`, [id])", "sql`SELECT * FROM users WHERE name = ${name}`"]
---
id: js-command-injection
needs: ["exec"]
severity: critical
certain: true
harm: code-execution
message: Request input reaches a shell
note: The command line is built from a value that the client chooses.
scenario: A client sends `x; id` as that value, and the shell runs `id`.
remedy: Use `execFile` with an array of arguments.
ko:
  message: 요청 값이 셸 명령에 들어감
  note: 클라이언트가 정하는 값으로 명령줄을 만듭니다.
  scenario: 클라이언트가 `x; id`를 보내면 셸이 `id`를 실행합니다.
  remedy: "`execFile`에 인자 배열을 넘기세요."
rule:
  all: [{matches: shell-call}, {matches: first-carries-input}]
invalid: ["import { exec } from 'child_process';\nexec(`ping ${req.query.host}`)"]
valid: ["import { execFile } from 'child_process';\nexecFile('ping', [req.query.host]); pattern.exec(req.query.host)"]
---
id: js-shell-built-from-values
needs: ["exec"]
severity: major
harm: code-execution
message: An unquoted value is formatted into a shell command
note: The shell reads spaces, `;` and `$(...)` in `$VALUE` as its own syntax.
scenario: A value such as `my file` splits into two arguments, and `x; id` runs a second command.
remedy: Use `execFile` with an array of arguments.
ko:
  message: 셸 명령에 값을 따옴표 처리 없이 끼워 넣음
  note: "`$VALUE` 값에 든 공백, `;`, `$(...)`를 셸이 문법으로 해석합니다."
  scenario: "`my file`은 인자 두 개로 갈라지고, `x; id`는 명령을 하나 더 실행합니다."
  remedy: "`execFile`에 인자 배열을 넘기세요."
ignores: [scripts/, tools/, build/, .github/]
rule:
  matches: shell-call
  has:
    field: arguments
    has:
      all: [{matches: first-argument}, {matches: built-text}]
      has:
        stopBy: {matches: opaque}
        all:
          - {kind: identifier, pattern: $VALUE, not: {regex: '^(pid|port|cmd|command)$'}}
          - inside: {stopBy: end, has: {kind: formal_parameters, has: {stopBy: end, kind: identifier, pattern: $VALUE}}}
invalid: ["import { execSync } from 'node:child_process';\nconst show = (ref) => execSync(`git show ${ref}`)"]
valid: ["import { execSync } from 'node:child_process';\nconst show = (ref) => execSync(`git show ${quote(ref)}`)"]
---
id: js-eval-of-input
needs: ["eval(", "Function(", "vm.run"]
severity: critical
certain: true
harm: code-execution
message: Request input is run as code
note: The call executes what it is given, and the client chooses that.
scenario: A client sends `process.exit()`, and the server runs it.
remedy: Parse the input as data with `JSON.parse`.
ko:
  message: 요청 값을 코드로 실행함
  note: 이 호출은 받은 내용을 실행하는데, 그 내용을 클라이언트가 정합니다.
  scenario: 클라이언트가 `process.exit()`를 보내면 서버가 그대로 실행합니다.
  remedy: "`JSON.parse`로 데이터로만 읽으세요."
rule:
  any: [{kind: call_expression}, {kind: new_expression}]
  regex: '^(eval|(new )?Function|vm\.runIn(New|This)Context)\('
  has: {field: arguments, has: {matches: carries-input}}
invalid: ["eval(req.body.formula)", "new Function(`return ${req.query.rule}`)"]
valid: ["JSON.parse(req.body.formula)", "new Function('return this')"]
---
id: js-path-from-input
needs: ["readFile", "writeFile", "sendFile", "createReadStream", "unlink", "download("]
severity: major
harm: exposure
message: Request input chooses a file path
note: Nothing keeps the path inside the intended folder.
scenario: A client sends `../../etc/passwd` as the name.
remedy: Give `sendFile` a `root`, or resolve the path and check that it stays inside the folder.
ko:
  message: 요청 값으로 파일 경로를 정함
  note: 경로가 의도한 폴더 안에 있는지 확인하지 않습니다.
  scenario: 클라이언트가 파일 이름으로 `../../etc/passwd`를 보냅니다.
  remedy: "`sendFile`에 `root`를 지정하거나, 경로를 정규화한 뒤 폴더 안에 있는지 확인하세요."
rule:
  kind: call_expression
  regex: '^((fs|fs\.promises|res)\.)?(readFile|writeFile|sendFile|createReadStream|unlink|download)(Sync)?\('
  not: {regex: '\broot\b\s*[:}]'}
  any:
    - {matches: first-carries-input}
    - has: {field: arguments, has: {kind: call_expression, regex: '^(path\.)?(join|resolve)\(', has: {field: arguments, has: {matches: untrusted}}}}
invalid: ["res.sendFile(path.join(UPLOADS, req.params.name))", "fs.readFileSync(`./files/${req.query.name}`)"]
valid: ["res.sendFile(req.params.name, { root: UPLOADS })", "fs.readFileSync(path.join(UPLOADS, path.basename(req.query.name)))"]
---
id: js-url-from-input
needs: ["fetch(", "axios", "got("]
severity: major
harm: exposure
message: The server fetches a URL that the client chooses
note: No check limits the host.
scenario: A client sends the address of an internal service, and the server calls it from inside the network.
remedy: Allow only known hosts, and refuse private addresses and redirects.
ko:
  message: 클라이언트가 정한 URL을 서버가 호출함
  note: 호스트를 제한하는 검사가 없습니다.
  scenario: 클라이언트가 내부 서비스 주소를 보내면 서버가 내부망에서 그 주소를 호출합니다.
  remedy: 알려진 호스트만 허용하고 사설 주소와 리다이렉트를 거부하세요.
rule:
  kind: call_expression
  has: {field: function, regex: '^(fetch|got|axios(\.(get|post|put|head))?)$'}
  all: [{has: {field: arguments, has: {all: [{matches: first-argument}, {matches: untrusted}]}}}]
invalid: ["await fetch(req.query.url)"]
valid: ["await fetch(API, { body: req.body })"]
---
id: js-open-redirect
needs: [".redirect("]
severity: major
harm: exposure
message: The redirect goes wherever the request says
note: The target is not checked against the site's own hosts.
scenario: A link with `?next=https://evil.example` sends the user from your site to a copy of it.
remedy: Parse the target against your own origin, and refuse any other.
ko:
  message: 요청이 지정한 주소로 그대로 리다이렉트함
  note: 대상이 우리 사이트의 호스트인지 확인하지 않습니다.
  scenario: "`?next=https://evil.example`이 붙은 링크가 사용자를 가짜 사이트로 보냅니다."
  remedy: 대상 주소를 파싱해 우리 출처가 아니면 거부하세요.
rule:
  kind: call_expression
  regex: ^(res|reply|ctx)\.redirect\(
  has: {field: arguments, has: {any: [{matches: untrusted}, {kind: binary_expression, regex: '[|][|]|[?][?]', has: {field: left, matches: untrusted}}]}}
invalid: ["res.redirect(req.query.next || '/')"]
valid: ["res.redirect(`/users/${req.params.id}`)"]
---
id: js-html-from-input
needs: ["res.send(", "res.write(", "res.end("]
severity: major
harm: xss
message: Request input is sent as HTML without escaping
note: A string response is served as HTML, with the value as it came.
scenario: A link carries `<script>...</script>` in that parameter, and it runs for whoever opens it.
remedy: Escape the value, render a template, or answer with JSON.
ko:
  message: 요청 값을 이스케이프 없이 HTML로 내보냄
  note: 문자열 응답은 HTML로 전송되며 값이 그대로 들어갑니다.
  scenario: 파라미터에 `<script>...</script>`가 든 링크를 연 사람의 브라우저에서 스크립트가 실행됩니다.
  remedy: 값을 이스케이프하거나 템플릿 또는 JSON으로 응답하세요.
rule:
  kind: call_expression
  regex: ^res\.(send|write|end)\(
  has: {field: arguments, has: {matches: text-with-input}}
invalid: ["res.send(`<h1>${req.query.q}</h1>`)"]
valid: ["res.send(`<h1>${escape(req.query.q)}</h1>`)", "res.send({ q: req.query.q })"]
---
id: js-html-from-address
needs: ["innerHTML", "outerHTML", "document.write", "insertAdjacentHTML", "__html"]
severity: major
harm: xss
message: Text from the page's address is inserted as HTML
note: Whoever writes the link chooses that text.
scenario: A link carries `<img src=x onerror=...>`, and the handler runs for whoever opens it.
remedy: Set `textContent`, or sanitise the markup.
ko:
  message: 페이지 주소의 내용을 HTML로 삽입함
  note: 그 내용은 링크를 만든 사람이 정합니다.
  scenario: "`<img src=x onerror=...>`가 든 링크를 연 사람의 브라우저에서 핸들러가 실행됩니다."
  remedy: "`textContent`를 쓰거나 마크업을 정제하세요."
rule:
  any:
    - {any: [{kind: assignment_expression}, {kind: augmented_assignment_expression}], has: {field: left, regex: \.(inner|outer)HTML$}}
    - {kind: call_expression, has: {field: function, regex: '^document\.write$|\.insertAdjacentHTML$'}}
    - {kind: pair, regex: ^__html}
  regex: 'location\.(hash|search)|[pP]arams\.get\(|router\.query'
  not: {regex: '[eE]scape|[sS]aniti|[pP]urify|encode'}
invalid: ["title.innerHTML = `Results for ${params.get('q')}`"]
valid: ["title.textContent = params.get('q')", "title.innerHTML = escapeHtml(params.get('q'))"]
---
id: js-query-operator-injection
needs: ["findOne("]
severity: major
harm: auth-bypass
message: A credential from the request goes into a MongoDB filter unchecked
note: JSON input can be an object, which MongoDB reads as an operator.
scenario: 'A client sends `{"$ne": null}` as the value, and the filter matches any account.'
remedy: Check that the value is a string, or wrap it in `$eq`.
ko:
  message: 요청의 인증 값을 검사 없이 MongoDB 필터에 넣음
  note: JSON 입력은 객체일 수 있고 MongoDB는 이를 연산자로 해석합니다.
  scenario: '클라이언트가 `{"$ne": null}`을 보내면 필터가 아무 계정에나 일치합니다.'
  remedy: 값이 문자열인지 확인하거나 `$eq`로 감싸세요.
rule:
  kind: pair
  regex: '^[A-Za-z]*([pP]assword|[tT]oken|apiKey)\s*:\s*req\.(body|query)\.[A-Za-z]+$'
  inside: {inside: {kind: arguments, follows: {regex: \.findOne$}}}
invalid: ["User.findOne({ resetToken: req.body.token })"]
valid: ["User.findOne({ resetToken: String(req.body.token) })"]
---
id: js-tls-unverified
needs: ["rejectUnauthorized", "NODE_TLS_REJECT_UNAUTHORIZED"]
severity: major
certain: true
harm: interception
message: TLS certificates are not checked
note: "`$MATCH` accepts any certificate, so the connection is encrypted but the peer is unknown."
scenario: Someone on the network presents a self-signed certificate, and gets the traffic.
remedy: Keep verification on; for a private authority, pass its certificate as `ca`.
ko:
  message: TLS 인증서를 검증하지 않음
  note: "`$MATCH` 설정은 모든 인증서를 받아들이므로 암호화는 되지만 상대를 확인하지 못합니다."
  scenario: 네트워크의 공격자가 자체 서명 인증서를 내밀고 통신을 가로챕니다.
  remedy: 검증을 켜 두고, 사설 인증 기관이라면 그 인증서를 `ca`로 넘기세요.
rule:
  any:
    - {kind: pair, regex: '^rejectUnauthorized:\s*false$', not: {inside: {regex: requestCert}}}
    - {kind: assignment_expression, regex: '^process\.env\W+NODE_TLS_REJECT_UNAUTHORIZED\W*=\s*["'']?0'}
  not:
    inside:
      stopBy: {matches: function}
      any: [{kind: if_statement}, {kind: ternary_expression}, {kind: binary_expression}]
      has: {nthChild: 1, regex: '(?i)verif|secure|ssl|tls|cert|unauthor|signed'}
doubt:
  any:
    - {matches: conditional}
    - not: {any: [{kind: assignment_expression}, {inside: {inside: {follows: {regex: 'Agent$'}}}}]}
    - inside: {stopBy: {matches: function}, regex: 'localhost|127\.0\.0\.1|[hH]ealth|[iI]nsecure|[uU]nsafe|[sS]elf.?[sS]igned'}
invalid: ["new https.Agent({ rejectUnauthorized: false })", "process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0'"]
valid: ["new https.Agent({ rejectUnauthorized: !options.insecure })", "if (options.insecure) agent = new Agent({ rejectUnauthorized: false })"]
---
id: js-jwt-unverified
needs: ["jwt."]
severity: major
harm: auth-bypass
message: The token is trusted without a full check
note: "`jwt.decode` checks no signature, and the algorithm `none` needs no key."
scenario: A client edits the payload to name another user, and is believed.
remedy: Use `jwt.verify` with the key and a fixed list of real algorithms.
ko:
  message: 토큰을 제대로 검증하지 않고 신뢰함
  note: "`jwt.decode`는 서명을 확인하지 않고, `none` 알고리즘에는 키가 필요 없습니다."
  scenario: 클라이언트가 페이로드의 사용자를 바꿔도 그대로 믿습니다.
  remedy: 키와 허용할 알고리즘 목록을 지정해 `jwt.verify`를 쓰세요.
rule:
  kind: call_expression
  any:
    - regex: '(?s)^jwt\.verify\(.*algorithms.*["'']none["'']'
    - regex: ^jwt\.decode\([^,]*\)$
      inside: {stopBy: {matches: function}, matches: function, regex: 'req\.(headers|cookies|user)', not: {regex: '[vV]erify'}}
invalid: ["function auth(req) { req.user = jwt.decode(req.headers.authorization) }"]
valid: ["function auth(req) { req.user = jwt.verify(req.headers.authorization, key) }", "const expiry = (token) => jwt.decode(token).exp"]
---
id: js-guessable-token
needs: ["Math.random"]
severity: major
harm: weak-crypto
message: "`$NAME` comes from `Math.random`"
note: Its future output can be computed from a few past values.
scenario: An attacker collects some values of their own, and predicts another user's.
remedy: Use `crypto.randomUUID`, `crypto.randomBytes` or `crypto.getRandomValues`.
ko:
  message: "`Math.random`으로 만든 `$NAME`"
  note: 이전 값 몇 개만 알면 다음 값을 계산할 수 있습니다.
  scenario: 공격자가 자기 값을 여러 개 모아 다른 사용자의 값을 예측합니다.
  remedy: "`crypto.randomUUID`, `crypto.randomBytes`, `crypto.getRandomValues`를 쓰세요."
rule:
  pattern: Math.random()
  inside:
    stopBy: {matches: function}
    any: [{kind: variable_declarator}, {kind: pair}, {kind: assignment_expression}, {kind: function_declaration}]
    has:
      nthChild: 1
      pattern: $NAME
      regex: '([pP]assword|[sS]ecret|^otp|Otp|OTP|[aA]piKey|^token|(reset|auth|access|session|csrf|generate|verification)(Token|Code))$'
invalid: ["const resetToken = Math.random().toString(36).slice(2)"]
valid: ["const jitter = Math.random() * 100"]
---
id: js-cors-any-origin-with-credentials
needs: ["credentials"]
severity: major
harm: exposure
message: Any website may make logged-in requests
note: "`origin: true` echoes the caller's origin, and cookies are allowed."
scenario: A logged-in user opens a hostile page, which reads their data from this API.
remedy: List the allowed origins.
ko:
  message: 모든 웹사이트에 로그인 상태의 요청을 허용함
  note: "`origin: true`는 호출자의 출처를 그대로 허용하며 쿠키도 함께 허용됩니다."
  scenario: 로그인한 사용자가 악성 페이지를 열면 그 페이지가 이 API에서 사용자의 데이터를 읽습니다.
  remedy: 허용할 출처를 명시하세요.
rule:
  kind: pair
  regex: '^origin:\s*true$'
  inside: {has: {kind: pair, regex: '^credentials:\s*true$'}}
invalid: ["app.use(cors({ origin: true, credentials: true }))"]
valid: ["app.use(cors({ origin: [SITE], credentials: true }))"]
---
id: js-refusal-without-return
needs: [".status(4", ".sendStatus(4"]
severity: major
harm: auth-bypass
message: The handler goes on after refusing the request
note: Sending a response does not end the function.
scenario: The check fails and the client sees an error, but the code below still runs.
remedy: Put `return` before the response.
ko:
  message: 요청을 거부한 뒤에도 핸들러가 계속 실행됨
  note: 응답을 보내도 함수는 끝나지 않습니다.
  scenario: 검사에 실패해 클라이언트는 오류를 받지만 아래 코드는 그대로 실행됩니다.
  remedy: 응답 앞에 `return`을 붙이세요.
utils:
  guard:
    kind: if_statement
    not: {any: [{has: {kind: else_clause}}, {regex: '\b(return|throw)\b'}]}
    precedes: {stopBy: end, regex: '\bres\.|\bnext\(\)|\bawait\b', not: {kind: comment}}
rule:
  kind: expression_statement
  regex: '^res\s*\.(status\(4[0-9][0-9]\)\s*\.(send|json|end)|sendStatus)\('
  inside: {any: [{matches: guard}, {kind: statement_block, inside: {matches: guard}}]}
invalid: ["function guard(req, res, next) {\n  if (!req.user) { res.status(401).send('no'); }\n  next();\n}"]
valid: ["function guard(req, res, next) {\n  if (!req.user) { res.status(401).send('no'); return; }\n  next();\n}"]
