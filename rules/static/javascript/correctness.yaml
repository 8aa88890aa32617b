id: js-late-binding-closure
needs: ["for (var", "for(var"]
severity: major
harm: wrong-result
message: The callback sees only the last value of `$INDEX`
note: "`var` makes one variable for the whole loop, and the callback reads it later."
scenario: The callbacks run after the loop, and all see its final value.
remedy: Declare it with `let`.
ko:
  message: 콜백이 `$INDEX` 변수의 마지막 값만 봄
  note: "`var`는 반복문 전체에 변수 하나만 만들고 콜백은 그 변수를 나중에 읽습니다."
  scenario: 반복이 끝난 뒤 실행되는 콜백이 모두 최종 값을 봅니다.
  remedy: "`let`으로 선언하세요."
rule:
  all:
    - matches: function
    - inside: {kind: arguments, follows: {regex: '(setTimeout|addEventListener|\.then|\.on|\.push)$'}}
    - inside:
        stopBy: {matches: function}
        kind: for_statement
        has: {kind: variable_declaration, has: {has: {field: name, pattern: $INDEX}}}
    - has: {field: body, has: {stopBy: end, kind: identifier, pattern: $INDEX}}
    - not: {has: {stopBy: end, any: [{kind: formal_parameters}, {kind: variable_declarator}], has: {nthChild: 1, pattern: $INDEX}}}
invalid: ["for (var i = 0; i < 3; i++) { setTimeout(() => show(i), 10) }"]
valid: ["for (let i = 0; i < 3; i++) { setTimeout(() => show(i), 10) }"]
---
id: js-index-past-end
needs: [".length"]
severity: major
certain: true
harm: wrong-result
message: The index runs one past the end of `$ITEMS`
note: With `<=`, the last round reads `$ITEMS[$ITEMS.length]`.
scenario: The last round gets undefined, which makes a sum NaN and a property read throw.
remedy: Use `<`.
ko:
  message: 인덱스가 `$ITEMS` 범위를 하나 넘음
  note: "`<=` 때문에 마지막 반복에서 `$ITEMS[$ITEMS.length]`를 읽습니다."
  scenario: 마지막 반복에서 undefined가 나와 합계는 NaN이 되고 속성 접근은 예외를 냅니다.
  remedy: "`<`를 쓰세요."
rule:
  all:
    - pattern: $INDEX <= $ITEMS.length
    - inside:
        stopBy: {not: {kind: expression_statement}}
        kind: for_statement
        has:
          field: body
          has: {stopBy: end, pattern: "$ITEMS[$INDEX]", not: {inside: {kind: assignment_expression, field: left}}}
          not: {has: {stopBy: end, pattern: $ITEMS.length}}
doubt:
  inside: {stopBy: {kind: for_statement}, kind: for_statement, has: {field: body, regex: '\bif\b|[?]|&&|[|][|]'}}
invalid: ["for (let i = 0; i <= rows.length; i++) { total += rows[i].price }"]
valid: ["for (let i = 1; i <= rows.length; i++) { total += rows[i - 1] }", "for (let i = 0; i <= s.length; i++) { if (i === s.length || s[i] === ',') cut(i) }"]
---
id: js-nan-comparison
needs: ["NaN"]
severity: major
certain: true
harm: wrong-result
message: A comparison with NaN never finds it
note: NaN is not equal to anything, itself included.
scenario: The value is NaN, and the test treats it like any other number.
remedy: Use `Number.isNaN`.
ko:
  message: NaN과 직접 비교함
  note: NaN은 자기 자신을 포함해 어떤 값과도 같지 않습니다.
  scenario: 값이 NaN이어도 보통 숫자처럼 처리됩니다.
  remedy: "`Number.isNaN`을 쓰세요."
rule:
  kind: binary_expression
  all: [{has: {field: operator, regex: '^[=!]==?$'}}, {has: {regex: ^(Number\.)?NaN$}}]
invalid: ["if (amount === NaN) fail()"]
valid: ["if (Number.isNaN(amount)) fail()", "if (text === 'NaN') fail()"]
---
id: js-compared-with-new-object
needs: ["= []", "= {}"]
severity: major
certain: true
harm: wrong-result
message: The comparison with a new array or object has a fixed result
note: Objects are compared by identity, and a literal is always a new one.
scenario: The value is empty, and the test says that it is not.
remedy: Test `.length`, or `Object.keys(value).length`.
ko:
  message: 새 배열이나 객체와의 비교는 결과가 고정됨
  note: 객체는 참조로 비교되고 리터럴은 언제나 새 객체입니다.
  scenario: 값이 비어 있어도 비어 있지 않다고 판정됩니다.
  remedy: "`.length`나 `Object.keys(value).length`를 검사하세요."
rule:
  kind: binary_expression
  all: [{has: {field: operator, regex: '^[=!]==$'}}, {has: {field: right, any: [{kind: array}, {kind: object}]}}]
invalid: ["if (items === []) return"]
valid: ["if (items.length === 0) return"]
---
id: js-impossible-typeof
needs: ["typeof "]
severity: major
certain: true
harm: wrong-result
message: "`typeof` never gives $TYPE"
note: It gives one of eight lower-case strings, so this comparison has a fixed result.
scenario: A value of the intended kind takes the wrong branch.
remedy: Compare with the right string, or use `Array.isArray` or `=== null`.
ko:
  message: "`typeof`의 결과로 나올 수 없는 값 $TYPE"
  note: 결과는 여덟 가지 소문자 문자열 가운데 하나이므로 이 비교의 결과는 고정됩니다.
  scenario: 의도한 종류의 값이 엉뚱한 분기로 갑니다.
  remedy: 올바른 문자열과 비교하거나 `Array.isArray`, `=== null`을 쓰세요.
rule:
  kind: binary_expression
  all:
    - has: {field: left, kind: unary_expression, regex: ^typeof}
    - has: {field: operator, regex: '^[=!]==?$'}
    - has:
        field: right
        pattern: $TYPE
        any: [{kind: undefined}, {kind: "null"}, {kind: string}]
        not: {regex: '^.(undefined|object|boolean|number|string|function|symbol|bigint|unknown).$'}
invalid: ["if (typeof items === 'array') go()", "if (typeof window !== undefined) go()"]
valid: ["if (typeof window !== 'undefined') go()", "if (typeof value === expected) go()"]
---
id: js-negated-left-operand
needs: ["instanceof", " in "]
severity: major
certain: true
harm: wrong-result
message: "`!` applies to the left operand only"
note: It binds tighter than `in` and `instanceof`, so a boolean is what gets tested.
scenario: The value fails the intended test, and the condition is still false.
remedy: Put the test in parentheses, as in `!(a instanceof B)`.
ko:
  message: "`!`가 왼쪽 피연산자에만 적용됨"
  note: "`!`는 `in`과 `instanceof`보다 먼저 계산되므로 불리언 값을 검사하게 됩니다."
  scenario: 의도한 검사에 걸려야 할 값에도 조건은 거짓입니다.
  remedy: "`!(a instanceof B)`처럼 괄호로 묶으세요."
rule:
  kind: binary_expression
  all: [{has: {field: operator, regex: ^(in|instanceof)$}}, {has: {field: left, kind: unary_expression, regex: '^!'}}]
invalid: ["if (!key in cache) load()"]
valid: ["if (!(key in cache)) load()"]
---
id: js-or-with-literal
needs: ["|| '", '|| "']
severity: major
certain: true
harm: wrong-result
message: The condition is always true
note: The text after `||` stands alone and is not compared with anything.
scenario: A value that equals neither option takes the branch.
remedy: Compare each option, or use `includes`.
ko:
  message: 조건이 항상 참임
  note: "`||` 뒤의 문자열은 아무것과도 비교되지 않고 그 자체로 참입니다."
  scenario: 어느 쪽과도 같지 않은 값도 분기에 들어갑니다.
  remedy: 각각 비교하거나 `includes`를 쓰세요.
rule:
  kind: binary_expression
  all:
    - has: {field: operator, regex: '^[|][|]$'}
    - has: {field: right, kind: string, regex: '...'}
    - has: {field: left, kind: binary_expression, has: {field: operator, regex: '=='}}
    - {matches: condition}
invalid: ["if (role === 'admin' || 'owner') allow()"]
valid: ["if (role === 'admin' || role === 'owner') allow()", "const name = given || 'guest'"]
---
id: js-excludes-nothing
needs: ["!=="]
severity: major
certain: true
harm: wrong-result
message: The condition is always true
note: "`$VALUE` cannot equal both constants, so it always differs from one."
scenario: "`$VALUE` is $ONE, and the condition still holds."
remedy: Use `&&`.
ko:
  message: 조건이 항상 참임
  note: "`$VALUE` 값이 두 상수와 동시에 같을 수는 없으므로 한쪽과는 반드시 다릅니다."
  scenario: 값이 $ONE 인 경우에도 조건이 성립합니다.
  remedy: "`&&`를 쓰세요."
utils:
  constant: {any: [{kind: string}, {kind: number}, {kind: "null"}, {kind: undefined}]}
rule: {pattern: $VALUE !== $ONE || $VALUE !== $OTHER}
constraints:
  VALUE: {not: {regex: '\(|\+\+|--'}}
  ONE: {matches: constant}
  OTHER: {matches: constant}
invalid: ["if (user !== null || user !== undefined) greet(user)"]
valid: ["if (user !== null && user !== undefined) greet(user)", "if (a !== 1 || b !== 2) go()"]
---
id: js-assignment-as-condition
needs: ["if ("]
severity: major
certain: true
harm: wrong-result
message: The condition assigns a constant
note: "`=` overwrites the variable, and the test no longer depends on what it held."
scenario: Whatever the value was, it is replaced and the same branch runs.
remedy: Use `===`.
ko:
  message: 조건문에서 상수를 대입함
  note: "`=`가 변수를 덮어쓰므로 검사가 원래 값과 무관해집니다."
  scenario: 원래 값이 무엇이든 바뀌어 버리고 항상 같은 분기가 실행됩니다.
  remedy: "`===`를 쓰세요."
rule:
  kind: assignment_expression
  inside: {kind: parenthesized_expression, inside: {kind: if_statement}}
  has: {field: right, any: [{kind: string}, {kind: number}, {kind: "true"}, {kind: "false"}, {kind: "null"}]}
invalid: ["if (user.role = 'admin') allow()"]
valid: ["if ((found = pattern.exec(text))) use(found)"]
---
id: js-index-as-boolean
needs: ["indexOf(", "findIndex("]
severity: major
harm: wrong-result
message: A position is used as a yes or no
note: "Not found is -1, which is truthy, and the first position is 0, which is not."
scenario: The item is absent, and the branch for present runs.
remedy: Use `includes` or `some`, or compare with -1.
ko:
  message: 위치 값을 참과 거짓으로 씀
  note: 찾지 못하면 참으로 평가되는 -1이, 맨 앞이면 거짓으로 평가되는 0이 나옵니다.
  scenario: 항목이 없을 때 있는 경우의 분기가 실행됩니다.
  remedy: "`includes`나 `some`을 쓰거나 -1과 비교하세요."
rule:
  kind: call_expression
  has: {field: function, regex: \.(indexOf|findIndex)$}
  inside: {kind: parenthesized_expression, inside: {kind: if_statement}}
invalid: ["if (roles.indexOf('admin')) allow()"]
valid: ["if (roles.indexOf('admin') !== -1) allow()", "if (~roles.indexOf('admin')) allow()"]
---
id: js-filter-as-boolean
needs: [".filter("]
severity: major
harm: wrong-result
message: The condition tests an array, which is always truthy
note: "`filter` returns an empty array when nothing matches."
scenario: Nothing matches, and the branch for a match runs.
remedy: Use `some`.
ko:
  message: 조건문이 항상 참인 배열을 검사함
  note: "`filter`는 일치하는 항목이 없어도 빈 배열을 돌려줍니다."
  scenario: 일치하는 항목이 없는데도 있는 경우의 분기가 실행됩니다.
  remedy: "`some`을 쓰세요."
rule:
  kind: call_expression
  matches: condition
  all: [{has: {field: function, regex: '[^?]\.filter$', not: {regex: '[?]\.'}}}, {has: {field: arguments, has: {kind: arrow_function}}}]
invalid: ["if (roles.filter((role) => role.admin)) allow()"]
valid: ["if (roles.filter((role) => role.admin).length) allow()", "if (options.filter(file)) copy(file)"]
---
id: js-result-dropped
needs: [".trim(", ".concat(", "LowerCase(", "UpperCase(", ".replace", ".toSorted(", ".toFixed("]
severity: major
harm: wrong-result
message: The result of `$METHOD` is thrown away
note: The method returns a new value, and leaves the original as it was.
scenario: The following code uses the unchanged value.
remedy: Assign the result.
ko:
  message: "`$METHOD` 호출의 결과를 버림"
  note: 이 메서드는 새 값을 돌려줄 뿐 원래 값을 바꾸지 않습니다.
  scenario: 뒤의 코드가 바뀌지 않은 값을 씁니다.
  remedy: 결과를 변수에 대입하세요.
rule:
  kind: call_expression
  inside: {kind: expression_statement}
  has: {field: function, kind: member_expression, has: {field: property, pattern: $METHOD}}
  any:
    - regex: '\.(trim|toLowerCase|toUpperCase)\(\)$'
    - has: {field: function, regex: \.(concat|toSorted|toFixed)$}
    - all:
        - has: {field: function, regex: \.replace(All)?$}
        - has: {field: arguments, all: [{has: {nthChild: 1, kind: regex}}, {has: {nthChild: 2, kind: string}}]}
  not: {inside: {stopBy: end, kind: program, regex: 'MagicString|magic-string'}}
invalid: ["email.trim();", "name.replace(/ /g, '-');", "all.concat(page);"]
valid: ["email = email.trim();", "location.replace('/login');"]
---
id: js-map-parseint
needs: ["(parseInt)"]
severity: major
certain: true
harm: wrong-result
message: "`map` passes each index to `parseInt` as the radix"
note: "`parseInt` takes a second argument."
scenario: "`['1', '2', '3']` becomes `[1, NaN, NaN]`."
remedy: Use `map(Number)`.
ko:
  message: "`map`이 인덱스를 `parseInt`의 진법으로 넘김"
  note: "`parseInt`는 두 번째 인자를 진법으로 받습니다."
  scenario: "`['1', '2', '3']`이 `[1, NaN, NaN]`이 됩니다."
  remedy: "`map(Number)`를 쓰세요."
rule: {pattern: $_.map(parseInt)}
invalid: ["const ids = text.split(',').map(parseInt)"]
valid: ["const ids = text.split(',').map(Number)"]
---
id: js-boolean-comparator
needs: [".sort(", ".toSorted("]
severity: major
harm: wrong-result
message: The comparator returns a boolean
note: Sorting needs a negative number for "before", and a boolean is never negative.
scenario: In Node and Chrome, `[3, 1, 2]` stays as it is.
remedy: Return `a - b`, or use `localeCompare`.
ko:
  message: 정렬 비교 함수가 불리언을 반환함
  note: 앞에 온다는 뜻으로 음수가 필요한데 불리언은 음수가 될 수 없습니다.
  scenario: Node와 Chrome에서 `[3, 1, 2]`가 정렬되지 않고 그대로 남습니다.
  remedy: "`a - b`를 반환하거나 `localeCompare`를 쓰세요."
rule:
  kind: arrow_function
  inside: {kind: arguments, follows: {regex: \.(sort|toSorted)$}}
  has: {field: body, kind: binary_expression, has: {field: operator, regex: '^[<>]=?$'}}
invalid: ["rows.sort((a, b) => a.price > b.price)"]
valid: ["rows.sort((a, b) => (a.price > b.price ? 1 : -1))"]
---
id: js-shared-rows
needs: [".fill("]
severity: major
harm: wrong-result
message: Every slot holds the same object
note: "`fill` repeats the reference, and makes no copies."
scenario: Writing into one row changes all of them.
remedy: Use `Array.from({ length }, () => [])`.
ko:
  message: 모든 칸이 같은 객체를 가리킴
  note: "`fill`은 복사하지 않고 같은 참조를 반복해 넣습니다."
  scenario: 한 행에 값을 쓰면 모든 행이 바뀝니다.
  remedy: "`Array.from({ length }, () => [])`을 쓰세요."
rule:
  kind: variable_declarator
  all:
    - has: {field: value, regex: '^(new )?Array\([^()]*\)\.fill\((\[\]|\{\}|(new )?Array\(.*)\)$', not: {regex: \.map\(}}
    - has: {field: name, pattern: $GRID}
    - inside: {precedes: {stopBy: end, has: {stopBy: end, any: [{pattern: "$GRID[$_].push($$$)"}, {pattern: "$GRID[$_][$_] = $_"}]}}}
invalid: ["const buckets = Array(8).fill([]);\nbuckets[0].push(1);"]
valid: ["const counts = Array(8).fill(0);\ncounts[0] = 1;"]
---
id: js-error-not-thrown
needs: ["Error("]
severity: major
certain: true
harm: lost-error
message: The error is built but never thrown
note: "`$MATCH` stands alone, without `throw`."
scenario: When the check fails, execution goes on as if it had passed.
remedy: Put `throw` before it.
ko:
  message: 오류를 만들기만 하고 throw하지 않음
  note: "`$MATCH` 앞에 `throw`가 없습니다."
  scenario: 검사에 실패해도 통과한 것처럼 실행이 이어집니다.
  remedy: 앞에 `throw`를 붙이세요.
rule:
  kind: new_expression
  inside: {kind: expression_statement}
  has: {field: constructor, regex: Error$}
invalid: ["if (!user) { new Error('no user'); }"]
valid: ["if (!user) { throw new Error('no user'); }"]
---
id: js-return-in-finally
needs: ["finally"]
severity: major
harm: lost-error
message: "`return` in `finally` discards the error"
note: It replaces whatever the `try` and `catch` returned or threw.
scenario: The `try` block throws, and the caller sees a normal result.
remedy: Move the `return` after the `try` statement.
ko:
  message: "`finally`의 `return`이 오류를 버림"
  note: "`try`와 `catch`가 반환하거나 던진 것을 모두 덮어씁니다."
  scenario: "`try` 블록에서 예외가 나도 호출자는 정상 결과를 받습니다."
  remedy: "`return`을 `try` 문 뒤로 옮기세요."
rule:
  kind: return_statement
  inside: {stopBy: {matches: function}, kind: finally_clause}
invalid: ["function f() { try { save() } finally { return true } }"]
valid: ["function f() { try { save() } finally { items.forEach((item) => { return item.close() }) } }"]
---
id: js-listener-never-removed
needs: ["removeEventListener", ".removeListener(", ".off("]
severity: minor
harm: leak
message: This removes no listener
note: A new function, or a new `bind`, is not the one that was added.
scenario: Each mount adds a listener and none goes, so the handler fires many times.
remedy: Keep the function in a variable, and pass it to both calls.
ko:
  message: 리스너가 제거되지 않음
  note: 새로 만든 함수나 새로 `bind`한 함수는 등록했던 함수와 다릅니다.
  scenario: 마운트할 때마다 리스너가 쌓여 핸들러가 여러 번 실행됩니다.
  remedy: 함수를 변수에 담아 등록과 제거에 똑같이 넘기세요.
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: \.(removeEventListener|removeListener|off)$}
    - has: {field: arguments, has: {nthChild: 2, any: [{matches: function}, {kind: call_expression, regex: '\.bind\(this\)$'}]}}
invalid: ["window.removeEventListener('resize', this.layout.bind(this))"]
valid: ["window.removeEventListener('resize', this.layout)"]
---
id: js-repeated-case
needs: ["case "]
severity: minor
harm: wrong-result
message: The case $LABEL appears twice
note: The first one always wins.
scenario: The value is $LABEL, and this branch does not run.
remedy: Correct the label, or remove the branch.
ko:
  message: case $LABEL 중복
  note: 항상 앞의 case가 선택됩니다.
  scenario: 값이 일치해도 이 분기는 실행되지 않습니다.
  remedy: 레이블을 고치거나 분기를 지우세요.
rule:
  kind: switch_case
  all:
    - has: {field: value, pattern: $LABEL, not: {regex: REDACTED}}
    - follows: {stopBy: end, kind: switch_case, has: {field: value, pattern: $LABEL}}
invalid: ["switch (kind) { case 'a': one(); break; case 'a': two(); }"]
valid: ["switch (kind) { case 'a': one(); break; case 'b': two(); }"]
---
id: js-constant-reassigned
needs: ["const "]
language: [javascript]
severity: major
certain: true
harm: crash
message: The constant `$NAME` is assigned again
note: It is declared with `const`.
scenario: Reaching this line throws a TypeError.
remedy: Declare it with `let`.
ko:
  message: 상수 `$NAME`에 다시 대입함
  note: "`const`로 선언된 변수입니다."
  scenario: 이 줄에 도달하면 TypeError가 발생합니다.
  remedy: "`let`으로 선언하세요."
utils:
  names: {any: [{pattern: $NAME}, {has: {stopBy: end, pattern: $NAME}}]}
  rebinds:
    any:
      - has: {regex: '^(let|var)\b', has: {kind: variable_declarator, has: {field: name, matches: names}}}
      - {kind: for_in_statement, has: {field: left, matches: names}}
      - {any: [{kind: catch_clause}, {kind: switch_body}]}
rule:
  all:
    - any: [{kind: assignment_expression}, {kind: augmented_assignment_expression}, {kind: update_expression}]
    - has: {nthChild: 1, kind: identifier, pattern: $NAME}
    - inside: {stopBy: {matches: function}, has: {kind: lexical_declaration, regex: ^const, has: {has: {field: name, pattern: $NAME}}}}
    - not: {inside: {stopBy: {matches: function}, matches: rebinds}}
invalid: ["const total = 0;\nfor (const row of rows) { total += row.price }"]
valid: ["const total = 0;\n{ let total = 1; total += 1 }", "const total = 0;\nfunction f(total) { total = 1 }"]
---
id: js-setter-called-in-render
needs: ["={set"]
language: [javascript, tsx]
severity: major
harm: crash
message: The state setter is called while rendering
note: The attribute gets the call's result, not a function.
scenario: Each render sets state and renders again, until React stops with "Too many re-renders".
remedy: Pass a function, as in `() => setOpen(true)`.
ko:
  message: 렌더링 도중에 상태 setter를 호출함
  note: 속성에 함수가 아니라 호출 결과가 넘어갑니다.
  scenario: 렌더링마다 상태가 바뀌어 다시 렌더링되다가 "Too many re-renders" 오류로 멈춥니다.
  remedy: "`() => setOpen(true)`처럼 함수를 넘기세요."
rule:
  kind: jsx_attribute
  regex: '^on[A-Z][A-Za-z]*=\{set[A-Z]'
  all:
    - has: {has: {kind: call_expression, has: {field: function, pattern: $SETTER}}}
    - inside: {stopBy: end, has: {regex: useState, has: {has: {kind: array_pattern, has: {pattern: $SETTER}}}}}
invalid: ["function A() { const [open, setOpen] = useState(false); return <b onClick={setOpen(true)} /> }"]
valid: ["function A() { const [open, setOpen] = useState(false); return <b onClick={() => setOpen(true)} /> }"]
---
id: js-focused-test
needs: [".only("]
severity: major
tests: true
harm: blind-test
message: "`.only` switches the other tests off"
note: The runner skips every test that is not marked.
scenario: Another test would fail, and the run is green.
remedy: Remove `.only`.
ko:
  message: "`.only` 때문에 다른 테스트가 실행되지 않음"
  note: 테스트 러너는 표시가 없는 테스트를 모두 건너뜁니다.
  scenario: 다른 테스트가 실패할 상황에서도 전체 결과는 성공입니다.
  remedy: "`.only`를 지우세요."
rule:
  kind: member_expression
  regex: ^(it|test|describe|test\.describe)\.only$
  inside: {kind: call_expression, has: {field: arguments, has: {nthChild: 1, kind: string}}}
invalid: ["it.only('saves', () => {})"]
valid: ["it('saves', () => {})"]
---
id: js-matcher-not-called
needs: [".toBe", ".toHave", ".toThrow"]
severity: major
tests: true
harm: blind-test
message: The matcher is never called
note: Without parentheses the line only names a function.
scenario: The value is wrong, and the test passes.
remedy: Add `()`.
ko:
  message: 매처를 호출하지 않음
  note: 괄호가 없으면 함수를 가리키기만 할 뿐입니다.
  scenario: 값이 틀려도 테스트가 통과합니다.
  remedy: "`()`를 붙이세요."
rule:
  kind: member_expression
  inside: {kind: expression_statement}
  regex: '(?s)^expect\(.*\.to[A-Z][A-Za-z]*$'
invalid: ["expect(save).toHaveBeenCalled;"]
valid: ["expect(save).toHaveBeenCalled();", "expect(saved).to.be.true;"]
