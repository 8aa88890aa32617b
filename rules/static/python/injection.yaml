id: py-sql-injection
needs: ["request."]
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
  - cursor.execute(f"SELECT * FROM users WHERE name = '{request.GET['name']}'")
  - |
    def search(request):
        term = request.args.get("q", "").strip()
        if not term:
            return []
        cursor = connect()
        query = "SELECT id FROM items WHERE title LIKE '%" + term + "%'"
  - db.execute("DELETE FROM notes WHERE id = {}".format(request.form["id"]))
  - db.execute("select * from notes where id = %s" % request.form["id"])
valid:
  - cursor.execute("SELECT * FROM users WHERE name = %s", [request.GET["name"]])
  - cursor.execute(f"SELECT * FROM users LIMIT {int(request.GET['n'])}")
  - |
    def listing(request):
        order = request.GET["order"]
        if order not in COLUMNS:
            raise Http404
        return run(f"SELECT id FROM items ORDER BY {order}")
  - |
    def listing(request):
        page = request.GET["page"]
        page = int(page)
        return run(f"SELECT id FROM items OFFSET {page}")
---
id: py-sql-built-from-values
needs: ["WHERE", "where ", "VALUES", "values ("]
severity: major
certain: true
harm: sql-injection
message: A value is formatted into SQL
note: The value becomes part of the statement's text, where it should be a parameter.
scenario: A value such as `O'Brien` breaks the statement, and `' OR '1'='1` changes what it does.
remedy: Use a placeholder, and pass the value as a query parameter.
ko:
  message: 값을 SQL 문자열에 직접 끼워 넣음
  note: 파라미터로 넘겨야 할 값이 SQL 문의 일부가 됩니다.
  scenario: "`O'Brien` 같은 값은 문법 오류를 내고, `' OR '1'='1`은 쿼리의 의미를 바꿉니다."
  remedy: 자리 표시자를 쓰고 값은 쿼리 파라미터로 넘기세요.
ignores: [migrations/, alembic/]
utils:
  variable:
    any: [{kind: identifier}, {kind: attribute}, {kind: subscript}]
    not: {regex: '(^|\.)[A-Z_0-9]+(\.|$)|\.([a-z_]+_)?(id|pk)$|placeholder|marks|param|bind|sql|query|clause|quoted|escaped|col'}
  after-comparison:
    follows: {kind: string_content, regex: '([=<>]|LIKE|like)\s*(''%?)?$|[(,]\s*''$'}
  after-quote:
    follows: {kind: string_content, regex: '([=<>(,]|LIKE|like)\s*''%?$'}
  parameter:
    all:
      - {kind: identifier, pattern: $VALUE}
      - not: {regex: 'table|tbl|schema|db|database|index|view|column'}
      - inside:
          stopBy: {matches: function}
          kind: function_definition
          regex: '\.(execute|raw|query|fetch[a-z]*)\('
          has: {field: parameters, has: {any: [{pattern: $VALUE}, {has: {nthChild: 1, pattern: $VALUE}, not: {regex: ':\s*(int|float|bool|(uuid\.)?UUID|date)'}}]}}
          not: {has: {stopBy: end, kind: assignment, has: {field: left, pattern: $VALUE}}}
rule:
  all: [{matches: built-text}, {matches: sql}]
  # Queries on the catalogue take the program's own table names.
  not: {regex: 'information_schema|INFORMATION_SCHEMA|\bpg_|sqlite_master'}
  any:
    - has: {stopBy: end, kind: interpolation, matches: after-comparison, has: {field: expression, matches: variable}}
    - {kind: binary_operator, regex: '(=|LIKE|like)\s*''(%%)?%s|(=|LIKE|like)\s*(''%?)?"\s*\+\s*[a-z][a-z_.]*(\s|$)'}
    - {kind: call, regex: '(=|LIKE|like)\s*''%?\{'}
doubt:
  not:
    any:
      - has: {stopBy: end, kind: interpolation, matches: after-quote, has: {field: expression, matches: parameter}}
      - {kind: binary_operator, regex: '(=|LIKE|like)\s*''', has: {stopBy: {matches: opaque}, matches: parameter}}
      - {kind: call, regex: '(=|LIKE|like)\s*''%?\{', has: {field: arguments, has: {stopBy: {matches: opaque}, matches: parameter}}}
invalid:
  - cursor.execute(f"SELECT * FROM users WHERE name = '{name}'")
  - cursor.execute(f"DELETE FROM users WHERE id = {user_id}")
  - cursor.execute("SELECT * FROM users WHERE name = '%s'" % name)
  - cursor.execute("SELECT * FROM users WHERE name = '" + name + "'")
valid:
  - cursor.execute(f"SELECT * FROM {table} WHERE id = %s", [id])
  - cursor.execute(f"SELECT * FROM jobs WHERE state = '{DONE}' AND id = {placeholder}")
  - cursor.execute("SELECT * FROM %s WHERE id = %%s" % table, [id])
---
id: py-sql-appended-value
needs: ["+= f"]
severity: major
harm: sql-injection
message: A value is formatted into the SQL in `$STATEMENT`
note: The value becomes part of the statement's text, where it should be a parameter.
scenario: A value such as `O'Brien` breaks the statement, and `' OR '1'='1` changes what it does.
remedy: Append a placeholder, and pass the value as a query parameter.
ko:
  message: "`$STATEMENT` 변수의 SQL에 값을 직접 끼워 넣음"
  note: 파라미터로 넘겨야 할 값이 SQL 문의 일부가 됩니다.
  scenario: "`O'Brien` 같은 값은 문법 오류를 내고, `' OR '1'='1`은 쿼리의 의미를 바꿉니다."
  remedy: 자리 표시자를 덧붙이고 값은 쿼리 파라미터로 넘기세요.
ignores: [migrations/, alembic/]
rule:
  kind: augmented_assignment
  all:
    - has: {field: left, kind: identifier, pattern: $STATEMENT}
    - has:
        field: right
        regex: '^f["'']+\s*(AND|OR|WHERE|HAVING)\s'
        has:
          stopBy: end
          kind: interpolation
          follows: {kind: string_content, regex: '([=<>]|LIKE)\s*''%?$'}
          has:
            field: expression
            any: [{kind: identifier}, {kind: attribute}, {kind: subscript}]
            not: {regex: '(^|\.)[A-Z_0-9]+(\.|$)|\.([a-z_]+_)?(id|pk)$|quoted|escaped|table|schema'}
    - inside:
        stopBy: {matches: function}
        kind: function_definition
        has:
          stopBy: end
          kind: call
          all:
            - has: {field: function, regex: '\.(execute|raw|query|fetch[a-z]*)$'}
            - has: {field: arguments, has: {stopBy: end, pattern: $STATEMENT}}
invalid:
  - |
    def search(db, term):
        sql = "SELECT id FROM items WHERE shown"
        if term:
            sql += f" AND title LIKE '%{term}%'"
        return db.execute(sql)
valid:
  - |
    def search(db, column, term):
        sql = "SELECT id FROM items WHERE shown"
        sql += f" AND {column} = ? AND state = '{OPEN}'"
        return db.execute(sql, [term])
  - |
    def describe(name):
        text = "SELECT id FROM items"
        text += f" WHERE name = '{name}'"
        log.debug(text)
---
id: py-command-injection
needs: ["shell", "os.system", "os.popen", "getoutput", "getstatusoutput"]
severity: critical
certain: true
harm: code-execution
message: Request input reaches a shell
note: The command line is built from a value that the client chooses.
scenario: A client sends `x; id` as that value, and the shell runs `id`.
remedy: Pass a list of arguments to `subprocess.run`, without a shell.
ko:
  message: 요청 값이 셸 명령에 들어감
  note: 클라이언트가 정하는 값으로 명령줄을 만듭니다.
  scenario: 클라이언트가 `x; id`를 보내면 셸이 `id`를 실행합니다.
  remedy: 셸을 거치지 말고 `subprocess.run`에 인자 목록을 넘기세요.
rule:
  matches: shell-call
  has: {field: arguments, has: {all: [{matches: first-argument}, {matches: carries-input}]}}
invalid:
  - os.system("ping -c 1 " + request.args["host"])
  - "data = request.get_json()\nos.system('convert ' + data['file'])"
  - |
    def convert(request):
        name = request.POST["name"]
        subprocess.run(f"convert {name} out.png", shell=True)
valid:
  - subprocess.run(["ping", "-c", "1", request.args["host"]])
  - os.system("ping " + shlex.quote(request.args["host"]))
---
id: py-shell-built-from-values
needs: ["shell", "os.system", "os.popen", "getoutput", "getstatusoutput"]
severity: major
harm: code-execution
message: An unquoted value is formatted into a shell command
note: The shell reads spaces, `;` and `$(...)` in the value as its own syntax.
scenario: A value such as `my file` splits into two arguments, and `x; id` runs a second command.
remedy: Pass a list of arguments to `subprocess.run`, or wrap each value in `shlex.quote`.
ko:
  message: 셸 명령에 값을 따옴표 처리 없이 끼워 넣음
  note: 값에 든 공백, `;`, `$(...)`를 셸이 문법으로 해석합니다.
  scenario: "`my file`은 인자 두 개로 갈라지고, `x; id`는 명령을 하나 더 실행합니다."
  remedy: "`subprocess.run`에 인자 목록을 넘기거나 값마다 `shlex.quote`를 적용하세요."
rule:
  matches: shell-call
  has:
    field: arguments
    has:
      all: [{matches: first-argument}, {matches: built-text}]
      not: {regex: 'quote|shlex'}
      has: {stopBy: end, kind: identifier, regex: '^[a-z]', not: {regex: ^(sys|executable|format)$}}
invalid: ['os.system(f"tar xf {archive}")', 'subprocess.run("git show " + ref, shell=True)']
valid: ['os.system(f"tar xf {shlex.quote(archive)}")', 'subprocess.run("make all", shell=True)', 'os.system(f"{MAKE} all")']
---
id: py-shell-with-list
needs: ["shell"]
severity: major
harm: wrong-result
message: With `shell=True`, only the list's first item is the command
note: On Linux and macOS the other items become the shell's own arguments.
scenario: "`['git', 'push']` runs plain `git`."
remedy: Remove `shell=True`.
ko:
  message: "`shell=True`에서는 목록의 첫 항목만 명령이 됨"
  note: Linux와 macOS에서는 나머지 항목이 셸 자체의 인자로 넘어갑니다.
  scenario: "`['git', 'push']`를 넘기면 `git`만 실행됩니다."
  remedy: "`shell=True`를 지우세요."
rule:
  matches: shell-call
  not: {matches: conditional}
  has: {field: arguments, has: {kind: list, matches: first-argument, has: {nthChild: 2}}}
invalid: ['subprocess.run(["git", "push"], shell=True)']
valid: ['subprocess.run(["git", "push"])', 'subprocess.run(["git push"], shell=True)']
---
id: py-eval-of-input
needs: ["eval(", "exec(", "loads(", "render_template_string", "Template("]
severity: critical
certain: true
harm: code-execution
message: Request input is run as code
note: "`$CALL` executes what it is given, and the client chooses that."
scenario: A client sends a payload that calls `os.system`, and the server runs it.
remedy: Parse the input as data with `json.loads`, or pass it to a fixed template as a variable.
ko:
  message: 요청 값을 코드로 실행함
  note: "`$CALL` 호출은 받은 내용을 실행하는데, 그 내용을 클라이언트가 정합니다."
  scenario: 클라이언트가 `os.system`을 호출하는 값을 보내면 서버가 그대로 실행합니다.
  remedy: "`json.loads`로 데이터로만 읽거나, 고정된 템플릿에 변수로 넘기세요."
rule:
  kind: call
  all:
    - has:
        field: function
        pattern: $CALL
        regex: '^(eval|exec|(pickle|dill|marshal|cloudpickle)\.loads|(flask\.)?render_template_string|jinja2\.Template)$'
    - has:
        field: arguments
        has:
          matches: first-argument
          any:
            - {matches: carries-input}
            - {kind: call, regex: '^(base64\.)?[a-z_]*b64decode\(', has: {field: arguments, has: {matches: untrusted}}}
invalid:
  - eval(request.args["formula"])
  - pickle.loads(base64.b64decode(request.cookies["cart"]))
  - render_template_string(f"<p>{request.args['name']}</p>")
valid:
  - ast.literal_eval(request.args["formula"])
  - render_template_string("<p>{{ name }}</p>", name=request.args["name"])
---
id: py-eval-of-parameter
needs: ["eval("]
severity: major
harm: code-execution
message: "`eval` runs a caller's text"
note: Whatever reaches `$TEXT` is executed as Python.
scenario: The text is `__import__('os').system('id')`, and the command runs.
remedy: Use `ast.literal_eval` or `json.loads`.
ko:
  message: 호출자가 넘긴 문자열을 `eval`로 실행함
  note: "`$TEXT` 값이 무엇이든 Python 코드로 실행됩니다."
  scenario: "`__import__('os').system('id')`가 들어오면 명령이 실행됩니다."
  remedy: "`ast.literal_eval`이나 `json.loads`를 쓰세요."
rule:
  all:
    - pattern: eval($TEXT)
    - inside: {stopBy: {matches: function}, has: {field: parameters, has: {stopBy: end, kind: identifier, pattern: $TEXT}}}
invalid: ["def parse(text: str):\n    return eval(text)"]
valid: ["def parse(text):\n    return ast.literal_eval(text)", "def run(code, scope):\n    return eval(code, scope)"]
---
id: py-unsafe-yaml
needs: ["yaml."]
severity: major
harm: code-execution
message: YAML is loaded with a loader that builds any object
note: The loader calls the Python functions that the document names.
scenario: A document with `!!python/object/apply:os.system` runs a command while it is read.
remedy: Use `yaml.safe_load`.
ko:
  message: 임의의 객체를 만드는 로더로 YAML을 읽음
  note: 이 로더는 문서에 적힌 Python 함수를 호출합니다.
  scenario: "`!!python/object/apply:os.system`이 든 문서를 읽으면 명령이 실행됩니다."
  remedy: "`yaml.safe_load`를 쓰세요."
rule:
  kind: call
  any:
    - regex: ^yaml\.unsafe_load(_all)?\(
    - regex: '(?s)^yaml\.load(_all)?\(.*[ =](yaml\.C?|(yaml\.)?C?Unsafe)Loader,?\s*\)$'
    - {pattern: yaml.load($TEXT), not: {inside: {stopBy: end, kind: module, regex: 'ruamel|YAML\('}}}
invalid: ["yaml.load(text, Loader=yaml.Loader)", "yaml.unsafe_load(text)", "yaml.load(text)"]
valid: ["yaml.load(text, Loader=yaml.SafeLoader)", "yaml = YAML()\nyaml.load(text)"]
---
id: py-path-from-input
needs: ["open(", "send_file", "os.remove", "os.unlink", "rmtree"]
severity: major
harm: exposure
message: Request input chooses a file path
note: Nothing keeps the path inside the intended folder.
scenario: A client sends `../../etc/passwd` as the name.
remedy: Use `send_from_directory` or `safe_join`, or resolve the path and check `is_relative_to`.
ko:
  message: 요청 값으로 파일 경로를 정함
  note: 경로가 의도한 폴더 안에 있는지 확인하지 않습니다.
  scenario: 클라이언트가 파일 이름으로 `../../etc/passwd`를 보냅니다.
  remedy: "`send_from_directory`나 `safe_join`을 쓰거나, 경로를 정규화한 뒤 `is_relative_to`로 확인하세요."
rule:
  kind: call
  regex: '^(open|(flask\.)?send_file|os\.(remove|unlink)|shutil\.rmtree)\('
  has:
    field: arguments
    has:
      matches: first-argument
      any:
        - {matches: carries-input}
        - {kind: call, regex: ^os\.path\.join\(, has: {field: arguments, has: {matches: untrusted}}}
invalid: ['open(os.path.join(ROOT, request.args["name"]))', 'send_file(f"reports/{request.args[''name'']}")']
valid: ['open(os.path.join(ROOT, secure_filename(request.args["name"])))']
---
id: py-url-from-input
needs: ["requests.", "httpx.", "urlopen"]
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
  kind: call
  regex: '^((requests|httpx)\.(get|post|put|head|delete|patch)|(urllib\.request\.)?urlopen)\('
  has: {field: arguments, has: {all: [{matches: first-argument}, {matches: untrusted}]}}
invalid: ["def preview(request):\n    url = request.GET['url']\n    return requests.get(url, timeout=3)"]
valid: ["def preview(request):\n    url = request.GET['url']\n    validate_url(url)\n    return requests.get(url)"]
---
id: py-open-redirect
needs: ["edirect"]
severity: major
harm: exposure
message: The redirect goes wherever the request says
note: The target is not checked against the site's own hosts.
scenario: A link with `?next=https://evil.example` sends the user from your site to a copy of it.
remedy: Accept only local paths, for example with `url_has_allowed_host_and_scheme`.
ko:
  message: 요청이 지정한 주소로 그대로 리다이렉트함
  note: 대상이 우리 사이트의 호스트인지 확인하지 않습니다.
  scenario: "`?next=https://evil.example`이 붙은 링크가 사용자를 가짜 사이트로 보냅니다."
  remedy: "`url_has_allowed_host_and_scheme` 등으로 내부 경로만 허용하세요."
rule:
  kind: call
  regex: ^(redirect|HttpResponseRedirect|RedirectResponse)\(
  has: {field: arguments, has: {all: [{matches: first-argument}, {matches: untrusted}]}}
invalid: ['redirect(request.GET.get("next", "/"))']
valid: ['redirect("home", page=request.GET["page"])']
---
id: py-html-from-input
needs: ["mark_safe", "Markup", "HttpResponse", "HTMLResponse", "make_response"]
severity: major
harm: xss
message: Request input is sent as HTML without escaping
note: The value bypasses the template engine's escaping.
scenario: A link carries `<script>...</script>` in that parameter, and it runs for whoever opens it.
remedy: Render a template, or use `format_html` or `escape`.
ko:
  message: 요청 값을 이스케이프 없이 HTML로 내보냄
  note: 값이 템플릿 엔진의 이스케이프를 거치지 않습니다.
  scenario: 파라미터에 `<script>...</script>`가 든 링크를 연 사람의 브라우저에서 스크립트가 실행됩니다.
  remedy: 템플릿으로 렌더링하거나 `format_html` 또는 `escape`를 쓰세요.
rule:
  kind: call
  regex: ^(mark_safe|Markup|HttpResponse|HTMLResponse|make_response)\(
  not: {regex: content_type}
  has: {field: arguments, has: {all: [{matches: first-argument}, {matches: carries-input}]}}
invalid: ['HttpResponse(f"<h1>{request.GET[''q'']}</h1>")']
valid: ['HttpResponse(f"<h1>{escape(request.GET[''q''])}</h1>")']
---
id: py-format-html-preformatted
needs: ["format_html"]
severity: major
harm: xss
message: "`format_html` gets text that is already formatted"
note: It escapes only its arguments, so values inside an f-string stay raw.
scenario: A stored value with `<script>` in it is rendered as markup.
remedy: Write `{}` in the string, and pass the values as arguments.
ko:
  message: 이미 포맷된 문자열을 `format_html`에 넘김
  note: 인자만 이스케이프되므로 f-string에 넣은 값은 그대로 출력됩니다.
  scenario: "`<script>`가 든 값이 마크업으로 렌더링됩니다."
  remedy: 문자열에는 `{}`를 적고 값은 인자로 넘기세요.
rule: {pattern: format_html($HTML)}
constraints:
  HTML: {matches: built-text}
invalid: ['format_html(f"<b>{user.name}</b>")']
valid: ['format_html("<b>{}</b>", user.name)']
---
id: py-tar-traversal
needs: ["extractall"]
severity: minor
harm: exposure
message: A tar archive is unpacked without a filter
note: Before Python 3.14, `extractall` follows `..` and absolute names.
scenario: An archive with a member named `../../.bashrc` overwrites that file.
remedy: Pass `filter="data"`.
ko:
  message: 필터 없이 tar 파일을 풂
  note: Python 3.14 이전의 `extractall`은 `..`과 절대 경로를 그대로 따릅니다.
  scenario: "`../../.bashrc`라는 항목이 든 압축 파일이 그 파일을 덮어씁니다."
  remedy: '`filter="data"`를 넘기세요.'
rule:
  all:
    - pattern: $TAR.extractall($$$)
    - not: {regex: 'filter|members|\*\*'}
    - inside:
        stopBy: {matches: function}
        kind: with_statement
        not: {regex: filter}
        has: {kind: with_clause, regex: 'tarfile\.open', has: {stopBy: end, kind: identifier, pattern: $TAR}}
invalid: ["with tarfile.open(path) as tar:\n    tar.extractall(target)"]
valid: ["with tarfile.open(path) as tar:\n    tar.extractall(target, filter='data')", "with ZipFile(path) as z:\n    z.extractall(target)"]
