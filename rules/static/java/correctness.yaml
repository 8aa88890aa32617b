id: java-string-identity
needs: ['= "']
severity: major
certain: true
harm: wrong-result
message: Strings are compared by identity
note: "`==` asks whether they are the same object, not whether they hold the same text."
scenario: An equal string that was read from a request or a database fails the test.
remedy: Use `equals`.
ko:
  message: 문자열을 참조로 비교함
  note: "`==`는 내용이 아니라 같은 객체인지를 검사합니다."
  scenario: 요청이나 데이터베이스에서 읽은 문자열은 내용이 같아도 다르다고 판정됩니다.
  remedy: "`equals`를 쓰세요."
rule:
  kind: binary_expression
  all: [{has: {field: operator, regex: '^[=!]=$'}}, {has: {field: right, kind: string_literal}}]
  not: {inside: {stopBy: end, kind: program, regex: '\bintern(ed)?\b'}}
doubt: {regex: '""$'}
invalid: ['class A { boolean f(String role) { return role == "admin"; } }']
valid: ['class A { boolean f(String role) { return "admin".equals(role); } }']
---
id: java-boxed-identity
needs: ["Long ", "Integer "]
severity: major
harm: wrong-result
message: "`$ONE` and `$OTHER` are boxed numbers, compared by identity"
note: Only values from -128 to 127 share their objects.
scenario: Both are 1000, and the test says that they differ.
remedy: Use `Objects.equals`.
ko:
  message: 박싱된 숫자 `$ONE`, `$OTHER` 값을 참조로 비교함
  note: 객체를 공유하는 값은 -128부터 127까지뿐입니다.
  scenario: 둘 다 1000이어도 다르다고 판정됩니다.
  remedy: "`Objects.equals`를 쓰세요."
utils:
  boxed:
    any: [{kind: formal_parameter}, {kind: local_variable_declaration}]
    has: {field: type, regex: ^(Long|Integer)$}
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: '^[=!]=$'}
    - has: {field: left, kind: identifier, pattern: $ONE}
    - has: {field: right, kind: identifier, pattern: $OTHER}
    - inside:
        stopBy: {kind: method_declaration}
        kind: method_declaration
        not: {regex: 'equals\(|compareTo\('}
        all:
          - has: {stopBy: end, kind: identifier, pattern: $ONE, inside: {stopBy: {not: {kind: variable_declarator}}, matches: boxed}}
          - has: {stopBy: end, kind: identifier, pattern: $OTHER, inside: {stopBy: {not: {kind: variable_declarator}}, matches: boxed}}
invalid: ["class A { boolean f(Long owner, Long user) { return owner == user; } }"]
valid: ["class A { boolean f(Long owner, long user) { return owner == user; } }"]
---
id: java-exception-not-thrown
needs: ["Exception(", "Error("]
severity: major
certain: true
harm: lost-error
message: The exception is built but never thrown
note: "`$MATCH` stands alone, without `throw`."
scenario: When the check fails, execution goes on as if it had passed.
remedy: Put `throw` before it.
ko:
  message: 예외를 만들기만 하고 throw하지 않음
  note: "`$MATCH` 앞에 `throw`가 없습니다."
  scenario: 검사에 실패해도 통과한 것처럼 실행이 이어집니다.
  remedy: 앞에 `throw`를 붙이세요.
rule:
  kind: object_creation_expression
  has: {field: type, regex: (Exception|Error)$}
  inside: {kind: expression_statement, not: {inside: {kind: switch_rule}}}
invalid: ["class A { void f(int n) { if (n < 0) { new IllegalArgumentException(); } } }"]
valid: ["class A { Exception f(int n) { return switch (n) { default -> new IllegalStateException(); }; } }"]
---
id: java-result-dropped
needs: [".trim(", ".replace", "erCase(", ".substring(", "BigDecimal", ".plus", ".minus"]
severity: major
certain: true
harm: wrong-result
message: The result of `$METHOD` is thrown away
note: "`$VALUE` is immutable, so the method returns a new value and changes nothing."
scenario: The following code uses the unchanged value.
remedy: Assign the result.
ko:
  message: "`$METHOD` 호출의 결과를 버림"
  note: "`$VALUE` 객체는 불변이라 메서드는 새 값을 돌려줄 뿐 아무것도 바꾸지 않습니다."
  scenario: 뒤의 코드가 바뀌지 않은 값을 씁니다.
  remedy: 결과를 변수에 대입하세요.
rule:
  kind: method_invocation
  all:
    - inside: {kind: expression_statement, not: {inside: {kind: switch_rule}}}
    - has: {field: name, pattern: $METHOD, regex: '^(trim|replace(All)?|to(Lower|Upper)Case|substring|concat|add|subtract|multiply|setScale|(plus|minus)[A-Za-z]*)$'}
    - has: {field: object, kind: identifier, pattern: $VALUE}
    - inside:
        stopBy: {kind: method_declaration}
        any: [{kind: block}, {kind: method_declaration}]
        has:
          stopBy: {not: {kind: formal_parameters}}
          any: [{kind: formal_parameter}, {kind: local_variable_declaration}]
          all:
            - has: {field: type, regex: ^(String|BigDecimal|BigInteger|LocalDate|LocalDateTime|Instant|ZonedDateTime|Duration)$}
            - has: {any: [{pattern: $VALUE}, {has: {field: name, pattern: $VALUE}}]}
invalid: ["class A { void f() { BigDecimal total = ZERO; for (var x : xs) { total.add(x); } } }", "class A { void f(String name) { name.trim(); } }"]
valid: ["class A { void f(List<String> names) { names.add(name); } }"]
---
id: java-decimal-from-double
needs: ["new BigDecimal("]
severity: minor
harm: wrong-result
message: "`$MATCH` is not the number as written"
note: The double is already inexact before `BigDecimal` sees it.
scenario: "`new BigDecimal(0.1)` is 0.1000000000000000055..., so rounding and comparisons go wrong."
remedy: Pass the number as a string.
ko:
  message: "`$MATCH` 값이 적은 숫자와 다름"
  note: double 값은 `BigDecimal`에 전달되기 전부터 오차가 있습니다.
  scenario: "`new BigDecimal(0.1)`은 0.1000000000000000055...라서 반올림과 비교가 어긋납니다."
  remedy: 숫자를 문자열로 넘기세요.
rule:
  kind: object_creation_expression
  regex: '^new BigDecimal\([0-9]*\.[0-9]+d?\)$'
  not: {regex: '\.(0|5|25|75)0*d?\)'}
invalid: ["class A { BigDecimal rate = new BigDecimal(0.1); }"]
valid: ['class A { BigDecimal rate = new BigDecimal("0.1"); BigDecimal half = new BigDecimal(0.5); }']
---
id: java-date-pattern
needs: ["YYYY", "-mm-", "HH:MM", "-DD"]
severity: major
harm: wrong-result
message: The date pattern $MATCH uses the wrong letter
note: "`Y` is the week's year, `D` the day of the year, `m` minutes and `M` the month."
scenario: With `YYYY`, 30 December 2024 is printed as 2025.
remedy: Write `yyyy-MM-dd HH:mm`.
ko:
  message: 날짜 패턴 $MATCH 안에 잘못된 문자가 있음
  note: "`Y`는 주 기준 연도, `D`는 연중 일수, `m`은 분, `M`은 월입니다."
  scenario: "`YYYY`를 쓰면 2024년 12월 30일이 2025년으로 찍힙니다."
  remedy: "`yyyy-MM-dd HH:mm`으로 쓰세요."
rule:
  kind: string_literal
  regex: 'YYYY.?MM|y-mm-|HH:MM|MM-DD'
  inside: {inside: {regex: '^(new SimpleDateFormat|DateTimeFormatter\.ofPattern)\('}}
invalid: ['class A { Object f = DateTimeFormatter.ofPattern("YYYY-MM-dd"); }']
valid: ['class A { Object f = DateTimeFormatter.ofPattern("YYYY-ww"); String help = "YYYY-MM-DD"; }']
---
id: java-shared-date-format
needs: ["SimpleDateFormat"]
severity: major
harm: race
message: A `SimpleDateFormat` is shared between threads
note: It keeps state while it works, and nothing here synchronises it.
scenario: Two requests format dates at once, and get mixed-up dates or an exception.
remedy: Use `DateTimeFormatter`, which is immutable.
ko:
  message: "`SimpleDateFormat`을 여러 스레드가 공유함"
  note: 작업 중에 내부 상태를 바꾸는데 동기화하는 코드가 없습니다.
  scenario: 두 요청이 동시에 날짜를 포맷하면 값이 뒤섞이거나 예외가 납니다.
  remedy: 불변인 `DateTimeFormatter`를 쓰세요.
rule:
  kind: field_declaration
  regex: '\bstatic\b'
  has: {field: type, regex: ^(Simple)?DateFormat$}
  not: {inside: {regex: 'synchronized|\.clone\(\)'}}
invalid: ['class A { static final SimpleDateFormat DAY = new SimpleDateFormat("yyyy"); }']
valid: ["class A { static final ThreadLocal<SimpleDateFormat> DAY = make(); }"]
---
id: java-double-checked-locking
needs: ["synchronized"]
severity: minor
harm: race
message: "`$FIELD` is checked twice, but is not volatile"
note: Without `volatile`, another thread can see the reference before the object is complete.
scenario: A second thread passes the first check, and uses a half-built object.
remedy: Declare the field `volatile`.
ko:
  message: 이중 검사하는 `$FIELD` 필드가 volatile이 아님
  note: "`volatile`이 없으면 객체가 완성되기 전에 다른 스레드가 참조를 볼 수 있습니다."
  scenario: 두 번째 스레드가 첫 검사를 통과해 덜 만들어진 객체를 씁니다.
  remedy: 필드를 `volatile`로 선언하세요.
utils:
  null-check:
    kind: if_statement
    has: {field: condition, regex: '== null\)$', has: {has: {field: left, kind: identifier, pattern: $FIELD}}}
rule:
  kind: synchronized_statement
  all:
    - inside: {inside: {matches: null-check}}
    - has: {field: body, has: {matches: null-check}}
    - inside: {stopBy: end, kind: class_body, has: {kind: field_declaration, not: {regex: volatile}, has: {has: {field: name, pattern: $FIELD}}}}
invalid: ["class A { static A one; A get() { if (one == null) { synchronized (A.class) { if (one == null) one = new A(); } } return one; } }"]
valid: ["class A { static volatile A one; A get() { if (one == null) { synchronized (A.class) { if (one == null) one = new A(); } } return one; } }"]
---
id: java-unlock-outside-finally
needs: [".unlock()"]
severity: major
harm: hang
message: An exception would leave `$LOCK` locked
note: The unlock is not in a `finally`.
scenario: The code in between throws once, and every later caller blocks.
remedy: Follow `lock()` with `try`, and unlock in its `finally`.
ko:
  message: 예외가 나면 `$LOCK` 락이 풀리지 않음
  note: 락 해제가 `finally` 안에 있지 않습니다.
  scenario: 중간 코드에서 예외가 한 번 나면 이후의 모든 호출이 멈춥니다.
  remedy: "`lock()` 바로 뒤에 `try`를 두고 `finally`에서 해제하세요."
rule:
  all:
    - pattern: $LOCK.unlock();
    - follows: {stopBy: {kind: try_statement}, pattern: $LOCK.lock();}
    - follows: {regex: '\(', not: {pattern: $LOCK.lock();}}
invalid: ["class A { void f() { lock.lock(); save(); lock.unlock(); } }"]
valid: ["class A { void f() { lock.lock(); try { save(); } finally { lock.unlock(); } } }"]
---
id: java-return-in-finally
needs: ["finally"]
severity: minor
harm: lost-error
message: "`return` in `finally` discards the exception"
note: It replaces whatever the `try` and `catch` returned or threw.
scenario: The `try` block throws, and the caller sees a normal result.
remedy: Move the `return` after the `try` statement.
ko:
  message: "`finally`의 `return`이 예외를 버림"
  note: "`try`와 `catch`가 반환하거나 던진 것을 모두 덮어씁니다."
  scenario: "`try` 블록에서 예외가 나도 호출자는 정상 결과를 받습니다."
  remedy: "`return`을 `try` 문 뒤로 옮기세요."
rule:
  kind: return_statement
  inside: {stopBy: {matches: function}, kind: finally_clause}
invalid: ["class A { boolean f() { try { save(); } finally { return true; } } }"]
valid: ["class A { boolean f() { try { return save(); } finally { close(); } } }"]
---
id: java-changed-while-iterated
needs: [".remove("]
severity: major
harm: crash
message: "`$ITEMS` is changed while the loop walks over it"
note: The iterator of an ordinary list or set notices the change.
scenario: An item is removed, and the next round throws ConcurrentModificationException.
remedy: Use `removeIf`.
ko:
  message: 순회 중인 `$ITEMS` 컬렉션을 변경함
  note: 일반 리스트나 집합의 이터레이터는 순회 중의 변경을 감지합니다.
  scenario: 항목을 지우면 다음 반복에서 ConcurrentModificationException이 발생합니다.
  remedy: "`removeIf`를 쓰세요."
rule:
  all:
    - pattern: $ITEMS.remove($_);
    - inside: {stopBy: {matches: function}, kind: enhanced_for_statement, has: {field: value, pattern: $ITEMS}, not: {regex: '\b(break|return)\b'}}
    - not: {inside: {stopBy: end, kind: program, regex: 'CopyOnWrite|Concurrent'}}
invalid: ["class A { void f() { for (Job job : jobs) { if (job.done) jobs.remove(job); } } }"]
valid: ["class A { void f() { for (Job job : jobs) { if (job.done) { jobs.remove(job); break; } } } }"]
---
id: java-index-past-end
needs: [" <= "]
severity: major
certain: true
harm: crash
message: The index runs one past the end of `$ITEMS`
note: With `<=`, the last round reads the item after the last.
scenario: The last round throws IndexOutOfBoundsException.
remedy: Use `<`.
ko:
  message: 인덱스가 `$ITEMS` 범위를 하나 넘음
  note: "`<=` 때문에 마지막 반복에서 끝을 지난 항목을 읽습니다."
  scenario: 마지막 반복에서 IndexOutOfBoundsException이 발생합니다.
  remedy: "`<`를 쓰세요."
rule:
  all:
    - any: [{pattern: $INDEX <= $ITEMS.length}, {pattern: $INDEX <= $ITEMS.size()}, {pattern: $INDEX <= $ITEMS.length()}]
    - inside:
        kind: for_statement
        has: {field: init, regex: '= 0'}
        all:
          - has:
              field: body
              has: {stopBy: end, any: [{pattern: "$ITEMS[$INDEX]"}, {pattern: $ITEMS.get($INDEX)}, {pattern: $ITEMS.charAt($INDEX)}]}
              not: {regex: '\.(length|size)\b'}
doubt: {inside: {has: {field: body, regex: '\bif\b|[?]'}}}
invalid: ["class A { void f() { for (int i = 0; i <= rows.size(); i++) { use(rows.get(i)); } } }"]
valid: ["class A { void f() { for (int i = 1; i <= rows.size(); i++) { use(rows.get(i - 1)); } } }"]
---
id: java-proxy-annotation-on-private
needs: ["@Transactional", "@Async", "@Cacheable", "@PreAuthorize", "@Retryable"]
severity: major
harm: wrong-result
message: "`$MATCH` does nothing on a private method"
note: Spring applies it through a proxy, which never sees private calls.
scenario: The method runs without its transaction, retry, cache or access check.
remedy: Make it public, and call it from another bean.
ko:
  message: private 메서드에서는 `$MATCH` 애너테이션이 동작하지 않음
  note: Spring은 프록시로 이를 적용하는데 private 호출은 프록시를 거치지 않습니다.
  scenario: 트랜잭션, 재시도, 캐시, 접근 검사 없이 메서드가 실행됩니다.
  remedy: public으로 바꾸고 다른 빈에서 호출하세요.
rule:
  any: [{kind: marker_annotation}, {kind: annotation}]
  has: {field: name, regex: ^(Transactional|Async|Cacheable|PreAuthorize|Retryable)$}
  inside: {kind: modifiers, has: {regex: ^private$}, inside: {kind: method_declaration}}
invalid: ["class A { @Transactional private void transfer() {} }"]
valid: ["class A { @Transactional public void transfer() {} }"]
---
id: java-thread-run-directly
needs: [".run()"]
severity: major
certain: true
harm: hang
message: "`run` is called where `start` was meant"
note: It runs the work in the calling thread.
scenario: The caller blocks until the work ends, and no thread starts.
remedy: Call `start`.
ko:
  message: "`start` 대신 `run`을 호출함"
  note: 작업이 호출한 스레드에서 실행됩니다.
  scenario: 새 스레드는 시작되지 않고 호출자가 작업이 끝날 때까지 멈춥니다.
  remedy: "`start`를 호출하세요."
rule: {pattern: new Thread($$$).run()}
invalid: ["class A { void f() { new Thread(this::poll).run(); } }"]
valid: ["class A { void f() { new Thread(this::poll).start(); } }"]
---
id: java-split-on-regex-character
needs: [".split(", ".replaceAll("]
severity: major
harm: wrong-result
message: $MATCH is read as a regular expression
note: There, `.` matches every character and `|` matches between all of them.
scenario: '`"a.b".split(".")` gives an empty array.'
remedy: Escape it, or use `Pattern.quote`.
ko:
  message: $MATCH 인자가 정규식으로 해석됨
  note: 정규식에서 `.`은 모든 문자에, `|`는 모든 문자 사이에 일치합니다.
  scenario: '`"a.b".split(".")`의 결과는 빈 배열입니다.'
  remedy: 이스케이프하거나 `Pattern.quote`를 쓰세요.
rule:
  kind: string_literal
  regex: '^"[.|]"$'
  nthChild: 1
  inside: {follows: {regex: ^(split|replaceAll)$}, not: {regex: '"[*xX]"\)$'}}
invalid: ['class A { String[] f(String name) { return name.split("."); } }']
valid: ['class A { String[] f(String name) { return name.split("\\."); } }']
---
id: java-stream-not-closed
needs: ["Files.lines(", "Files.list(", "Files.walk("]
severity: minor
harm: leak
message: The stream keeps a file open
note: A terminal operation does not close it.
scenario: Each call leaves a handle behind, until the process has too many open files.
remedy: Open it in try-with-resources.
ko:
  message: 스트림이 파일을 연 채로 남음
  note: 최종 연산을 해도 스트림은 닫히지 않습니다.
  scenario: 호출할 때마다 핸들이 남아 결국 열린 파일 수 한도에 걸립니다.
  remedy: try-with-resources로 여세요.
rule:
  kind: method_invocation
  regex: ^Files\.(lines|list|walk)\(
  has: {field: name, regex: ^(forEach|collect|count|toList|findFirst|findAny|anyMatch)$}
invalid: ["class A { long f() { return Files.lines(path).count(); } }"]
valid: ["class A { long f() { try (var lines = Files.lines(path)) { return lines.count(); } } }"]
---
id: java-overflow-before-widening
needs: ["long "]
severity: major
harm: wrong-result
message: The product overflows before it becomes a long
note: All its factors are ints, so it is computed in 32 bits.
scenario: Thirty days in milliseconds comes out negative.
remedy: Write the first factor with `L`.
ko:
  message: long으로 바뀌기 전에 곱셈이 넘침
  note: 인수가 모두 int라서 32비트로 계산됩니다.
  scenario: 30일을 밀리초로 바꾼 값이 음수가 됩니다.
  remedy: 첫 번째 인수에 `L`을 붙이세요.
rule:
  kind: binary_expression
  regex: '^((2[5-9]|[3-9][0-9]|[0-9]{3}) \* 24 \* (60 \* 60|3600) \* 1000|1000 \* (60 \* 60|3600) \* 24 \* (2[5-9]|[3-9][0-9]|[0-9]{3})|([2-9]|[0-9]{2,}) \* 1024 \* 1024 \* 1024|1024 \* 1024 \* 1024 \* ([2-9]|[0-9]{2,}))$'
invalid: ["class A { long month = 30 * 24 * 60 * 60 * 1000; }", "class A { long limit = 4 * 1024 * 1024 * 1024; }"]
valid: ["class A { long month = 30L * 24 * 60 * 60 * 1000; long week = 7 * 24 * 60 * 60 * 1000; }"]
---
id: java-self-assignment
needs: ["this.", "void set"]
severity: major
certain: true
harm: wrong-result
message: "`$NAME` is assigned to itself"
note: The field keeps its old value.
scenario: The object is given a value, and reading it back gives null or zero.
remedy: Assign the parameter to `this.$NAME`.
ko:
  message: "`$NAME` 변수를 자기 자신에게 대입함"
  note: 필드는 이전 값 그대로입니다.
  scenario: 객체에 값을 넘겨도 다시 읽으면 null이나 0이 나옵니다.
  remedy: 매개변수를 `this.$NAME`에 대입하세요.
rule:
  any: [{pattern: $NAME = $NAME}, {pattern: this.$NAME = this.$NAME}]
  kind: assignment_expression
  has: {field: operator, regex: ^=$}
invalid: ["class A { void setName(String name) { name = name; } }"]
valid: ["class A { void setName(String name) { this.name = name; } }"]
---
id: java-assertion-without-check
needs: ["assertThat("]
severity: major
tests: true
harm: blind-test
message: "`assertThat` checks nothing by itself"
note: The assertion is the method that should follow it.
scenario: The value is false or wrong, and the test passes.
remedy: Add `.isTrue()` or another assertion.
ko:
  message: "`assertThat`만으로는 아무것도 검증하지 않음"
  note: 실제 검증은 뒤에 이어지는 메서드가 합니다.
  scenario: 값이 false이거나 틀려도 테스트가 통과합니다.
  remedy: "`.isTrue()` 같은 검증 메서드를 이어 붙이세요."
rule:
  kind: expression_statement
  has: {kind: method_invocation, regex: ^assertThat\(, has: {field: name, regex: ^assertThat$}, not: {has: {field: arguments, has: {nthChild: 2}}}}
  inside: {stopBy: end, kind: program, regex: 'assertj|truth'}
invalid: ["import static org.assertj.core.api.Assertions.*;\nclass A { void f() { assertThat(a.equals(b)); } }"]
valid: ["import static org.assertj.core.api.Assertions.*;\nclass A { void f() { assertThat(a).isEqualTo(b); } }"]
