id: py-tls-unverified
needs: ["verify", "ssl=False", "CERT_NONE"]
severity: major
certain: true
harm: interception
message: TLS certificates are not checked
note: "`$MATCH` accepts any certificate, so the connection is encrypted but the peer is unknown."
scenario: Someone on the network presents a self-signed certificate, and gets the request.
remedy: Keep verification on; for a private authority, pass the path of its certificate.
ko:
  message: TLS 인증서를 검증하지 않음
  note: "`$MATCH` 설정은 모든 인증서를 받아들이므로 암호화는 되지만 상대를 확인하지 못합니다."
  scenario: 네트워크의 공격자가 자체 서명 인증서를 내밀고 요청을 가로챕니다.
  remedy: 검증을 켜 두고, 사설 인증 기관이라면 그 인증서의 경로를 넘기세요.
rule:
  any:
    - kind: keyword_argument
      regex: '^(verify|verify_ssl|verify_certs)\s*=\s*False$'
      inside:
        inside: {kind: call, has: {field: function, regex: '^(requests|httpx)\.|([sS]ession|client|http)\.(get|post|put|patch|delete|head|request)$|TCPConnector$|Elasticsearch$'}}
    - {kind: assignment, regex: '^[a-z_.]*session\.verify\s*=\s*False$|\.verify_mode\s*=\s*ssl\.CERT_NONE$'}
  not: {inside: {stopBy: {matches: function}, kind: if_statement, has: {field: condition, regex: '(?i)verif|secure|ssl|tls|cert|check'}}}
doubt:
  any:
    - {matches: conditional}
    - {kind: assignment, regex: CERT_NONE}
    - inside: {stopBy: {matches: function}, kind: function_definition, regex: 'localhost|127\.0\.0\.1|[iI]nsecure|unverified|self.signed'}
invalid: ["requests.get(url, verify=False)", "self.session.verify = False", "context.verify_mode = ssl.CERT_NONE"]
valid: ["requests.get(url, verify=bundle)", "archive.check(verify=False)", "if not verify_tls:\n    session.verify = False"]
---
id: py-tls-unverified-everywhere
needs: ["_create_unverified_context"]
severity: major
certain: true
harm: interception
message: TLS checks are turned off for the whole process
note: Every later `urllib` and `http.client` connection accepts any certificate.
scenario: Someone on the network presents a self-signed certificate to any of those connections.
remedy: Remove the line, and install the missing authority's certificate.
ko:
  message: 프로세스 전체의 TLS 검증을 끔
  note: 이후 `urllib`과 `http.client`의 모든 연결이 아무 인증서나 받아들입니다.
  scenario: 네트워크의 공격자가 자체 서명 인증서로 어느 연결이든 가로챕니다.
  remedy: 이 줄을 지우고 빠진 인증 기관의 인증서를 설치하세요.
rule: {pattern: ssl._create_default_https_context = ssl._create_unverified_context}
doubt: {matches: conditional}
invalid: ["ssl._create_default_https_context = ssl._create_unverified_context"]
valid: ["context = ssl.create_default_context()", "ssl._create_default_https_context = ssl.create_default_context"]
---
id: py-ssh-any-host
needs: ["AutoAddPolicy"]
severity: minor
harm: interception
message: SSH accepts unknown host keys
note: "`AutoAddPolicy` trusts whichever server answers."
scenario: A machine that takes over the address receives the login and the commands.
remedy: Load known host keys, and keep the default `RejectPolicy`.
ko:
  message: SSH가 모르는 호스트 키를 받아들임
  note: "`AutoAddPolicy`는 응답하는 서버를 무조건 신뢰합니다."
  scenario: 주소를 가로챈 서버가 로그인 정보와 명령을 받습니다.
  remedy: 알려진 호스트 키를 불러오고 기본값인 `RejectPolicy`를 쓰세요.
rule:
  kind: call
  regex: '^[a-z_.]+\.set_missing_host_key_policy\([a-z.]*AutoAddPolicy'
  not: {matches: conditional}
invalid: ["client.set_missing_host_key_policy(paramiko.AutoAddPolicy())"]
valid: ["client.set_missing_host_key_policy(paramiko.RejectPolicy())"]
---
id: py-jwt-unverified
needs: ["jwt.decode"]
severity: major
harm: auth-bypass
message: The token's signature is not checked
note: Its claims are read without proof of who wrote them.
scenario: A client edits the payload to name another user, and is believed.
remedy: Pass the key and `algorithms`, and leave `verify_signature` on.
ko:
  message: 토큰의 서명을 검증하지 않음
  note: 누가 만들었는지 확인하지 않고 클레임을 읽습니다.
  scenario: 클라이언트가 페이로드의 사용자를 바꿔도 그대로 믿습니다.
  remedy: 키와 `algorithms`를 넘기고 `verify_signature`를 켜 두세요.
rule:
  kind: call
  regex: '(?s)^jwt\.decode\(.*(verify_signature["'']?\s*[:=]\s*False|verify\s*=\s*False|["'']none["''])'
  not: {inside: {stopBy: {matches: function}, kind: function_definition, regex: '(?s)decode\(.*decode\(|unverified'}}
invalid: ['jwt.decode(token, options={"verify_signature": False})']
valid: ['jwt.decode(token, key, algorithms=["RS256"])']
---
id: py-guessable-token
needs: ["random."]
severity: major
harm: weak-crypto
message: "`$NAME` comes from a predictable generator"
note: The `random` module's future output can be computed from its past output.
scenario: An attacker collects some values of their own, and predicts another user's.
remedy: Use the `secrets` module.
ko:
  message: 예측 가능한 난수로 만든 `$NAME`
  note: "`random` 모듈은 이전 출력으로 다음 출력을 계산할 수 있습니다."
  scenario: 공격자가 자기 값을 여러 개 모아 다른 사용자의 값을 예측합니다.
  remedy: "`secrets` 모듈을 쓰세요."
utils:
  secret-name:
    pattern: $NAME
    regex: '(^|[_.])(password|secret|otp|api_key|session_id|(reset|auth|access|session|csrf|api|verification)_(token|code))$|^(generate|make|create|new)_token$|^token$'
rule:
  kind: call
  regex: ^random\.(choices?|randint|randrange|getrandbits|random|sample)\(
  inside:
    stopBy: {matches: function}
    any:
      - {kind: assignment, has: {field: left, matches: secret-name}, regex: 'join|str\(|int\(|bits'}
      - {kind: return_statement, inside: {inside: {has: {field: name, matches: secret-name}}}}
  not: {inside: {stopBy: end, kind: module, regex: SystemRandom}}
invalid: ["reset_token = ''.join(random.choices(LETTERS, k=32))", "def generate_otp():\n    return random.randint(0, 999999)"]
valid: ["delay = random.random()", "reset_token = secrets.token_urlsafe()"]
---
id: py-fast-password-hash
needs: ["hashlib."]
severity: major
harm: weak-crypto
message: A password is hashed with a fast hash
note: Billions of guesses a second can be tried against MD5 or SHA.
scenario: The stored hashes leak, and most passwords are recovered within hours.
remedy: Use argon2, bcrypt, `hashlib.scrypt` or the framework's password hasher.
ko:
  message: 비밀번호를 빠른 해시로 처리함
  note: MD5나 SHA는 초당 수십억 번 대입해 볼 수 있습니다.
  scenario: 저장된 해시가 유출되면 비밀번호 대부분이 몇 시간 안에 복원됩니다.
  remedy: argon2, bcrypt, `hashlib.scrypt` 또는 프레임워크의 비밀번호 해셔를 쓰세요.
rule:
  kind: call
  regex: '^hashlib\.(md5|sha1|sha256|sha512)\([a-z_.]*(password|passwd)(\.encode\([^)]*\))?\)\.hexdigest\(\)$'
  not: {inside: {stopBy: end, kind: module, regex: '[pP]wned|[bs]crypt'}}
invalid: ["hashlib.md5(password.encode()).hexdigest()"]
valid: ["hashlib.sha256(content).hexdigest()"]
---
id: py-signature-timing
needs: ["hmac."]
severity: minor
harm: auth-bypass
message: A signature is compared with `==`
note: The comparison stops at the first difference, so its time reveals how much was right.
scenario: An attacker times many requests, and builds a valid signature piece by piece.
remedy: Use `hmac.compare_digest`.
ko:
  message: 서명을 `==`로 비교함
  note: 처음 다른 곳에서 비교가 끝나므로 걸린 시간으로 얼마나 맞았는지 알 수 있습니다.
  scenario: 공격자가 응답 시간을 재면서 유효한 서명을 조금씩 맞춰 갑니다.
  remedy: "`hmac.compare_digest`를 쓰세요."
utils:
  mac: {kind: call, regex: '(?s)^hmac\.new\(.*digest\(\)$'}
rule:
  kind: comparison_operator
  regex: '[=!]='
  has:
    any:
      - {matches: mac}
      - all:
          - {kind: identifier, pattern: $MAC}
          - inside: {stopBy: {matches: function}, follows: {stopBy: end, has: {kind: assignment, all: [{has: {field: left, pattern: $MAC}}, {has: {matches: mac}}]}}}
invalid: ["def f(body, sent):\n    wanted = hmac.new(KEY, body, 'sha256').hexdigest()\n    return sent == wanted"]
valid: ["hmac.compare_digest(sent, hmac.new(KEY, body, 'sha256').hexdigest())"]
---
id: py-public-debugger
needs: ["debug=True"]
severity: major
harm: code-execution
message: The debug server listens on every interface
note: Flask's debugger shows source and offers a Python console.
scenario: Anyone who can reach the port triggers an error and opens the debugger.
remedy: Take `debug` from the environment, and bind to 127.0.0.1 when it is on.
ko:
  message: 디버그 서버를 모든 인터페이스에 엶
  note: Flask 디버거는 소스 코드를 보여 주고 Python 콘솔까지 제공합니다.
  scenario: 포트에 접근할 수 있는 누구나 오류를 일으켜 디버거를 엽니다.
  remedy: "`debug` 값은 환경 변수에서 읽고, 켰을 때는 127.0.0.1에만 바인딩하세요."
rule:
  kind: call
  all: [{regex: '^[a-z_]+\.run\('}, {regex: debug=True}, {regex: '0\.0\.0\.0'}]
invalid: ['app.run(host="0.0.0.0", debug=True)']
valid: ["app.run(debug=True)"]
---
id: py-cors-any-origin-with-credentials
needs: ["allow_credentials", "supports_credentials"]
severity: major
harm: exposure
message: Any website may make logged-in requests
note: With credentials allowed, the middleware answers `*` by echoing the caller's origin.
scenario: A logged-in user opens a hostile page, which reads their data from this API.
remedy: List the allowed origins.
ko:
  message: 모든 웹사이트에 로그인 상태의 요청을 허용함
  note: 인증 정보를 허용한 채 `*`를 쓰면 미들웨어가 호출자의 출처를 그대로 허용합니다.
  scenario: 로그인한 사용자가 악성 페이지를 열면 그 페이지가 이 API에서 사용자의 데이터를 읽습니다.
  remedy: 허용할 출처를 명시하세요.
rule:
  kind: keyword_argument
  regex: '^(allow_)?origins=\[?["'']\*["'']\]?$'
  inside: {has: {kind: keyword_argument, regex: '^(allow|supports)_credentials=True$'}}
invalid: ['app.add_middleware(CORSMiddleware, allow_origins=["*"], allow_credentials=True)']
valid: ['app.add_middleware(CORSMiddleware, allow_origins=["*"])']
---
id: py-guard-above-route
needs: ["_required"]
severity: critical
certain: true
harm: auth-bypass
message: The route is registered without its access check
note: Decorators apply from the bottom up, so the route holds the function from before `$MATCH` wrapped it.
scenario: A client without a login requests the URL, and the view runs.
remedy: Put the route decorator on top.
ko:
  message: 접근 검사가 빠진 채 라우트가 등록됨
  note: 데코레이터는 아래부터 적용되므로 라우트에는 `$MATCH` 적용 전의 함수가 등록됩니다.
  scenario: 로그인하지 않은 클라이언트가 URL을 요청해도 뷰가 실행됩니다.
  remedy: 라우트 데코레이터를 맨 위로 올리세요.
utils:
  route: {kind: decorator, regex: '^@[a-z_]+\.(route|get|post|put|patch|delete)\(\s*["'']/'}
rule:
  kind: decorator
  regex: '^@([a-z_]+\.)?(login|jwt|auth|admin|roles?|permissions?)_required\b'
  precedes: {stopBy: end, matches: route}
  inside: {has: {kind: function_definition}}
doubt: {inside: {stopBy: end, kind: class_definition}}
invalid: ["@login_required\n@app.route('/admin')\ndef admin(): pass"]
valid: ["@app.route('/admin')\n@login_required\ndef admin(): pass"]
