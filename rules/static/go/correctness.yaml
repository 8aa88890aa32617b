id: go-close-before-error-check
needs: ["defer "]
severity: major
certain: true
harm: crash
message: The response is used before its error is checked
note: "`$RESPONSE` is nil when the request fails, and `defer` reads `$RESPONSE.Body` at once."
scenario: The server is unreachable, and this line panics.
remedy: Move the `defer` below the error check.
ko:
  message: 오류를 확인하기 전에 응답을 사용함
  note: 요청이 실패하면 응답은 nil인데 `defer`는 `$RESPONSE.Body`를 즉시 읽습니다.
  scenario: 서버에 연결할 수 없으면 이 줄에서 패닉이 납니다.
  remedy: "`defer`를 오류 확인 뒤로 옮기세요."
rule:
  kind: defer_statement
  regex: '^defer [A-Za-z]+\.Body\.Close\(\)$'
  all:
    - has: {stopBy: end, kind: identifier, pattern: $RESPONSE}
    - follows: {kind: short_var_declaration, regex: '^[A-Za-z]+, (err|_) :=.*\.(Get|Post|Do|Head|PostForm)\(', has: {field: left, has: {pattern: $RESPONSE}}}
invalid: ["func f() {\n  resp, err := http.Get(url)\n  defer resp.Body.Close()\n  if err != nil { return }\n}"]
valid: ["func f() {\n  resp, err := http.Get(url)\n  if err != nil { return }\n  defer resp.Body.Close()\n}"]
---
id: go-body-not-closed
needs: ["http.Get(", "http.Post(", "lient.Do(", "lient.Get("]
severity: major
harm: leak
message: The body of `$RESPONSE` is never closed
note: The connection stays open until its body is closed.
scenario: Each call leaves a connection behind, until the process runs out of file descriptors.
remedy: Add `defer $RESPONSE.Body.Close()` after the error check.
ko:
  message: "`$RESPONSE` 응답의 본문을 닫지 않음"
  note: 본문을 닫기 전에는 연결이 열린 채로 남습니다.
  scenario: 호출할 때마다 연결이 남아 결국 파일 디스크립터가 바닥납니다.
  remedy: 오류 확인 뒤에 `defer $RESPONSE.Body.Close()`를 추가하세요.
rule:
  kind: short_var_declaration
  regex: '^[A-Za-z]+, err := (http\.(Get|Post)\(|[A-Za-z.]*[cC]lient\.Do\(req\))'
  all:
    - has: {field: left, has: {nthChild: 1, pattern: $RESPONSE, not: {regex: ^_$}}}
    - not:
        inside:
          stopBy: {matches: function}
          matches: function
          any:
            - regex: '[cC]lose|[dD]rain'
            - has: {stopBy: end, kind: identifier, pattern: $RESPONSE, not: {inside: {any: [{kind: selector_expression}, {inside: {kind: short_var_declaration, field: left}}]}}}
            - has: {stopBy: end, any: [{kind: return_statement}, {kind: keyed_element}], regex: '\.Body(,|$)'}
invalid: ["func f() int {\n  resp, err := http.Get(url)\n  if err != nil { return 0 }\n  return resp.StatusCode\n}"]
valid: ["func f() {\n  resp, err := http.Get(url)\n  if err != nil { return }\n  defer resp.Body.Close()\n}", "func f() error {\n  resp, err := http.Get(url)\n  return parse(resp, err)\n}"]
---
id: go-request-without-timeout
needs: ["http.Get(", "http.Post(", "http.PostForm(", "http.Head("]
severity: minor
harm: hang
message: The HTTP call has no timeout
note: The default client waits for ever.
scenario: The server accepts the connection and never answers.
remedy: Use a client with a `Timeout`, or a request with a context.
ko:
  message: HTTP 호출에 타임아웃이 없음
  note: 기본 클라이언트는 응답을 무한정 기다립니다.
  scenario: 서버가 연결만 받고 응답하지 않습니다.
  remedy: "`Timeout`을 지정한 클라이언트나 컨텍스트가 있는 요청을 쓰세요."
rule:
  kind: call_expression
  has: {field: function, regex: ^http\.(Get|Post|PostForm|Head)$}
invalid: ["func f() { http.Get(url) }"]
valid: ["func f() { client.Get(url) }"]
---
id: go-waitgroup-add-in-goroutine
needs: [".Add(1)"]
severity: major
certain: true
harm: race
message: "`Add` is called inside the goroutine"
note: "`Wait` can run before the goroutine has started, while the counter is still zero."
scenario: "`Wait` returns at once, and the caller goes on with the work unfinished."
remedy: Call `Add` before the `go` statement.
ko:
  message: 고루틴 안에서 `Add`를 호출함
  note: 고루틴이 시작되기 전, 카운터가 아직 0일 때 `Wait`가 실행될 수 있습니다.
  scenario: "`Wait`가 바로 반환되어 작업이 끝나지 않은 채 호출자가 진행합니다."
  remedy: "`go` 문 앞에서 `Add`를 호출하세요."
rule:
  kind: expression_statement
  regex: '^[A-Za-z.]+\.Add\(1\)$'
  all:
    - has: {has: {field: function, has: {field: operand, pattern: $GROUP}}}
    - precedes: {kind: defer_statement, regex: \.Done\(\)$, has: {has: {field: function, has: {field: operand, pattern: $GROUP}}}}
    - inside: {stopBy: {kind: block}, kind: block, inside: {kind: func_literal, inside: {inside: {kind: go_statement}}}}
invalid: ["func f() {\n  go func() {\n    wg.Add(1)\n    defer wg.Done()\n  }()\n}"]
valid: ["func f() {\n  wg.Add(1)\n  go func() {\n    defer wg.Done()\n  }()\n}"]
---
id: go-lock-copied
needs: ["sync."]
severity: major
certain: true
harm: race
message: "`$MATCH` is passed by value"
note: The function works on a copy, which the caller never sees.
scenario: "`Wait` never returns, or two goroutines hold the lock at once."
remedy: Pass a pointer.
ko:
  message: "`$MATCH` 매개변수를 값으로 넘김"
  note: 함수는 복사본을 다루므로 호출자 쪽에는 반영되지 않습니다.
  scenario: "`Wait`가 끝나지 않거나 두 고루틴이 동시에 락을 잡습니다."
  remedy: 포인터를 넘기세요.
rule:
  kind: parameter_declaration
  has: {field: type, regex: ^sync\.(WaitGroup|Mutex|RWMutex|Once)$}
  inside: {inside: {field: parameters, matches: function}}
invalid: ["func work(wg sync.WaitGroup) { wg.Done() }"]
valid: ["func work(wg *sync.WaitGroup) { wg.Done() }"]
---
id: go-deferred-lock
needs: ["defer "]
severity: major
certain: true
harm: hang
message: The deferred call does not release the lock that was taken
note: "`Lock` pairs with `Unlock`, and `RLock` with `RUnlock`."
scenario: The function returns, and deadlocks or dies with a fatal error.
remedy: Defer the matching unlock.
ko:
  message: defer한 호출이 잡은 락을 풀지 않음
  note: "`Lock`은 `Unlock`과, `RLock`은 `RUnlock`과 짝을 이룹니다."
  scenario: 함수가 반환될 때 교착 상태에 빠지거나 치명적 오류로 종료됩니다.
  remedy: 짝이 맞는 해제 함수를 defer하세요.
utils:
  on-mutex: {has: {has: {field: function, has: {field: operand, pattern: $MUTEX}}}}
rule:
  kind: defer_statement
  all:
    - {matches: on-mutex}
    - any:
        - {regex: '\.(Lock|RLock|RUnlock)\(\)$', follows: {kind: expression_statement, regex: \.Lock\(\)$, matches: on-mutex}}
        - {regex: '\.(Lock|RLock|Unlock)\(\)$', follows: {kind: expression_statement, regex: \.RLock\(\)$, matches: on-mutex}}
invalid: ["func f() {\n  mu.Lock()\n  defer mu.Lock()\n}", "func f() {\n  s.mu.RLock()\n  defer s.mu.Unlock()\n}"]
valid: ["func f() {\n  mu.Unlock()\n  defer mu.Lock()\n}", "func f() {\n  mu.RLock()\n  defer mu.RUnlock()\n}"]
---
id: go-return-while-locked
needs: ["Lock()"]
severity: major
harm: hang
message: The function returns while it holds `$MUTEX`
note: The unlock comes later, and this path skips it.
scenario: This branch is taken once, and every later caller blocks.
remedy: Defer the unlock, or unlock before returning.
ko:
  message: "`$MUTEX` 락을 잡은 채 반환함"
  note: 락 해제는 뒤에 있는데 이 경로는 그곳을 지나지 않습니다.
  scenario: 이 분기를 한 번 타면 이후의 모든 호출이 멈춥니다.
  remedy: 해제를 defer하거나 반환하기 전에 락을 푸세요.
utils:
  on-mutex: {has: {has: {field: function, has: {field: operand, pattern: $MUTEX}}}}
rule:
  kind: return_statement
  inside:
    stopBy: {kind: block}
    kind: block
    inside:
      kind: if_statement
      not: {regex: '[uU]nlock|[rR]elease'}
      all:
        - follows: {stopBy: {regex: '[uU]nlock|^defer'}, kind: expression_statement, regex: '\.R?Lock\(\)$', matches: on-mutex}
        - precedes: {stopBy: end, kind: expression_statement, regex: 'Unlock\(\)$', matches: on-mutex}
invalid: ["func f() {\n  mu.Lock()\n  if closed {\n    return\n  }\n  mu.Unlock()\n}"]
valid: ["func f() {\n  mu.Lock()\n  if closed {\n    mu.Unlock()\n    return\n  }\n  mu.Unlock()\n}"]
---
id: go-deferred-unlock-in-loop
needs: ["defer "]
severity: major
harm: hang
message: The unlock waits for the function's end, but the loop locks again
note: "`defer` does not run at the end of a round."
scenario: The second round blocks on the lock that the first still holds.
remedy: Unlock in each round, or move the body into a function.
ko:
  message: 락 해제는 함수 끝까지 미뤄지는데 반복문이 다시 락을 잡음
  note: "`defer`는 반복이 한 번 끝날 때 실행되지 않습니다."
  scenario: 첫 번째 반복이 잡은 락 때문에 두 번째 반복이 멈춥니다.
  remedy: 반복마다 락을 풀거나 본문을 함수로 분리하세요.
rule:
  kind: defer_statement
  regex: '^defer [A-Za-z.]+\.Unlock\(\)$'
  all:
    - has: {stopBy: end, kind: identifier, pattern: $OWNER}
    - inside:
        stopBy: {kind: block}
        kind: block
        inside: {kind: for_statement, not: {has: {stopBy: end, kind: expression_list, has: {pattern: $OWNER}}}}
    - not: {precedes: {stopBy: end, matches: leaves}}
invalid: ["func f() {\n  for _, job := range jobs {\n    mu.Lock()\n    defer mu.Unlock()\n    run(job)\n  }\n}"]
valid: ["func f() {\n  for _, shard := range shards {\n    shard.mu.Lock()\n    defer shard.mu.Unlock()\n  }\n}"]
---
id: go-deferred-duration
needs: ["time.Since"]
severity: minor
harm: wrong-result
message: The duration is measured when `defer` is set up
note: A deferred call's arguments are evaluated at once.
scenario: However long the function takes, about zero is recorded.
remedy: Wrap the call in `func() { ... }()`.
ko:
  message: "`defer`를 등록하는 시점에 경과 시간을 계산함"
  note: defer한 호출의 인자는 즉시 평가됩니다.
  scenario: 함수가 얼마나 오래 걸리든 0에 가까운 값이 기록됩니다.
  remedy: 호출을 `func() { ... }()`로 감싸세요.
rule:
  kind: call_expression
  has: {field: function, regex: ^time\.Since$}
  inside: {stopBy: {matches: function}, kind: defer_statement}
invalid: ["func f() { defer record(time.Since(start)) }"]
valid: ["func f() { defer func() { record(time.Since(start)) }() }"]
---
id: go-cancel-dropped
needs: ["context.With"]
severity: minor
harm: leak
message: The context's cancel function is dropped
note: Its resources are held until the deadline passes or the parent ends.
scenario: Under load, timers and child contexts pile up.
remedy: Keep it, and `defer cancel()`.
ko:
  message: 컨텍스트의 cancel 함수를 버림
  note: 기한이 지나거나 부모가 끝날 때까지 자원이 해제되지 않습니다.
  scenario: 부하가 걸리면 타이머와 자식 컨텍스트가 쌓입니다.
  remedy: cancel 함수를 받아 `defer cancel()`을 호출하세요.
rule:
  any: [{kind: short_var_declaration}, {kind: assignment_statement}]
  regex: '^[A-Za-z.]+, _ :?= context\.With(Cancel|Timeout|Deadline)\('
invalid: ["func f() { ctx, _ := context.WithTimeout(parent, time.Second); use(ctx) }"]
valid: ["func f() { ctx, cancel := context.WithTimeout(parent, time.Second); defer cancel() }"]
---
id: go-nil-map-write
needs: ["map["]
severity: major
certain: true
harm: crash
message: The map `$MAP` is written before it is made
note: A map that is only declared is nil.
scenario: The first write panics.
remedy: Create it with `make`.
ko:
  message: "`$MAP` 맵을 만들기 전에 값을 씀"
  note: 선언만 한 맵은 nil입니다.
  scenario: 처음 값을 쓸 때 패닉이 납니다.
  remedy: "`make`로 맵을 만드세요."
rule:
  kind: index_expression
  all:
    - inside: {any: [{kind: inc_statement}, {kind: expression_list, inside: {kind: assignment_statement, field: left}}]}
    - has: {field: operand, kind: identifier, pattern: $MAP}
    - inside:
        stopBy: {matches: function}
        matches: function
        all:
          - has: {stopBy: end, kind: var_spec, regex: '^[A-Za-z]+ +map\[[^=]*$', has: {field: name, pattern: $MAP}}
          - not:
              has:
                stopBy: end
                kind: identifier
                pattern: $MAP
                inside:
                  any:
                    - {kind: unary_expression}
                    - {kind: parameter_declaration}
                    - {kind: var_spec, regex: '='}
                    - {kind: expression_list, not: {inside: {kind: return_statement}}}
invalid: ["func f() map[string]int {\n  var counts map[string]int\n  counts[\"a\"]++\n  return counts\n}"]
valid: ["func f() {\n  var counts map[string]int\n  json.Unmarshal(data, &counts)\n  counts[\"a\"] = 1\n}", "func f() {\n  var m map[string]int\n  m = make(map[string]int)\n  m[\"a\"] = 1\n}"]
---
id: go-append-after-length
needs: ["make([]"]
severity: major
harm: wrong-result
message: "`$SLICE` starts with empty items"
note: "`make` with a length fills the slice, and `append` adds after those."
scenario: Three inputs give six items, the first three of them zero values.
remedy: Use `make([]T, 0, n)`.
ko:
  message: "`$SLICE` 슬라이스 앞쪽에 빈 항목이 생김"
  note: 길이를 준 `make`는 슬라이스를 채워 두고 `append`는 그 뒤에 덧붙입니다.
  scenario: 입력이 세 개면 결과는 여섯 개가 되고 앞의 셋은 제로 값입니다.
  remedy: "`make([]T, 0, n)`을 쓰세요."
rule:
  kind: short_var_declaration
  regex: '^[A-Za-z]+ := make\(\[\][^,]+, len\([^,()]+\)\)$'
  all:
    - has: {field: left, has: {pattern: $SLICE}}
    - precedes:
        kind: for_statement
        has: {stopBy: end, kind: call_expression, regex: ^append\(, has: {field: arguments, has: {nthChild: 1, pattern: $SLICE}}}
        not: {has: {stopBy: end, kind: index_expression, has: {field: operand, pattern: $SLICE}}}
invalid: ["func f() {\n  ids := make([]int, len(users))\n  for _, u := range users {\n    ids = append(ids, u.ID)\n  }\n}"]
valid: ["func f() {\n  ids := make([]int, 0, len(users))\n  for _, u := range users {\n    ids = append(ids, u.ID)\n  }\n}"]
---
id: go-index-past-end
needs: ["<= len("]
severity: major
certain: true
harm: crash
message: The index runs one past the end of `$ITEMS`
note: With `<=`, the last round reads `$ITEMS[len($ITEMS)]`.
scenario: The last round panics with an index out of range.
remedy: Use `<`, or `range`.
ko:
  message: 인덱스가 `$ITEMS` 범위를 하나 넘음
  note: "`<=` 때문에 마지막 반복에서 `$ITEMS[len($ITEMS)]`를 읽습니다."
  scenario: 마지막 반복에서 인덱스 범위 초과로 패닉이 납니다.
  remedy: "`<`나 `range`를 쓰세요."
rule:
  all:
    - pattern: $INDEX <= len($ITEMS)
    - inside:
        kind: for_clause
        precedes:
          has: {stopBy: end, kind: index_expression, all: [{has: {field: operand, pattern: $ITEMS}}, {has: {field: index, pattern: $INDEX}}]}
          not: {regex: '\blen\('}
doubt: {inside: {precedes: {regex: '\b(if|switch)\b'}}}
invalid: ["func f() { for i := 0; i <= len(rows); i++ { total += rows[i] } }"]
valid: ["func f() { for i := 1; i <= len(rows); i++ { total += rows[i-1] } }"]
---
id: go-wrong-error-returned
needs: ["!= nil"]
severity: major
harm: lost-error
message: "`$FAILED` is checked, but `err` is returned"
note: "`err` was already found to be nil above."
scenario: The call fails, and the caller is told that all went well.
remedy: Return `$FAILED`.
ko:
  message: 검사한 것은 `$FAILED`인데 `err`를 반환함
  note: "`err`는 위에서 이미 nil로 확인되었습니다."
  scenario: 호출이 실패해도 호출자는 성공으로 받습니다.
  remedy: 검사한 오류 변수를 반환하세요.
rule:
  kind: return_statement
  regex: '^return (.*, )?err$'
  inside:
    stopBy: {kind: block}
    kind: block
    all:
      - inside:
          kind: if_statement
          has: {field: condition, regex: '^([a-z]+Err|err[A-Z0-9][A-Za-z]*) != nil$', has: {field: left, pattern: $FAILED}}
          follows: {stopBy: {regex: '\berr\b'}, kind: if_statement, regex: '(?s)^if err != nil \{.*\breturn\b'}
      - not: {has: {stopBy: end, kind: identifier, pattern: $FAILED}}
invalid: ["func f() error {\n  if err != nil { return err }\n  if closeErr := file.Close(); closeErr != nil {\n    return err\n  }\n}"]
valid: ["func f() error {\n  if err != nil { return err }\n  if closeErr := file.Close(); closeErr != nil {\n    return closeErr\n  }\n}"]
---
id: go-result-dropped
needs: ["errors.", "fmt.Errorf(", "strings.", ".WithContext("]
severity: major
certain: true
harm: wrong-result
message: The result of `$CALL` is thrown away
note: The call only builds a value, and changes nothing.
scenario: The code goes on without the error or the new value.
remedy: Return or assign the result.
ko:
  message: "`$CALL` 호출의 결과를 버림"
  note: 이 호출은 값을 만들 뿐 아무것도 바꾸지 않습니다.
  scenario: 만든 오류나 새 값 없이 코드가 계속 진행됩니다.
  remedy: 결과를 반환하거나 변수에 대입하세요.
rule:
  kind: call_expression
  inside: {kind: expression_statement}
  has: {field: function, pattern: $CALL, regex: '^(fmt\.Errorf|errors\.(New|Wrapf?)|strings\.(Trim[A-Za-z]*|To(Lower|Upper)|Replace(All)?)|req\.WithContext)$'}
doubt: {regex: '^(req|errors\.Wrap)'}
invalid: ["func f() { if n < 0 { fmt.Errorf(\"negative\") } }", "func f() { strings.TrimSpace(name) }"]
valid: ["func f() error { return fmt.Errorf(\"negative\") }"]
---
id: go-decode-into-value
needs: ["Unmarshal(", ".Decode("]
severity: major
certain: true
harm: wrong-result
message: "`$TARGET` is passed to the decoder by value"
note: The decoder needs a pointer to write through.
scenario: Every call returns an error, and `$TARGET` stays empty.
remedy: Pass `&$TARGET`.
ko:
  message: 디코더에 `$TARGET` 변수를 값으로 넘김
  note: 디코더가 값을 채우려면 포인터가 필요합니다.
  scenario: 호출할 때마다 오류가 나고 변수는 빈 채로 남습니다.
  remedy: "`&$TARGET` 형태로 넘기세요."
rule:
  kind: call_expression
  all:
    - has: {field: function, regex: '^json\.(Unmarshal|NewDecoder\(.*\)\.Decode)$'}
    - has: {field: arguments, has: {nthChild: {position: 1, reverse: true}, kind: identifier, pattern: $TARGET}}
    - inside:
        stopBy: {matches: function}
        follows:
          kind: var_declaration
          has: {regex: '^[A-Za-z]+ +([A-Za-z.]+|\[\].*|map\[.*)$', not: {regex: '=| (any|[A-Z])$'}, has: {field: name, pattern: $TARGET}}
invalid: ["func f() {\n  var user User\n  json.Unmarshal(data, user)\n}"]
valid: ["func f() {\n  var user User\n  json.Unmarshal(data, &user)\n}", "func f() {\n  user := &User{}\n  json.Unmarshal(data, user)\n}"]
---
id: go-break-leaves-only-select
needs: ["break"]
severity: major
harm: hang
message: "`break` leaves the `select`, not the loop"
note: The loop starts its next round at once.
scenario: The context is cancelled, and the goroutine spins on instead of stopping.
remedy: Use `return`, or a labelled `break`.
ko:
  message: "`break`가 반복문이 아닌 `select`만 벗어남"
  note: 반복문은 곧바로 다음 반복을 시작합니다.
  scenario: 컨텍스트가 취소되어도 고루틴이 멈추지 않고 계속 돕니다.
  remedy: "`return`이나 레이블을 붙인 `break`를 쓰세요."
rule:
  kind: communication_case
  regex: '^case <-[A-Za-z.]*(Done\(\)|done|quit|stop)[A-Za-z]*:\s*break\s*$'
  inside: {inside: {stopBy: {kind: block}, kind: block, inside: {kind: for_statement}}, not: {precedes: {stopBy: end, regex: 'Err\(\)|^(break|return)'}}}
invalid: ["func f() {\n  for {\n    select {\n    case <-ctx.Done():\n      break\n    case job := <-jobs:\n      run(job)\n    }\n  }\n}"]
valid: ["func f() {\n  for {\n    select {\n    case <-ctx.Done():\n      return\n    }\n  }\n}"]
---
id: go-duration-without-unit
needs: ["time.", "Timeout"]
severity: major
certain: true
harm: wrong-result
message: The duration `$MATCH` is in nanoseconds
note: A plain number has no other unit.
scenario: The wait ends at once, so a timeout fails every call and a pause does not pause.
remedy: Multiply it by `time.Second` or `time.Millisecond`.
ko:
  message: 시간 값 `$MATCH`의 단위가 나노초임
  note: 단위 없는 숫자는 나노초로 해석됩니다.
  scenario: 대기가 즉시 끝나서 타임아웃은 모든 호출을 실패시키고 지연은 효과가 없습니다.
  remedy: "`time.Second`나 `time.Millisecond`를 곱하세요."
rule:
  kind: int_literal
  regex: '^([2-9]|[1-9][0-9]{1,4})$'
  inside:
    any:
      - {kind: argument_list, follows: {regex: '^(time\.(Sleep|After|NewTimer|NewTicker|Tick)|context\.WithTimeout)$'}}
      - inside: {kind: keyed_element, regex: '^[A-Za-z]*Timeout:', inside: {follows: {regex: ^http\.(Client|Server|Transport)$}}}
doubt: {inside: {follows: {regex: Sleep}}}
invalid: ["var client = http.Client{Timeout: 30}", "func f() { time.Sleep(5) }"]
valid: ["var client = http.Client{Timeout: 30 * time.Second}", "var options = Options{Timeout: 30}"]
---
id: go-time-layout
needs: [".Format(", "time.Parse("]
severity: major
harm: wrong-result
message: $MATCH is not the layout that was meant
note: Go's layouts spell the reference date, `2006-01-02 15:04:05`.
scenario: Dates come out with literal letters, or with day and month swapped.
remedy: Use `2006-01-02`, or `time.DateOnly`.
ko:
  message: 의도와 다른 시간 레이아웃 $MATCH
  note: Go의 레이아웃은 기준 시각 `2006-01-02 15:04:05`로 적습니다.
  scenario: 날짜에 글자가 그대로 찍히거나 월과 일이 뒤바뀝니다.
  remedy: "`2006-01-02`나 `time.DateOnly`를 쓰세요."
rule:
  kind: interpreted_string_literal
  regex: '^"(YYYY-MM|yyyy-MM|2006-02-01)'
  nthChild: 1
  inside: {kind: argument_list, follows: {regex: '\.Format$|^time\.Parse$'}}
invalid: ['func f() { now.Format("YYYY-MM-DD") }']
valid: ['func f() { now.Format("2006-01-02") }']
---
id: go-unbuffered-signal-channel
needs: ["os.Signal"]
severity: minor
harm: lost-work
message: The signal channel has no buffer
note: "`signal.Notify` does not wait for a receiver."
scenario: SIGTERM arrives while nothing is receiving, and is lost.
remedy: Use `make(chan os.Signal, 1)`.
ko:
  message: 시그널 채널에 버퍼가 없음
  note: "`signal.Notify`는 수신자를 기다리지 않습니다."
  scenario: 수신 대기 중이 아닐 때 도착한 SIGTERM이 유실됩니다.
  remedy: "`make(chan os.Signal, 1)`을 쓰세요."
rule:
  kind: short_var_declaration
  regex: ':= make\(chan os\.Signal\)$'
  precedes: {stopBy: end, regex: ^signal\.Notify\(}
invalid: ["func f() {\n  stop := make(chan os.Signal)\n  signal.Notify(stop, os.Interrupt)\n}"]
valid: ["func f() {\n  stop := make(chan os.Signal, 1)\n  signal.Notify(stop, os.Interrupt)\n}"]
---
id: go-commit-error-dropped
needs: [".Commit("]
severity: major
harm: lost-error
message: The commit's error is ignored
note: A commit can fail, and then nothing was saved.
scenario: The database refuses the commit, and the caller reports success.
remedy: Return the error of `Commit`.
ko:
  message: 커밋의 오류를 무시함
  note: 커밋은 실패할 수 있고 그러면 아무것도 저장되지 않습니다.
  scenario: 데이터베이스가 커밋을 거부해도 호출자는 성공으로 보고합니다.
  remedy: "`Commit`의 오류를 반환하세요."
rule:
  kind: expression_statement
  regex: '^tx\.Commit\((ctx)?\)$'
  inside: {stopBy: end, matches: function, regex: 'tx, (err|_) :?= [A-Za-z.]+\.Begin'}
invalid: ["func f() {\n  tx, err := db.Begin()\n  tx.Commit()\n}"]
valid: ["func f() error {\n  tx, err := db.Begin()\n  return tx.Commit()\n}"]
---
id: go-excludes-nothing
needs: ["||"]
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
  constant: {any: [{kind: interpreted_string_literal}, {kind: int_literal}, {kind: selector_expression, regex: ^http\.(Status|Method)}]}
rule: {pattern: $VALUE != $ONE || $VALUE != $OTHER}
constraints:
  VALUE: {not: {regex: '\(|<-'}}
  ONE: {matches: constant}
  OTHER: {matches: constant}
invalid: ["func f() { if resp.StatusCode != http.StatusOK || resp.StatusCode != 201 { fail() } }"]
valid: ["func f() { if code != 200 && code != 201 { fail() } }"]
