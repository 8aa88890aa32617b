id: js-promise-as-condition
needs: ["async "]
severity: major
certain: true
harm: wrong-result
message: The condition tests a promise, not its result
note: "`$NAME` is async, and a promise is always truthy."
scenario: The check would have resolved to false, and the code goes on as if it had passed.
remedy: Add `await`.
ko:
  message: 조건문이 결과가 아닌 프로미스를 검사함
  note: "`$NAME` 함수는 async이고 프로미스는 항상 참으로 평가됩니다."
  scenario: 검사 결과가 false여야 할 때도 통과한 것처럼 진행됩니다.
  remedy: "`await`를 붙이세요."
rule:
  all: [{kind: call_expression}, {matches: condition}, {matches: async-call}]
invalid:
  - "async function allowed(user) {}\nfunction view(user) { if (!allowed(user)) throw new Error('no') }"
  - "class A { async ready() {} run() { if (this.on && this.ready()) go() } }"
  - "export const exists = async (id) => true;\nif (exists(1)) go()"
valid:
  - "async function allowed(user) {}\nasync function view(user) { if (!(await allowed(user))) throw new Error('no') }"
  - "async function allowed(user) {}\nfunction view(allowed) { if (allowed()) go() }"
---
id: js-password-check-not-awaited
needs: ["bcrypt.compare(", "argon2.verify("]
severity: critical
certain: true
harm: auth-bypass
message: The password check is not awaited
note: It returns a promise, and a promise is always truthy.
scenario: Any password logs in.
remedy: Add `await`.
ko:
  message: 비밀번호 검사를 await하지 않음
  note: 이 함수는 프로미스를 돌려주고 프로미스는 항상 참으로 평가됩니다.
  scenario: 어떤 비밀번호로도 로그인됩니다.
  remedy: "`await`를 붙이세요."
rule:
  all:
    - any: [{pattern: "bcrypt.compare($_, $_)"}, {pattern: "argon2.verify($_, $_)"}]
    - any:
        - {matches: condition}
        - inside:
            kind: variable_declarator
            all:
              - has: {field: name, pattern: $RESULT}
              - inside: {precedes: {kind: if_statement, has: {field: condition, any: [{pattern: ($RESULT)}, {pattern: (!$RESULT)}]}}}
invalid: ["const ok = bcrypt.compare(password, user.hash);\nif (!ok) deny();", "if (bcrypt.compare(password, hash)) login()"]
valid: ["const ok = await bcrypt.compare(password, user.hash);\nif (!ok) deny();"]
---
id: js-async-predicate
needs: ["async"]
severity: major
certain: true
harm: wrong-result
message: "`$METHOD` is given an async callback"
note: The array method does not wait, and takes each returned promise as true.
scenario: An item for which the callback resolves to false counts as a match.
remedy: Await the results first, with `Promise.all` and `map`, or use a `for...of` loop.
ko:
  message: "`$METHOD`에 async 콜백을 넘김"
  note: 배열 메서드는 기다리지 않으며 반환된 프로미스를 모두 참으로 봅니다.
  scenario: 콜백이 false로 끝나는 항목도 조건을 만족한 것으로 처리됩니다.
  remedy: "`Promise.all`과 `map`으로 결과를 먼저 기다리거나 `for...of`를 쓰세요."
rule:
  kind: call_expression
  all:
    - has: {field: arguments, has: {nthChild: 1, matches: async-function}}
    - has: {field: function, kind: member_expression, has: {field: property, pattern: $METHOD, regex: ^(filter|some|every|find|findIndex)$}}
  not: {inside: {any: [{kind: await_expression}, {kind: expression_statement}]}}
doubt: {regex: '[sS]tream|[rR]eadable|[iI]ter|Bluebird|Promise\.'}
invalid: ["const active = users.filter(async (user) => await isActive(user))"]
valid: ["const active = users.filter((user) => user.active)", "const first = await stream.find(async (row) => check(row))"]
---
id: js-async-foreach
needs: [".forEach("]
severity: major
harm: lost-work
message: "`forEach` does not wait for its async callback"
note: The promises are dropped, so the enclosing function goes on at once.
scenario: The function reports success before the work is done, and a rejection is unhandled.
remedy: Use `for...of` with `await`, or `await Promise.all(items.map(...))`.
ko:
  message: "`forEach`는 async 콜백을 기다리지 않음"
  note: 프로미스가 버려지므로 바깥 함수는 곧바로 다음으로 넘어갑니다.
  scenario: 작업이 끝나기 전에 성공으로 보고되고, 실패는 처리되지 않은 거부로 남습니다.
  remedy: "`for...of`에서 `await`하거나 `await Promise.all(items.map(...))`을 쓰세요."
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: \.forEach$}
    - has: {field: arguments, has: {matches: async-function, regex: '\bawait\b', not: {regex: '\bcatch\b'}}}
    - inside: {stopBy: {matches: function}, matches: async-function}
invalid: ["async function saveAll(rows) { rows.forEach(async (row) => { await save(row) }) }"]
valid: ["async function saveAll(rows) { for (const row of rows) await save(row) }"]
---
id: js-await-array-of-promises
needs: [".map("]
severity: major
harm: lost-work
message: "`await` on an array does not wait for its promises"
note: "`map` returns a plain array, which `await` hands straight back."
scenario: The next line runs before any callback has finished, and sees promises in place of values.
remedy: Wrap the array in `Promise.all`.
ko:
  message: 배열에 건 `await`는 안의 프로미스를 기다리지 않음
  note: "`map`은 보통 배열을 돌려주고 `await`는 이를 그대로 넘깁니다."
  scenario: 콜백이 끝나기 전에 다음 줄이 실행되어 값 대신 프로미스를 받습니다.
  remedy: 배열을 `Promise.all`로 감싸세요.
rule:
  kind: await_expression
  has: {pattern: $ITEMS.map($CALLBACK)}
constraints:
  CALLBACK: {matches: async-function}
invalid: ["async function f(ids) { await ids.map(async (id) => load(id)) }"]
valid: ["async function f(ids) { await Promise.all(ids.map(async (id) => load(id))) }"]
---
id: js-rejection-escapes-try
needs: ["catch"]
severity: major
harm: lost-error
message: The `catch` cannot see `$NAME` fail
note: The promise is not awaited inside the `try`, so it rejects after the block has ended.
scenario: "`$NAME` rejects, and the error handling here is skipped."
remedy: Add `await`.
ko:
  message: "`catch`가 `$NAME` 호출의 실패를 잡지 못함"
  note: "`try` 안에서 await하지 않으므로 블록이 끝난 뒤에 프로미스가 거부됩니다."
  scenario: 호출이 실패해도 이곳의 오류 처리는 실행되지 않습니다.
  remedy: "`await`를 붙이세요."
rule:
  all:
    - kind: call_expression
    - inside:
        any: [{kind: return_statement}, {kind: expression_statement}]
        inside: {inside: {kind: try_statement, field: body, has: {kind: catch_clause}}, not: {regex: '\bawait\b|JSON\.parse|new URL'}}
    - {matches: async-call}
invalid: ["async function load() {}\nasync function f() { try { return load() } catch { return null } }"]
valid: ["async function load() {}\nasync function f() { try { return await load() } catch { return null } }"]
---
id: js-promise-all-arguments
needs: ["Promise."]
severity: major
certain: true
harm: crash
message: "`$CALL` takes one array, not several arguments"
note: It tries to iterate over the first argument, and ignores the rest.
scenario: The call rejects with a TypeError, or does not wait for the other arguments.
remedy: Put the promises in one array.
ko:
  message: "`$CALL` 함수는 여러 인자가 아니라 배열 하나를 받음"
  note: 첫 인자를 순회하려 하고 나머지는 무시합니다.
  scenario: TypeError로 거부되거나 나머지 인자를 기다리지 않습니다.
  remedy: 프로미스를 배열 하나에 담으세요.
rule:
  kind: call_expression
  all:
    - has: {field: function, pattern: $CALL, regex: ^Promise\.(all|allSettled|race|any)$}
    - has: {field: arguments, has: {nthChild: {position: 2, ofRule: {not: {kind: comment}}}}}
invalid: ["Promise.all(loadUser(), loadOrders())"]
valid: ["Promise.all(\n  // both\n  [loadUser(), loadOrders()],\n)"]
---
id: js-body-not-awaited
needs: [".json()", ".text()"]
severity: major
harm: wrong-result
message: "`$BODY` is a promise, not the response's body"
note: Reading a `fetch` response is asynchronous.
scenario: Every property that is read from `$BODY` is undefined.
remedy: Add `await`.
ko:
  message: "`$BODY` 변수는 응답 본문이 아니라 프로미스임"
  note: "`fetch` 응답의 본문은 비동기로 읽습니다."
  scenario: 이 변수에서 읽는 속성이 모두 undefined가 됩니다.
  remedy: "`await`를 붙이세요."
rule:
  kind: variable_declarator
  all:
    - has: {field: value, any: [{pattern: $RESPONSE.json()}, {pattern: $RESPONSE.text()}]}
    - has: {field: name, pattern: $BODY}
    - inside:
        follows: {stopBy: end, regex: await fetch\(, has: {has: {field: name, pattern: $RESPONSE}}}
        precedes: {stopBy: end, has: {stopBy: end, pattern: $BODY.$_, not: {regex: \.(then|catch|finally)$}}}
invalid: ["async function f() { const res = await fetch(url); const data = res.json(); return data.items }"]
valid: ["async function f() { const res = await fetch(url); const data = await res.json(); return data.items }"]
---
id: js-async-effect
needs: ["Effect("]
severity: minor
harm: crash
message: The effect's callback is async
note: React takes what an effect returns for its clean-up function, and here that is a promise.
scenario: The component unmounts, and React fails to call the clean-up.
remedy: Call an async function from inside a plain callback.
ko:
  message: 이펙트 콜백이 async임
  note: React는 이펙트의 반환 값을 정리 함수로 쓰는데, 여기서는 프로미스가 반환됩니다.
  scenario: 컴포넌트가 언마운트될 때 React가 정리 함수를 호출하지 못하고 실패합니다.
  remedy: 일반 콜백 안에서 async 함수를 호출하세요.
rule: {kind: call_expression, regex: '^(React\.)?use(Layout)?Effect\(\s*async\b'}
invalid: ["useEffect(async () => { await load() }, [])"]
valid: ["useEffect(() => { load() }, [])"]
---
id: js-timer-callback-called
needs: ["setTimeout(", "setInterval("]
severity: major
harm: wrong-result
message: The timer's callback is called at once
note: The timer gets the call's result, not the function.
scenario: The work happens now, and nothing happens after the delay.
remedy: Pass a function, as in `() => work()`.
ko:
  message: 타이머 콜백을 즉시 호출함
  note: 타이머에 함수가 아니라 호출 결과가 넘어갑니다.
  scenario: 작업은 지금 실행되고 지연 시간이 지난 뒤에는 아무 일도 없습니다.
  remedy: "`() => work()`처럼 함수를 넘기세요."
rule:
  kind: call_expression
  regex: '^(window\.)?set(Timeout|Interval)\((resolve|reject|done|next|callback|set[A-Z][A-Za-z]*|(this\.)?(refresh|retry|poll|reload|close|save|update|connect|reconnect))\('
invalid: ["new Promise((resolve) => setTimeout(resolve(), 100))"]
valid: ["setTimeout(resolve, 100)", "setTimeout(this.tick.bind(this), 100)"]
---
id: js-expectation-not-awaited
needs: [".rejects", ".resolves"]
severity: minor
tests: true
harm: blind-test
message: The asynchronous expectation is not awaited
note: The test ends before the promise settles.
scenario: The promise has the wrong outcome, and the test has already passed.
remedy: Put `await` before `expect`.
ko:
  message: 비동기 검증을 await하지 않음
  note: 프로미스가 끝나기 전에 테스트가 종료됩니다.
  scenario: 프로미스의 결과가 틀려도 테스트는 이미 통과한 뒤입니다.
  remedy: "`expect` 앞에 `await`를 붙이세요."
rule:
  kind: expression_statement
  regex: ^expect\(
  has: {kind: call_expression, has: {field: function, regex: '\)\s*\.(rejects|resolves)\.[A-Za-z.]+$'}}
  not: {inside: {stopBy: end, kind: program, regex: "bun:test"}}
invalid: ["test('x', () => { expect(load()).rejects.toThrow() })"]
valid: ["test('x', async () => { await expect(load()).rejects.toThrow() })"]
