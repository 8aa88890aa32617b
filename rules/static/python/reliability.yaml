id: py-celery-retry-swallowed
needs: [".retry("]
severity: major
certain: true
harm: lost-work
message: The handler catches Celery's `Retry`
note: "`self.retry()` signals by raising `Retry`, and the enclosing `except Exception` takes it for a failure."
scenario: The task asks for a retry; the handler runs its failure path, and the worker never sees the `Retry`.
remedy: "Add `except Retry: raise` before the broad handler, or call `retry` outside the `try`."
ko:
  message: 예외 처리기가 Celery의 `Retry`를 삼킴
  note: "`self.retry()`는 `Retry` 예외로 재시도를 알리는데, 바깥의 `except Exception`이 이를 실패로 처리합니다."
  scenario: 태스크가 재시도를 요청하면 실패 처리 코드가 실행되고 워커는 `Retry`를 받지 못합니다.
  remedy: "넓은 처리기 앞에 `except Retry: raise`를 두거나 `try` 밖에서 `retry`를 호출하세요."
rule:
  kind: call
  regex: ^self\.retry\(
  not: {regex: throw=False}
  all:
    - inside: {stopBy: end, kind: decorated_definition, has: {kind: decorator, regex: task}}
    - inside:
        stopBy: {matches: function}
        kind: block
        inside:
          kind: try_statement
          has: {matches: broad-handler, not: {has: {stopBy: end, kind: raise_statement, regex: '^raise( [a-z_]+)?$'}}}
          not: {has: {kind: except_clause, regex: '^except[^:]*(Retry|TaskPredicate|CeleryError)\b'}}
invalid:
  - |
    @shared_task(bind=True)
    def sync(self):
        try:
            if busy():
                raise self.retry(countdown=5)
        except Exception:
            log.exception("failed")
valid:
  - |
    @shared_task(bind=True)
    def sync(self):
        try:
            push()
        except Exception as error:
            raise self.retry(exc=error)
  - |
    @shared_task(bind=True)
    def sync(self):
        try:
            raise self.retry()
        except Retry:
            raise
        except Exception:
            log.exception("failed")
---
id: py-retry-never-triggers
needs: ["autoretry_for", "@retry", "backoff.on_exception", "tenacity.retry"]
severity: major
certain: true
harm: lost-work
message: The retry never happens, because the function catches every error
note: The decorator retries only on an exception that leaves the function, and this handler lets none out.
scenario: A passing network error is caught here, the call counts as a success, and the work is not tried again.
remedy: Re-raise after logging, or catch only the errors that must not be retried.
ko:
  message: 모든 예외를 잡아서 재시도가 일어나지 않음
  note: 데코레이터는 함수 밖으로 나온 예외에만 재시도하는데, 이 처리기는 예외를 내보내지 않습니다.
  scenario: 일시적인 네트워크 오류가 여기서 잡혀 성공으로 처리되고 작업은 다시 시도되지 않습니다.
  remedy: 로그를 남긴 뒤 다시 raise하거나, 재시도하면 안 되는 예외만 잡으세요.
rule:
  matches: broad-handler
  inside:
    kind: try_statement
    not:
      has: {kind: except_clause, any: [{matches: raises}, {regex: 'retry|raise'}]}
    inside:
      nthChild: {position: 1, reverse: true}
      inside:
        kind: function_definition
        follows: {stopBy: end, kind: decorator, regex: 'autoretry_for|^@(tenacity\.)?retry\b|^@backoff\.on_exception', not: {regex: result}}
    nthChild: {position: 1, reverse: true}
doubt:
  inside: {follows: {stopBy: end, has: {stopBy: end, kind: call}, not: {regex: '^(log|print)|^[a-z_]+ = [A-Za-z.]+\.(objects|query)\.'}}}
invalid:
  - |
    @shared_task(autoretry_for=(ConnectionError,))
    def sync(order):
        try:
            push(order)
        except Exception:
            log.exception("failed")
valid:
  - |
    @shared_task(autoretry_for=(ConnectionError,))
    def sync(order):
        try:
            push(order)
        except Exception:
            log.exception("failed")
            raise
---
id: py-task-before-commit
needs: [".delay(", ".apply_async("]
severity: major
harm: race
message: The task is queued before the transaction commits
note: A worker can start at once, and does not see uncommitted rows.
scenario: The worker looks the row up before the commit and fails, or acts on a change that is then rolled back.
remedy: Queue it from `transaction.on_commit`.
ko:
  message: 트랜잭션이 커밋되기 전에 태스크를 보냄
  note: 워커는 곧바로 시작할 수 있지만 커밋되지 않은 행은 보지 못합니다.
  scenario: 워커가 커밋 전에 행을 조회해 실패하거나, 나중에 롤백될 변경을 처리합니다.
  remedy: "`transaction.on_commit`에서 태스크를 보내세요."
rule:
  kind: call
  has: {field: function, regex: \.(delay|apply_async)$}
  not: {regex: countdown|eta=}
  inside:
    stopBy: {matches: function}
    any:
      - {kind: with_statement, has: {kind: with_clause, regex: 'atomic\('}}
      - {kind: function_definition, follows: {stopBy: end, kind: decorator, regex: '^@(transaction\.)?atomic'}}
invalid: ["with transaction.atomic():\n    order.save()\n    notify.delay(order.pk)"]
valid: ["with transaction.atomic():\n    transaction.on_commit(lambda: notify.delay(order.pk))"]
---
id: py-task-waits-for-task
needs: [").get("]
severity: major
harm: hang
message: A task waits for another task's result
note: Celery refuses this, because the waiting task holds a worker that the other one needs.
scenario: "`get()` raises RuntimeError inside the worker, or all workers end up waiting."
remedy: Link the tasks with `chain` or a callback.
ko:
  message: 태스크 안에서 다른 태스크의 결과를 기다림
  note: 기다리는 태스크가 워커를 차지해 교착이 생기므로 Celery는 이를 금지합니다.
  scenario: 워커에서 `get()`이 RuntimeError를 내거나 모든 워커가 대기 상태에 빠집니다.
  remedy: "`chain`이나 콜백으로 태스크를 연결하세요."
rule:
  any: [{pattern: $TASK.delay($$$).get($$$)}, {pattern: $TASK.apply_async($$$).get($$$)}]
  not: {regex: disable_sync}
  inside: {stopBy: end, kind: decorated_definition, has: {kind: decorator, regex: 'task\b'}}
invalid: ["@app.task\ndef report():\n    return fetch.delay(1).get()"]
valid: ["def report():\n    return fetch.delay(1).get()"]
---
id: py-database-error-inside-atomic
needs: ["IntegrityError"]
severity: major
harm: crash
message: A database error is caught inside the transaction that it broke
note: After the error, the enclosing `atomic` block can only roll back.
scenario: The insert conflicts; the next query raises TransactionManagementError, or earlier writes vanish.
remedy: Wrap the failing statement in its own `transaction.atomic()`, inside the `try`.
ko:
  message: 이미 깨진 트랜잭션 안에서 데이터베이스 오류를 잡음
  note: 오류가 난 뒤에는 바깥 `atomic` 블록을 롤백할 수밖에 없습니다.
  scenario: 삽입이 충돌하면 다음 쿼리가 TransactionManagementError를 내거나 앞서 쓴 내용이 사라집니다.
  remedy: "`try` 안에서 실패할 수 있는 문장을 별도의 `transaction.atomic()`으로 감싸세요."
rule:
  kind: except_clause
  regex: '^except[^:]*IntegrityError'
  not: {matches: raises}
  inside:
    kind: try_statement
    has: {field: body, regex: '\.(create|save|bulk_create)\(', not: {regex: atomic}}
    inside:
      stopBy: {matches: function}
      any:
        - {kind: with_statement, has: {kind: with_clause, regex: 'atomic\('}}
        - {kind: function_definition, follows: {stopBy: end, kind: decorator, regex: '^@(transaction\.)?atomic'}}
invalid: ["with atomic():\n    try:\n        tag.save()\n    except IntegrityError:\n        tag = find()"]
valid: ["try:\n    with atomic():\n        tag.save()\nexcept IntegrityError:\n    tag = find()"]
---
id: py-request-without-timeout
needs: ["requests.", "urlopen("]
severity: minor
harm: hang
message: The HTTP call has no timeout
note: By default it waits for ever.
scenario: The server accepts the connection and never answers.
remedy: Pass `timeout=`.
ko:
  message: HTTP 호출에 타임아웃이 없음
  note: 기본 설정에서는 응답을 무한정 기다립니다.
  scenario: 서버가 연결만 받고 응답하지 않습니다.
  remedy: "`timeout=`을 넘기세요."
rule:
  kind: call
  all:
    - has: {field: function, regex: '^(requests\.(get|post|put|patch|delete|head|request)|(urllib\.request\.)?urlopen)$'}
    - has: {field: arguments, not: {regex: 'timeout|TIMEOUT|\*\*'}}
  not: {inside: {stopBy: end, any: [{kind: module, regex: setdefaulttimeout}, {kind: function_definition, regex: '\brequests(:| =)'}]}}
invalid: ["requests.post(url, json=body)", "urllib.request.urlopen(url)"]
valid: ["requests.post(url, timeout=5)", "requests.get(url, **options)", "self.requests.get(key)"]
---
id: py-wait-with-full-pipe
needs: ["PIPE"]
severity: major
harm: hang
message: The child's output is piped but not read
note: A pipe holds about 64 KB, and the child blocks once it is full.
scenario: The command prints more than that, and both processes wait for each other.
remedy: Use `subprocess.run` or `communicate()`, or send the output to `DEVNULL`.
ko:
  message: 자식 프로세스의 출력을 파이프로 받고 읽지 않음
  note: 파이프에는 64KB 정도만 담기며, 가득 차면 자식 프로세스가 멈춥니다.
  scenario: 명령의 출력이 그보다 많으면 두 프로세스가 서로를 기다립니다.
  remedy: "`subprocess.run`이나 `communicate()`를 쓰거나 출력을 `DEVNULL`로 보내세요."
rule:
  any:
    - {kind: call, regex: '(?s)^subprocess\.(check_)?call\(.*std(out|err)=(subprocess\.)?PIPE'}
    - all:
        - {kind: expression_statement, has: {pattern: $CHILD.wait()}}
        - follows: {regex: 'std(out|err)=(subprocess\.)?PIPE', has: {pattern: $CHILD = subprocess.Popen($$$)}}
invalid: ["child = subprocess.Popen(argv, stdout=subprocess.PIPE)\nchild.wait()", "subprocess.call(argv, stdout=PIPE)"]
valid: ["child = subprocess.Popen(argv, stdout=subprocess.PIPE)\nout = child.stdout.read()\nchild.wait()"]
---
id: py-missing-await
needs: ["async def", "await "]
severity: major
certain: true
harm: lost-work
message: "`$MATCH` is never awaited"
note: Calling an `async def` only creates a coroutine, and this one is thrown away.
scenario: The line runs, the function's body does not, and Python only prints a warning.
remedy: Add `await`, or start it as a task.
ko:
  message: "`$MATCH` 호출에 await가 없음"
  note: "`async def` 함수는 호출해도 코루틴만 만들어지는데, 이 코루틴은 그대로 버려집니다."
  scenario: 이 줄을 지나도 함수 본문은 실행되지 않고 경고만 출력됩니다.
  remedy: "`await`를 붙이거나 태스크로 시작하세요."
utils:
  coroutine:
    kind: function_definition
    regex: ^async
    has: {field: name, pattern: $NAME}
  other-definition:
    any:
      - {kind: function_definition, not: {regex: ^async}, has: {field: name, pattern: $NAME}}
      - {kind: parameters, has: {stopBy: end, kind: identifier, pattern: $NAME}}
      - {kind: assignment, has: {field: left, pattern: $NAME}}
rule:
  kind: call
  inside: {kind: expression_statement}
  any:
    - regex: ^asyncio\.(sleep|wait|wait_for|to_thread)\(
      has: {field: function, regex: '^[a-z_.]+$'}
    - all:
        - pattern: self.$NAME($$$)
        - inside: {stopBy: {kind: class_definition}, kind: block, inside: {kind: class_definition}, has: {matches: coroutine}}
    - all:
        - has: {field: function, kind: identifier, pattern: $NAME}
        - inside: {stopBy: end, kind: module, all: [{has: {matches: coroutine}}, {not: {has: {stopBy: end, matches: other-definition}}}]}
invalid:
  - "async def poll():\n    asyncio.sleep(1)"
  - "class Store:\n    async def flush(self): ...\n    async def close(self):\n        self.flush()"
  - "async def notify(user): ...\nasync def register(user):\n    notify(user)"
valid:
  - "async def notify(user): ...\nasync def register(user):\n    await notify(user)"
  - "@run_in_background\nasync def notify(user): ...\ndef register(user):\n    notify(user)"
  - "async def notify(user): ...\ndef register(notify):\n    notify()"
---
id: py-coroutine-as-condition
needs: ["async def", "await "]
severity: major
certain: true
harm: wrong-result
message: The condition tests a coroutine, not its result
note: "`$NAME` is an `async def`, and a coroutine object is always true."
scenario: The check would have returned false, and the code goes on as if it had passed.
remedy: Add `await`.
ko:
  message: 조건문이 결과가 아닌 코루틴을 검사함
  note: "`$NAME` 함수는 `async def`이고 코루틴 객체는 항상 참입니다."
  scenario: 검사 결과가 거짓이어야 할 때도 통과한 것처럼 진행됩니다.
  remedy: "`await`를 붙이세요."
utils:
  coroutine:
    kind: function_definition
    regex: ^async
    has: {field: name, pattern: $NAME}
rule:
  kind: call
  inside: {any: [{kind: if_statement}, {kind: elif_clause}, {kind: while_statement}, {kind: not_operator}]}
  any:
    - all:
        - pattern: self.$NAME($$$)
        - inside: {stopBy: {kind: class_definition}, kind: block, inside: {kind: class_definition}, has: {matches: coroutine}}
    - all:
        - has: {field: function, kind: identifier, pattern: $NAME}
        - inside: {stopBy: end, kind: module, has: {matches: coroutine}}
        - not: {inside: {stopBy: end, has: {field: parameters, has: {stopBy: end, kind: identifier, pattern: $NAME}}}}
invalid: ["async def allowed(user): ...\nasync def view(user):\n    if not allowed(user):\n        raise Denied"]
valid: ["async def allowed(user): ...\nasync def view(user):\n    if not await allowed(user):\n        raise Denied"]
---
id: py-nested-event-loop
needs: ["asyncio.run("]
severity: major
certain: true
harm: crash
message: "`asyncio.run` is called inside a running event loop"
note: A thread can run only one loop at a time.
scenario: The coroutine reaches this line and raises RuntimeError.
remedy: Use `await`.
ko:
  message: 실행 중인 이벤트 루프 안에서 `asyncio.run`을 호출함
  note: 한 스레드에서는 이벤트 루프를 하나만 실행할 수 있습니다.
  scenario: 코루틴이 이 줄에 도달하면 RuntimeError가 발생합니다.
  remedy: "`await`를 쓰세요."
rule:
  pattern: asyncio.run($$$)
  matches: in-async-function
  not: {inside: {stopBy: end, kind: module, regex: nest_asyncio}}
invalid: ["async def view():\n    return asyncio.run(load())"]
valid: ["async def view():\n    return await to_thread(lambda: asyncio.run(load()))"]
---
id: py-context-manager-skips-cleanup
needs: ["contextmanager"]
severity: minor
harm: leak
message: The clean-up after `yield` is skipped on an exception
note: An exception in the `with` block is raised at the `yield`, and no `finally` follows.
scenario: The block raises, and the resource is never released.
remedy: Put the `yield` in `try`, and the clean-up in `finally`.
ko:
  message: 예외가 나면 `yield` 뒤의 정리 코드가 실행되지 않음
  note: "`with` 블록의 예외는 `yield` 지점에서 다시 발생하는데 `finally`가 없습니다."
  scenario: 블록에서 예외가 나면 자원이 해제되지 않습니다.
  remedy: "`yield`를 `try`에 넣고 정리 코드는 `finally`로 옮기세요."
rule:
  kind: expression_statement
  has: {kind: yield}
  precedes: {stopBy: end, kind: expression_statement, regex: '\.(release|close|unlock|chdir|rmtree)\('}
  inside: {inside: {kind: function_definition, follows: {stopBy: end, kind: decorator, regex: contextmanager}}}
invalid: ["@contextmanager\ndef held(lock):\n    lock.acquire()\n    yield\n    lock.release()"]
valid: ["@contextmanager\ndef held(lock):\n    try:\n        yield\n    finally:\n        lock.release()"]
---
id: py-handler-hides-later-handler
needs: ["except Exception", "except BaseException"]
severity: major
harm: lost-error
message: This handler is unreachable
note: An earlier `except Exception` already catches the error.
scenario: The specific error is raised, and gets the general treatment.
remedy: Put the specific handler first.
ko:
  message: 도달할 수 없는 예외 처리기
  note: 앞의 `except Exception`이 이 예외를 먼저 잡습니다.
  scenario: 따로 처리하려던 예외가 일반 오류로 처리됩니다.
  remedy: 구체적인 처리기를 앞에 두세요.
rule:
  kind: except_clause
  regex: '^except\s[^:]*(Error|DoesNotExist|Timeout)\b'
  not: {regex: '^except\s[^:]*(Cancel|Base|Exit|Interrupt)'}
  follows: {stopBy: end, matches: broad-handler}
invalid: ["try:\n    pay()\nexcept Exception:\n    log()\nexcept CardError:\n    decline()"]
valid: ["try:\n    pay()\nexcept Exception:\n    log()\nexcept asyncio.CancelledError:\n    stop()"]
---
id: py-thread-target-called
needs: ["target="]
severity: major
harm: hang
message: The target is called here, not in the new thread
note: "`target=` gets the call's result."
scenario: The work runs in the caller and blocks it, and the thread has nothing to do.
remedy: Pass the function itself, and its arguments as `args=`.
ko:
  message: 대상 함수를 새 스레드가 아닌 여기서 호출함
  note: "`target=`에 함수가 아니라 호출 결과가 넘어갑니다."
  scenario: 작업이 호출한 쪽에서 실행되어 흐름을 막고, 스레드는 아무 일도 하지 않습니다.
  remedy: 함수 자체를 넘기고 인자는 `args=`로 전달하세요.
rule:
  kind: keyword_argument
  regex: ^target=
  has: {field: value, kind: call, has: {field: function, not: {regex: 'partial|wrap|make|create|get|build|factory|context|scope|[A-Z]'}}}
  inside: {not: {regex: args=}, inside: {kind: call, regex: '^([a-z]+\.)?(Thread|Process)\('}}
invalid: ["threading.Thread(target=send(mail)).start()"]
valid: ["threading.Thread(target=partial(send, mail)).start()", "Thread(target=send, args=(mail,))"]
