id: go-sql-injection
needs: ["SELECT", "INSERT", "UPDATE", "DELETE", "where "]
severity: critical
certain: true
harm: sql-injection
message: Request input is written into SQL
note: The statement is built as text from a value that the client chooses.
scenario: A client sends `' OR '1'='1` as that value, and the database runs it as SQL.
remedy: Use a placeholder, and pass the value as a query argument.
ko:
  message: 요청 값이 SQL에 그대로 들어감
  note: 클라이언트가 정하는 값을 문자열로 이어 붙여 SQL 문을 만듭니다.
  scenario: 클라이언트가 `' OR '1'='1`을 보내면 데이터베이스가 이를 SQL로 실행합니다.
  remedy: 자리 표시자를 쓰고 값은 쿼리 인자로 넘기세요.
rule:
  all: [{matches: built-text}, {matches: sql}, {matches: text-with-input}]
invalid:
  - func f() { db.Query("SELECT * FROM users WHERE id = " + r.FormValue("id")) }
  - |
    func f() {
        name := r.URL.Query().Get("name")
        if name == "" { return }
        if err := db.Ping(); err != nil { return }
        db.Query(fmt.Sprintf("SELECT * FROM users WHERE name = '%s'", name))
    }
valid:
  - func f() { db.Query("SELECT * FROM users WHERE id = ?", r.FormValue("id")) }
  - |
    func f() {
        order := r.FormValue("order")
        if !columns[order] { return }
        db.Query("SELECT * FROM users ORDER BY " + order)
    }
---
id: go-sql-built-from-values
needs: ["WHERE", "where ", "VALUES"]
severity: major
harm: sql-injection
message: A value is formatted into SQL
note: The value becomes part of the statement's text, where it should be an argument.
scenario: A value such as `O'Brien` breaks the statement, and `' OR '1'='1` changes what it does.
remedy: Use a placeholder, and pass the value as a query argument.
ko:
  message: 값을 SQL 문자열에 직접 끼워 넣음
  note: 인자로 넘겨야 할 값이 SQL 문의 일부가 됩니다.
  scenario: "`O'Brien` 같은 값은 문법 오류를 내고, `' OR '1'='1`은 쿼리의 의미를 바꿉니다."
  remedy: 자리 표시자를 쓰고 값은 쿼리 인자로 넘기세요.
ignores: [migrations/]
rule:
  all: [{matches: built-text}, {matches: sql}]
  not: {regex: 'information_schema|INFORMATION_SCHEMA|\bpg_|sqlite_master|pragma_'}
  regex: '(=|LIKE|like|[(,])\s*''(%%)?%[sv]|(=|LIKE|like)\s*''%?["`]\s*\+\s*[a-z]'
invalid: ["func f() { db.Query(fmt.Sprintf(\"SELECT * FROM users WHERE name = '%s'\", name)) }"]
valid: ['func f() { db.Query(fmt.Sprintf("SELECT * FROM %s WHERE id = ?", table), id) }']
---
id: go-command-injection
needs: ["exec.Command"]
severity: critical
certain: true
harm: code-execution
message: A value is formatted into a shell command
note: The shell reads spaces, `;` and `$(...)` in the value as its own syntax.
scenario: The value is `x; id`, and the shell runs `id`.
remedy: Run the program directly, with the value as one argument.
ko:
  message: 셸 명령에 값을 직접 끼워 넣음
  note: 값에 든 공백, `;`, `$(...)`를 셸이 문법으로 해석합니다.
  scenario: 값이 `x; id`이면 셸이 `id`를 실행합니다.
  remedy: 프로그램을 직접 실행하고 값은 인자 하나로 넘기세요.
rule:
  kind: call_expression
  regex: '^exec\.Command(Context)?\(([^",]+, )?"(/bin/)?(ba)?sh", "-c",'
  has: {field: arguments, has: {follows: {stopBy: {not: {regex: '^,$'}}, regex: '^"-c"$'}, any: [{matches: untrusted}, {matches: built-text, not: {regex: '[qQ]uote'}}]}}
doubt:
  not: {has: {field: arguments, has: {any: [{matches: untrusted}, {matches: text-with-input}]}}}
invalid: ['func f() { exec.Command("sh", "-c", "ping "+r.FormValue("host")) }']
valid: ['func f() { exec.Command("ping", r.FormValue("host")) }', 'func f() { exec.Command("sh", "-c", script) }']
---
id: go-path-from-input
needs: ["os.Open", "os.ReadFile", "os.Create", "os.Remove", "os.WriteFile", "ServeFile"]
severity: major
harm: exposure
message: Request input chooses a file path
note: "`filepath.Join` resolves `..`, so the path can leave the folder."
scenario: A client sends `../../etc/passwd` as the name.
remedy: Check it with `filepath.IsLocal`, or open it through `os.Root`.
ko:
  message: 요청 값으로 파일 경로를 정함
  note: "`filepath.Join`은 `..`을 그대로 해석하므로 경로가 폴더를 벗어날 수 있습니다."
  scenario: 클라이언트가 파일 이름으로 `../../etc/passwd`를 보냅니다.
  remedy: "`filepath.IsLocal`로 확인하거나 `os.Root`를 통해 여세요."
rule:
  kind: call_expression
  regex: ^(os\.(Open|ReadFile|Create|Remove|RemoveAll|WriteFile)|http\.ServeFile)\(
  has:
    field: arguments
    has:
      any:
        - {matches: untrusted}
        - {matches: text-with-input}
        - {kind: call_expression, regex: ^(file)?path\.Join\(, has: {field: arguments, has: {matches: untrusted}}}
invalid: ['func f() { os.ReadFile(filepath.Join(root, r.FormValue("name"))) }']
valid: ['func f() { os.ReadFile(filepath.Join(root, filepath.Base(r.FormValue("name")))) }']
---
id: go-url-from-input
needs: ["http.Get(", "http.Post(", "http.Redirect("]
severity: major
harm: exposure
message: The client chooses the URL to fetch or redirect to
note: No check limits the host.
scenario: A client sends the address of an internal service or of a fake login page, and the server follows it.
remedy: Parse the URL, and allow only known hosts.
ko:
  message: 호출하거나 리다이렉트할 URL을 클라이언트가 정함
  note: 호스트를 제한하는 검사가 없습니다.
  scenario: 클라이언트가 내부 서비스나 가짜 로그인 페이지의 주소를 보내면 서버가 그대로 따릅니다.
  remedy: URL을 파싱해 알려진 호스트만 허용하세요.
rule:
  kind: call_expression
  regex: ^http\.(Get|Post|Redirect)\(
  has: {field: arguments, has: {matches: untrusted}}
invalid: ['func f() { http.Get(r.FormValue("url")) }']
valid: ['func f() { http.Get(base + url.PathEscape(r.FormValue("id"))) }']
---
id: go-tls-unverified
needs: ["InsecureSkipVerify"]
severity: major
certain: true
harm: interception
message: TLS certificates are not checked
note: "`InsecureSkipVerify` accepts any certificate, so the connection is encrypted but the peer is unknown."
scenario: Someone on the network presents a self-signed certificate, and gets the traffic.
remedy: Remove it; for a private authority, set `RootCAs`.
ko:
  message: TLS 인증서를 검증하지 않음
  note: "`InsecureSkipVerify`는 모든 인증서를 받아들이므로 암호화는 되지만 상대를 확인하지 못합니다."
  scenario: 네트워크의 공격자가 자체 서명 인증서를 내밀고 통신을 가로챕니다.
  remedy: 이 설정을 지우고, 사설 인증 기관이라면 `RootCAs`를 지정하세요.
rule:
  any:
    - {kind: keyed_element, regex: '^InsecureSkipVerify:\s*true$'}
    - {kind: assignment_statement, regex: '^[A-Za-z.]+\.InsecureSkipVerify = true$'}
  not:
    inside:
      stopBy: end
      any:
        - {matches: function, regex: 'VerifyPeerCertificate|VerifyConnection|PeerCertificates'}
        - {kind: if_statement, has: {field: condition, regex: '(?i)verif|secure|ssl|tls|cert|signed|skip'}}
        - {kind: expression_case}
doubt:
  any:
    - not: {inside: {stopBy: end, kind: keyed_element, regex: ^TLSClientConfig}}
    - inside: {stopBy: end, any: [{kind: if_statement}, {matches: function, regex: 'localhost|127\.0\.0\.1|[lL]oopback|[pP]robe|[hH]ealth|^func [^{]*[iI]nsecure'}]}
invalid: ["var transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}"]
valid: ["func f() { if options.Insecure { config.InsecureSkipVerify = true } }", "var config = tls.Config{InsecureSkipVerify: insecure}"]
---
id: go-ssh-any-host
needs: ["InsecureIgnoreHostKey"]
severity: minor
harm: interception
message: SSH accepts any host key
note: Whichever server answers is trusted.
scenario: A machine that takes over the address receives the login and the commands.
remedy: Use `knownhosts.New` or `ssh.FixedHostKey`.
ko:
  message: SSH가 아무 호스트 키나 받아들임
  note: 응답하는 서버를 무조건 신뢰합니다.
  scenario: 주소를 가로챈 서버가 로그인 정보와 명령을 받습니다.
  remedy: "`knownhosts.New`나 `ssh.FixedHostKey`를 쓰세요."
rule:
  kind: call_expression
  regex: ^ssh\.InsecureIgnoreHostKey\(\)$
  not: {inside: {stopBy: end, kind: if_statement}}
invalid: ["var config = ssh.ClientConfig{HostKeyCallback: ssh.InsecureIgnoreHostKey()}"]
valid: ["var config = ssh.ClientConfig{HostKeyCallback: ssh.FixedHostKey(key)}"]
---
id: go-guessable-token
needs: ["rand."]
severity: major
harm: weak-crypto
message: "`$NAME` uses `math/rand`"
note: That generator is not meant for secrets, and its output can be predicted when it is seeded.
scenario: An attacker works out the seed, and computes another user's value.
remedy: Use `crypto/rand`.
ko:
  message: "`math/rand`를 쓰는 `$NAME`"
  note: 이 난수 생성기는 비밀 값용이 아니며 시드를 알면 출력을 예측할 수 있습니다.
  scenario: 공격자가 시드를 알아내 다른 사용자의 값을 계산합니다.
  remedy: "`crypto/rand`를 쓰세요."
rule:
  kind: call_expression
  regex: ^rand\.(Intn|IntN|Int63|Int31|Uint64|Uint32)n?\(
  inside:
    stopBy: end
    matches: function
    has: {field: name, pattern: $NAME, regex: '^([gG]enerate|[nN]ew|[rR]andom)[A-Za-z]*(Token|Password|Secret|OTP|APIKey|SessionID)$'}
invalid: ["func generateToken() int { return rand.Intn(999999) }"]
valid: ["func jitter() int { return rand.Intn(100) }"]
---
id: go-refusal-without-return
needs: ["http.Error("]
severity: major
certain: true
harm: auth-bypass
message: The handler goes on after `http.Error`
note: Writing the error does not end the function.
scenario: The check fails and the client sees an error, but the code below still runs.
remedy: Add `return`.
ko:
  message: "`http.Error` 뒤에도 핸들러가 계속 실행됨"
  note: 오류 응답을 써도 함수는 끝나지 않습니다.
  scenario: 검사에 실패해 클라이언트는 오류를 받지만 아래 코드는 그대로 실행됩니다.
  remedy: "`return`을 추가하세요."
utils:
  guard:
    kind: if_statement
    not: {any: [{has: {field: alternative, regex: .}}, {regex: '\b(return|panic|continue|break|goto|Fatal[a-z]*)\b'}]}
    precedes: {stopBy: end, regex: '\bw\b', not: {any: [{kind: comment}, {regex: Flush}]}}
rule:
  kind: expression_statement
  regex: ^http\.Error\(
  inside: {stopBy: {kind: block}, kind: block, inside: {matches: guard}}
doubt: {not: {regex: 'Unauthorized|Forbidden|BadRequest|NotFound|NotAllowed|40[0-9]'}}
invalid: ["func f() {\n  if !ok {\n    http.Error(w, \"no\", 403)\n  }\n  next.ServeHTTP(w, r)\n}"]
valid: ["func f() {\n  if !ok {\n    http.Error(w, \"no\", 403)\n    return\n  }\n  next.ServeHTTP(w, r)\n}", "func f() {\n  if err != nil {\n    http.Error(w, \"no\", 500)\n  }\n}"]
