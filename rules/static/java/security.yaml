id: java-sql-injection
needs: ["SELECT", "INSERT", "UPDATE", "DELETE", "where "]
severity: critical
certain: true
harm: sql-injection
message: Request input is written into SQL
note: The statement is built as text from a value that the client chooses.
scenario: A client sends `' OR '1'='1` as that value, and the database runs it as SQL.
remedy: Use a placeholder, and bind the value as a parameter.
ko:
  message: 요청 값이 SQL에 그대로 들어감
  note: 클라이언트가 정하는 값을 문자열로 이어 붙여 SQL 문을 만듭니다.
  scenario: 클라이언트가 `' OR '1'='1`을 보내면 데이터베이스가 이를 SQL로 실행합니다.
  remedy: 자리 표시자를 쓰고 값은 파라미터로 바인딩하세요.
rule:
  all: [{matches: built-text}, {matches: sql}, {matches: text-with-input}]
invalid:
  - class A { void f(@RequestParam String name) { jdbc.query("SELECT * FROM users WHERE name = '" + name + "'"); } }
  - class A { void f() { String id = request.getParameter("id"); st.execute("DELETE FROM users WHERE id = " + id); } }
valid:
  - class A { void f(@RequestParam long id) { jdbc.query("SELECT * FROM users WHERE id = " + id); } }
  - class A { void f(@RequestParam String by) { if (COLUMNS.contains(by)) jdbc.query("SELECT * FROM users ORDER BY " + by); } }
---
id: java-sql-built-from-values
needs: ["WHERE", "where ", "VALUES"]
severity: major
harm: sql-injection
message: A value is formatted into SQL
note: The value becomes part of the statement's text, where it should be a parameter.
scenario: A value such as `O'Brien` breaks the statement, and `' OR '1'='1` changes what it does.
remedy: Use a `PreparedStatement` with a placeholder.
ko:
  message: 값을 SQL 문자열에 직접 끼워 넣음
  note: 파라미터로 넘겨야 할 값이 SQL 문의 일부가 됩니다.
  scenario: "`O'Brien` 같은 값은 문법 오류를 내고, `' OR '1'='1`은 쿼리의 의미를 바꿉니다."
  remedy: 자리 표시자를 쓴 `PreparedStatement`로 바꾸세요.
ignores: [migration/, migrations/]
rule:
  all: [{matches: built-text}, {matches: sql}]
  not: {regex: 'information_schema|INFORMATION_SCHEMA|\bpg_|sqlite_master|pragma_'}
  regex: '(=|LIKE|like|[(,])\s*''(%s|%?"\s*\+\s*[a-z])'
invalid: ["class A { void f(String name) { st.execute(\"SELECT * FROM users WHERE name = '\" + name + \"'\"); } }"]
valid: ['class A { void f() { st.prepare("SELECT * FROM " + TABLE + " WHERE name = ?"); } }']
---
id: java-command-injection
needs: [".exec(", "ProcessBuilder", "parseExpression("]
severity: critical
certain: true
harm: code-execution
message: Request input becomes part of a command or expression
note: The client chooses some of what is executed.
scenario: A client adds arguments or code of their own, and the server runs them.
remedy: Run a fixed program or expression, and pass the checked value as one argument or variable.
ko:
  message: 요청 값이 명령이나 표현식의 일부가 됨
  note: 실행되는 내용의 일부를 클라이언트가 정합니다.
  scenario: 클라이언트가 덧붙인 인자나 코드를 서버가 그대로 실행합니다.
  remedy: 고정된 프로그램이나 표현식을 실행하고, 검증한 값은 인자나 변수 하나로 넘기세요.
rule:
  any:
    - {kind: method_invocation, regex: '^(Runtime\.getRuntime\(\)\.exec|[a-zA-Z]*[pP]arser\.parseExpression)\('}
    - {kind: object_creation_expression, regex: '^new ProcessBuilder\("(/bin/)?(ba)?sh", "-c",'}
  has: {field: arguments, has: {matches: carries-input}}
invalid: ['class A { void f(@RequestParam String host) { Runtime.getRuntime().exec("ping " + host); } }']
valid: ['class A { void f(@RequestParam String host) { new ProcessBuilder("ping", host); } }']
---
id: java-path-from-input
needs: ["new File", "Paths.get(", "Path.of("]
severity: major
harm: exposure
message: Request input chooses a file path
note: Nothing keeps the path inside the intended folder.
scenario: A client sends `../../etc/passwd` as the name.
remedy: Normalise the path, and check that it starts with the folder.
ko:
  message: 요청 값으로 파일 경로를 정함
  note: 경로가 의도한 폴더 안에 있는지 확인하지 않습니다.
  scenario: 클라이언트가 파일 이름으로 `../../etc/passwd`를 보냅니다.
  remedy: 경로를 정규화한 뒤 해당 폴더로 시작하는지 확인하세요.
rule:
  any: [{kind: object_creation_expression}, {kind: method_invocation}]
  regex: '^(new File(InputStream|OutputStream|Reader)?|Paths\.get|Path\.of)\('
  has: {field: arguments, has: {matches: carries-input}}
  not: {inside: {stopBy: end, kind: method_declaration, regex: startsWith}}
invalid: ['class A { void f(@RequestParam String name) { read(new File(ROOT, name)); } }']
valid: ['class A { void f(String name) { read(new File(ROOT, name)); } }']
---
id: java-deserialises-request
needs: ["ObjectInputStream"]
severity: critical
certain: true
harm: code-execution
message: The request body is read with Java serialisation
note: Reading an object runs code of whichever classes the stream names.
scenario: A client posts a crafted object graph, and code runs before any cast is checked.
remedy: Use JSON, or set an `ObjectInputFilter` that allows only the expected classes.
ko:
  message: 요청 본문을 Java 직렬화로 읽음
  note: 객체를 읽는 동안 스트림에 적힌 클래스의 코드가 실행됩니다.
  scenario: 클라이언트가 조작한 객체 그래프를 보내면 형 변환 검사 전에 코드가 실행됩니다.
  remedy: JSON을 쓰거나 예상한 클래스만 허용하는 `ObjectInputFilter`를 지정하세요.
rule:
  kind: object_creation_expression
  regex: '^new ObjectInputStream\((req|request)\.getInputStream\(\)\)$'
  not: {inside: {stopBy: end, kind: method_declaration, regex: InputFilter}}
invalid: ["class A { void f() { new ObjectInputStream(request.getInputStream()).readObject(); } }"]
valid: ["class A { void f() { new ObjectInputStream(cacheFile).readObject(); } }"]
---
id: java-xml-external-entities
needs: ["Factory.newInstance"]
severity: major
harm: exposure
message: The XML parser resolves external entities
note: That is the JDK's default, and nothing in this file turns it off.
scenario: A document declares an entity for `file:///etc/passwd`, and the parser includes the file.
remedy: Set the feature `http://apache.org/xml/features/disallow-doctype-decl`.
ko:
  message: XML 파서가 외부 엔티티를 해석함
  note: JDK의 기본 동작이며 이 파일 어디에서도 끄지 않습니다.
  scenario: 문서가 `file:///etc/passwd`를 엔티티로 선언하면 파서가 그 파일을 읽어 들입니다.
  remedy: "`http://apache.org/xml/features/disallow-doctype-decl` 기능을 켜세요."
rule:
  kind: method_invocation
  regex: ^(DocumentBuilder|SAXParser)Factory\.newInstance\(\)$
  inside: {stopBy: end, kind: program, regex: \.parse\(, not: {regex: 'setFeature|setAttribute\(XML|ACCESS_EXTERNAL|EntityResolver'}}
invalid: ["class A { void f() { DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(in); } }"]
valid: ["class A { void f() { var x = DocumentBuilderFactory.newInstance(); x.setFeature(NO_DOCTYPE, true); x.newDocumentBuilder().parse(in); } }"]
---
id: java-tls-unverified
needs: ["checkServerTrusted", "ostnameVerifier", "InsecureTrustManagerFactory", "TrustAllStrategy"]
severity: major
harm: interception
message: TLS certificates or host names are not checked
note: The connection is encrypted, but the peer is unknown.
scenario: Someone on the network presents their own certificate, and gets the traffic.
remedy: Keep the default checks; for a private authority, load its certificate into a trust store.
ko:
  message: TLS 인증서나 호스트 이름을 검증하지 않음
  note: 암호화는 되지만 상대를 확인하지 못합니다.
  scenario: 네트워크의 공격자가 자기 인증서를 내밀고 통신을 가로챕니다.
  remedy: 기본 검증을 유지하고, 사설 인증 기관이라면 인증서를 신뢰 저장소에 넣으세요.
rule:
  any:
    - {kind: method_declaration, regex: 'void checkServerTrusted\(', has: {field: body, not: {regex: ;}}}
    - {kind: field_access, regex: ^(NoopHostnameVerifier|InsecureTrustManagerFactory|TrustAllStrategy)\.INSTANCE$}
    - {kind: lambda_expression, regex: '-> true$', inside: {follows: {regex: ostnameVerifier$}}}
  not: {inside: {stopBy: end, any: [{kind: if_statement}, {kind: ternary_expression}]}}
invalid: ["class A { public void checkServerTrusted(X509Certificate[] chain, String type) {} }", "class A { void f() { builder.hostnameVerifier((host, session) -> true); } }"]
valid: ["class A { public void checkServerTrusted(X509Certificate[] chain, String type) { inner.checkServerTrusted(chain, type); } }"]
---
id: java-weak-cipher
needs: ["Cipher.getInstance"]
severity: major
harm: weak-crypto
message: The cipher $MATCH does not hide the data
note: Plain `AES` means ECB, in which equal blocks look equal; DES and RC4 are broken.
scenario: Two records with the same content give the same ciphertext, or the key is searched out.
remedy: Use `AES/GCM/NoPadding` with a fresh nonce for each message.
ko:
  message: 데이터를 제대로 감추지 못하는 암호 방식 $MATCH
  note: "`AES`만 적으면 같은 블록이 똑같이 암호화되는 ECB가 쓰이고, DES와 RC4는 이미 깨졌습니다."
  scenario: 내용이 같은 레코드가 같은 암호문이 되거나 키가 전수 조사로 드러납니다.
  remedy: 메시지마다 새 논스를 써서 `AES/GCM/NoPadding`으로 암호화하세요.
rule:
  kind: string_literal
  regex: '^"(AES"|AES/ECB/PKCS|DES["/]|RC4)'
  inside: {inside: {kind: method_invocation, regex: ^Cipher\.getInstance\(}}
invalid: ['class A { Cipher c = Cipher.getInstance("AES"); }']
valid: ['class A { Cipher c = Cipher.getInstance("AES/GCM/NoPadding"); }']
---
id: java-guessable-token
needs: ["new Random(", "Math.random(", "ThreadLocalRandom"]
severity: major
harm: weak-crypto
message: "`$NAME` comes from a predictable generator"
note: "`java.util.Random` can be predicted from two of its values."
scenario: An attacker collects some values of their own, and predicts another user's.
remedy: Use `SecureRandom`.
ko:
  message: 예측 가능한 난수로 만든 `$NAME`
  note: "`java.util.Random`은 값 두 개만 알면 다음 값을 예측할 수 있습니다."
  scenario: 공격자가 자기 값을 여러 개 모아 다른 사용자의 값을 예측합니다.
  remedy: "`SecureRandom`을 쓰세요."
rule:
  any: [{kind: object_creation_expression}, {kind: method_invocation}]
  regex: ^(new Random|Math\.random|ThreadLocalRandom\.current)\(\)$
  inside:
    stopBy: end
    any: [{kind: method_declaration}, {kind: variable_declarator}]
    has: {field: name, pattern: $NAME, regex: '^(generate|create|new|reset)[A-Za-z]*(Token|Password|Secret|Otp|ApiKey)$|^(token|otp|password)$'}
invalid: ["class A { int generateOtp() { return new Random().nextInt(999999); } }"]
valid: ["class A { int generateOtp() { return new SecureRandom().nextInt(999999); } }"]
