# Rules that ruff decides. $DETAIL is ruff's own message.
id: py-syntax-error
ruff: [invalid-syntax]
severity: major
certain: true
tests: true
harm: broken-file
message: The file is not valid Python
note: "The parser stops here: $DETAIL."
scenario: Importing or running the file raises SyntaxError.
remedy: Correct the syntax on this line, or just before it.
ko:
  message: Python 문법 오류
  note: "파서가 여기서 멈춥니다: $DETAIL."
  scenario: 이 파일을 import하거나 실행하면 SyntaxError가 발생합니다.
  remedy: 이 줄이나 바로 앞의 문법을 고치세요.
invalid: ["def total(items)\n    return sum(items)"]
valid: ["type Pair[T] = tuple[T, T]", "text = t'{1}'"]
---
id: py-misplaced-statement
ruff: [F404, F407, F622, F701, F702, F706, F707, PLE0115, PLE0117, PLE0118, PLE1700]
severity: major
certain: true
tests: true
harm: broken-file
message: Python does not allow this statement here
note: "The compiler rejects it: $DETAIL."
scenario: Importing the file raises SyntaxError before any of it runs.
remedy: Move the statement to where it is allowed; often only its indentation is wrong.
ko:
  message: 이 위치에 올 수 없는 문장
  note: "컴파일러가 거부합니다: $DETAIL."
  scenario: 파일을 import하면 실행되기도 전에 SyntaxError가 발생합니다.
  remedy: 문장을 허용되는 위치로 옮기세요. 들여쓰기만 잘못된 경우가 많습니다.
invalid: ["def f(items):\n    for item in items:\n        pass\n    continue", "import os\nfrom __future__ import annotations"]
valid: ["def f(items):\n    for item in items:\n        continue"]
---
id: py-await-outside-async
ruff: [PLE1142, F704]
severity: major
certain: true
tests: true
harm: broken-file
message: "`await` or `yield` outside a function that allows it"
note: "The compiler rejects it: $DETAIL."
scenario: Importing the file raises SyntaxError before any of it runs.
remedy: Declare the enclosing function with `async def`, or move the expression into one.
ko:
  message: 허용되지 않는 위치의 `await` 또는 `yield`
  note: "컴파일러가 거부합니다: $DETAIL."
  scenario: 파일을 import하면 실행되기도 전에 SyntaxError가 발생합니다.
  remedy: 감싸는 함수를 `async def`로 선언하거나 식을 그런 함수 안으로 옮기세요.
invalid: ["def load(client):\n    return await client.get()"]
valid: ["async def load(client):\n    return await client.get()"]
---
id: py-undefined-name
ruff: [F821]
severity: major
certain: true
tests: true
harm: crash
message: "`$MATCH` is not defined"
note: Nothing in scope imports, defines or assigns `$MATCH`.
scenario: Evaluating this line raises NameError.
remedy: Import or define `$MATCH`, or correct its spelling.
ko:
  message: 정의되지 않은 이름 `$MATCH`
  note: 이 범위에는 `$MATCH` 이름을 import하거나 정의하거나 대입하는 코드가 없습니다.
  scenario: 이 줄이 평가되면 NameError가 발생합니다.
  remedy: 이름을 import하거나 정의하세요. 오타라면 철자를 고치세요.
invalid: ["def load(text):\n    return json.loads(text)"]
valid: ["from helpers import *\nload()"]
---
id: py-unbound-local
ruff: [F823]
severity: major
certain: true
tests: true
harm: crash
message: "`$MATCH` is read before the function assigns it"
note: The function assigns `$MATCH` further down, which makes it local and hides the outer one.
scenario: Reaching this line raises UnboundLocalError.
remedy: Rename the local variable, or declare it `global` or `nonlocal`.
ko:
  message: 대입하기 전에 읽는 지역 변수 `$MATCH`
  note: 함수 뒷부분에서 같은 이름에 대입하므로 지역 변수가 되어 바깥 이름을 가립니다.
  scenario: 이 줄에 도달하면 UnboundLocalError가 발생합니다.
  remedy: 지역 변수의 이름을 바꾸거나 `global` 또는 `nonlocal`로 선언하세요.
invalid: ["count = 0\ndef bump():\n    count += 1"]
valid: ["count = 0\ndef bump():\n    global count\n    count += 1"]
---
id: py-undefined-export
ruff: [F822, PLE0604]
severity: minor
harm: crash
message: "`__all__` lists something that the module does not export"
note: $DETAIL.
scenario: "`from module import *` fails on that entry."
remedy: Remove the entry, or define the name and list it as a string.
ko:
  message: "`__all__`에 내보낼 수 없는 항목이 있음"
  note: "`__all__`의 항목(`$MATCH`)이 이 모듈에 정의된 이름의 문자열이 아닙니다."
  scenario: "`from module import *`가 그 항목에서 실패합니다."
  remedy: 항목을 지우거나, 이름을 정의한 뒤 문자열로 적으세요.
invalid: ["__all__ = ['load']"]
valid: ["__all__ = ['load']\ndef load(): ..."]
---
id: py-format-mismatch
ruff: [F501, F502, F503, F505, F506, F507, F508, F509, F521, F524, F525, PLE1300, PLE1307]
severity: major
certain: true
harm: crash
message: The format string does not fit its arguments
note: $DETAIL.
scenario: Building the string raises TypeError, KeyError, IndexError or ValueError.
remedy: Give each placeholder one argument of its type, or use an f-string.
ko:
  message: 포맷 문자열과 인자가 맞지 않음
  note: 자리 표시자의 개수, 이름 또는 형식이 넘긴 인자와 다릅니다.
  scenario: 문자열을 만드는 순간 TypeError, KeyError, IndexError 또는 ValueError가 발생합니다.
  remedy: 자리 표시자마다 형식에 맞는 인자를 하나씩 넘기거나 f-string을 쓰세요.
invalid: ["'%s of %s' % (1,)", "'{a} {b}'.format(a=1)"]
valid: ["'%s of %s' % (1, 2)"]
---
id: py-format-unused-argument
ruff: [F504, F522, F523]
severity: minor
harm: wrong-result
message: The format string leaves an argument out
note: $DETAIL.
scenario: The text is built without that value.
remedy: Add the missing placeholder, or drop the argument.
ko:
  message: 포맷 문자열이 쓰지 않는 인자
  note: 넘긴 인자 가운데 대응하는 자리 표시자가 없는 것이 있습니다.
  scenario: 그 값이 빠진 문자열이 만들어집니다.
  remedy: 자리 표시자를 추가하거나 인자를 지우세요.
invalid: ["'failed: %s'.format(1)"]
valid: ["'failed: {}'.format(1)"]
---
id: py-logging-arguments
ruff: [PLE1205, PLE1206]
severity: minor
harm: lost-error
message: The log message does not fit its arguments
note: $DETAIL.
scenario: The logging module prints a formatting error in place of the message.
remedy: Write one `%s` for each argument.
ko:
  message: 로그 메시지와 인자의 개수가 다름
  note: 로그 포맷 문자열의 자리 표시자 수가 인자 수와 맞지 않습니다.
  scenario: logging 모듈이 메시지 대신 포맷 오류를 출력합니다.
  remedy: 인자마다 `%s`를 하나씩 적으세요.
invalid: ["import logging\nlogging.error('failed', 1)"]
valid: ["import logging\nlogging.error('failed: %s', 1)"]
---
id: py-repeated-key
ruff: [F601, F602, B035]
severity: minor
harm: wrong-result
message: The dictionary repeats the key `$MATCH`
note: A dictionary keeps only the last value for each key.
scenario: Looking up `$MATCH` never gives the earlier value.
remedy: Correct the key, or remove the entry that is not wanted.
ko:
  message: 딕셔너리 키 `$MATCH` 중복
  note: 딕셔너리는 같은 키에 대해 마지막 값만 남깁니다.
  scenario: 이 키로 조회하면 앞의 값은 절대 나오지 않습니다.
  remedy: 키를 바로잡거나 필요 없는 항목을 지우세요.
invalid: ["limits = {'read': 1, 'read': 2}"]
valid: ["limits = {'read': 1, 'write': 2}"]
---
id: py-assert-always-true
ruff: [F631, PLW0129]
severity: major
tests: true
harm: blind-test
message: The assertion does not depend on the code
note: It tests a tuple or a string literal, whose truth is fixed.
scenario: The intended condition is false, and the outcome is the same.
remedy: Write `assert condition, message`, without parentheses around both.
ko:
  message: 결과가 고정된 assert
  note: 참과 거짓이 이미 정해진 튜플이나 문자열 리터럴을 검사합니다.
  scenario: 의도한 조건이 거짓이어도 결과가 달라지지 않습니다.
  remedy: 둘을 괄호로 묶지 말고 `assert 조건, 메시지` 형태로 쓰세요.
invalid: ["def f(total):\n    assert (total > 0, 'empty')"]
valid: ["def f(total):\n    assert total > 0, 'empty'"]
---
id: py-tuple-condition
ruff: [F634]
severity: major
certain: true
harm: wrong-result
message: The condition is a tuple, so it is always true
note: A comma turns the condition into a tuple, and a tuple with items is true.
scenario: The branch runs even when the intended condition is false.
remedy: Remove the comma, or join the parts with `and` or `or`.
ko:
  message: 조건이 튜플이라 항상 참임
  note: 쉼표 때문에 조건이 튜플이 되었고, 비어 있지 않은 튜플은 참입니다.
  scenario: 의도한 조건이 거짓이어도 분기가 실행됩니다.
  remedy: 쉼표를 지우거나 `and` 또는 `or`로 연결하세요.
invalid: ["def f(a):\n    if (a > 0,):\n        return 1"]
valid: ["def f(a):\n    if (a > 0):\n        return 1"]
---
id: py-is-literal
ruff: [F632]
severity: major
harm: wrong-result
message: "`is` compares with a literal"
note: "`is` tests identity, and equal strings, numbers or lists need not be the same object."
scenario: An equal value that was read or computed at run time fails the test.
remedy: Use `==` or `!=`.
ko:
  message: 리터럴을 `is`로 비교함
  note: "`is`는 같은 객체인지 검사하는데, 값이 같은 문자열, 숫자, 리스트도 다른 객체일 수 있습니다."
  scenario: 실행 중에 읽거나 계산한 값은 내용이 같아도 다르다고 판정됩니다.
  remedy: "`==` 또는 `!=`를 쓰세요."
invalid: ["def f(state):\n    return state is 'paid'"]
valid: ["def f(state):\n    return state is None"]
---
id: py-redefinition
ruff: [F811]
severity: minor
tests: true
harm: wrong-result
message: "`$MATCH` is defined twice"
note: $DETAIL.
scenario: The first definition is replaced before anything uses it; if it is a test, it never runs.
remedy: Rename or remove one of the two.
ko:
  message: "`$MATCH` 중복 정의"
  note: 같은 이름의 앞선 정의가 한 번도 쓰이지 않고 덮어써집니다.
  scenario: 첫 번째 정의는 실행되지 않습니다. 테스트라면 조용히 빠집니다.
  remedy: 둘 중 하나의 이름을 바꾸거나 지우세요.
invalid: ["def test_total(): pass\ndef test_total(): pass"]
valid: ["def test_total(): pass\ndef test_empty(): pass"]
---
id: py-raise-non-exception
ruff: [F901, B016]
severity: minor
harm: lost-error
message: What is raised is not an exception
note: $DETAIL.
scenario: The line raises TypeError, which handlers for the intended error do not catch.
remedy: Raise an exception, such as `NotImplementedError` or `ValueError("...")`.
ko:
  message: 예외가 아닌 값을 raise함
  note: 리터럴이나 `NotImplemented`는 예외가 아닙니다.
  scenario: 의도한 예외 대신 TypeError가 발생해 예외 처리기를 지나칩니다.
  remedy: "`NotImplementedError`나 `ValueError(\"...\")` 같은 예외를 raise하세요."
invalid: ["def f():\n    raise NotImplemented", "def f():\n    raise 'failed'"]
valid: ["def f():\n    raise NotImplementedError"]
---
id: py-exception-not-raised
ruff: [PLW0133]
severity: major
certain: true
harm: lost-error
message: The exception is built but never raised
note: "`$MATCH` stands alone, without `raise`."
scenario: When the check fails, execution goes on as if it had passed.
remedy: Put `raise` before it.
ko:
  message: 예외를 만들기만 하고 raise하지 않음
  note: "`$MATCH` 앞에 `raise`가 없습니다."
  scenario: 검사에 실패해도 통과한 것처럼 실행이 이어집니다.
  remedy: 앞에 `raise`를 붙이세요.
invalid: ["def f(amount):\n    if amount < 0:\n        ValueError('negative')"]
valid: ["def f(amount):\n    if amount < 0:\n        raise ValueError('negative')"]
---
id: py-broken-except
ruff: [PLW0711, B029, B030]
severity: major
harm: lost-error
message: The `except` clause does not catch what it names
note: $DETAIL.
scenario: One of the intended exceptions is raised, and passes the handler.
remedy: List the exception classes in a tuple, as in `except (A, B):`.
ko:
  message: "`except` 절이 의도한 예외를 잡지 못함"
  note: "`except`에는 예외 클래스나 예외 클래스의 튜플만 올 수 있습니다."
  scenario: 잡으려던 예외가 발생해도 처리기를 그냥 지나칩니다.
  remedy: "`except (A, B):`처럼 튜플로 나열하세요."
invalid: ["try:\n    pass\nexcept KeyError or IndexError:\n    pass"]
valid: ["try:\n    pass\nexcept (KeyError, IndexError):\n    pass"]
---
id: py-repeated-except
ruff: [B025]
severity: minor
harm: lost-error
message: Two handlers catch the same exception
note: $DETAIL.
scenario: The exception always goes to the first handler, so the second never runs for it.
remedy: Merge the handlers, or correct the class in one.
ko:
  message: 같은 예외를 두 처리기가 잡음
  note: 앞의 `except` 절이 이미 같은 예외를 처리합니다.
  scenario: 예외는 항상 첫 처리기로 가므로 두 번째는 실행되지 않습니다.
  remedy: 처리기를 합치거나 한쪽의 예외 클래스를 고치세요.
invalid: ["try:\n    pass\nexcept KeyError:\n    pass\nexcept KeyError:\n    pass"]
valid: ["try:\n    pass\nexcept KeyError:\n    pass\nexcept OSError:\n    pass"]
---
id: py-jump-in-finally
ruff: [B012]
severity: major
harm: lost-error
message: Leaving `finally` early discards the exception
note: "`return`, `break` or `continue` in `finally` cancels any exception in flight."
scenario: The `try` block raises, and the caller sees a normal result.
remedy: Move the statement after the `try` statement.
ko:
  message: "`finally`에서 빠져나가며 예외를 버림"
  note: "`finally` 안의 `return`, `break`, `continue`는 전파 중인 예외를 없앱니다."
  scenario: "`try` 블록에서 예외가 나도 호출자는 정상 결과를 받습니다."
  remedy: 이 문장을 `try` 문 뒤로 옮기세요.
invalid: ["def f(save):\n    try:\n        save()\n    finally:\n        return True"]
valid: ["def f(save):\n    try:\n        save()\n    finally:\n        print()\n    return True"]
---
id: py-special-method-result
ruff: [PLE0100, PLE0303, PLE0304, PLE0305, PLE0307, PLE0308]
severity: minor
harm: crash
message: A special method returns the wrong kind of value
note: $DETAIL.
scenario: Python checks the result when it calls the method, and raises TypeError.
remedy: Return what the method's protocol requires; for `__init__`, nothing.
ko:
  message: 특수 메서드의 반환 값이 잘못됨
  note: 이 메서드는 Python이 정해 둔 형식의 값만 반환해야 합니다.
  scenario: Python이 메서드를 호출한 뒤 결과를 검사하고 TypeError를 냅니다.
  remedy: 프로토콜에 맞는 값을 반환하세요. `__init__`은 아무것도 반환하지 않아야 합니다.
invalid: ["class A:\n    def __init__(self):\n        yield", "class A:\n    def __str__(self):\n        return 1"]
valid: ["class A:\n    def __init__(self):\n        return"]
---
id: py-special-method-signature
ruff: [PLE0302]
severity: major
harm: crash
message: "`$MATCH` takes the wrong number of parameters"
note: $DETAIL.
scenario: Python calls the method with its fixed arguments, and raises TypeError.
remedy: Give the method the parameters that the data model defines.
ko:
  message: "`$MATCH` 메서드의 매개변수 개수가 잘못됨"
  note: 특수 메서드는 Python이 정해 둔 개수의 인자로 호출됩니다.
  scenario: Python이 이 메서드를 호출하면 TypeError가 발생합니다.
  remedy: 데이터 모델에 정의된 매개변수를 받도록 고치세요.
invalid: ["class A:\n    def __exit__(self):\n        pass"]
valid: ["class A:\n    def __exit__(self, *details):\n        pass"]
---
id: py-always-raises
ruff: [PLE0241, PLE0643, PLE1132, PLE1507, PLW1501, PLW0245, RUF016, F633]
severity: major
certain: true
harm: crash
message: This expression always raises
note: $DETAIL.
scenario: Evaluating `$MATCH` raises, whatever the input.
remedy: Correct the call, index or base class that the message names.
ko:
  message: 항상 예외가 나는 식
  note: "인자, 인덱스 또는 상속 목록이 잘못되었습니다: $DETAIL."
  scenario: 입력과 관계없이 이 식(`$MATCH`)을 평가하면 예외가 발생합니다.
  remedy: 메시지가 가리키는 호출, 인덱스 또는 기반 클래스를 고치세요.
invalid: ["open('a', 'rw')", "class A(dict):\n    def f(self):\n        super.f()"]
valid: ["open('a', 'r+')"]
---
id: py-strip-as-prefix
ruff: [PLE1310]
severity: minor
harm: wrong-result
message: "`strip` is given a word, but removes characters"
note: The argument is a set of characters, not a prefix or suffix.
scenario: "`'https://shop'.lstrip('https://')` gives `'op'`."
remedy: Use `removeprefix` or `removesuffix`.
ko:
  message: "`strip`에 단어를 넘김"
  note: 인자는 접두사나 접미사가 아니라 지울 문자의 집합입니다.
  scenario: "`'https://shop'.lstrip('https://')`의 결과는 `'op'`입니다."
  remedy: "`removeprefix`나 `removesuffix`를 쓰세요."
invalid: ["'https://shop'.lstrip('https://')"]
valid: ["' a/'.strip(' /')"]
---
id: py-shared-mutable-value
ruff: [RUF024, B039]
severity: major
harm: wrong-result
message: One mutable value is shared where each should have its own
note: $DETAIL.
scenario: Adding to it under one key or context changes it for all.
remedy: Build a new value for each, with a comprehension or at first use.
ko:
  message: 따로 있어야 할 가변 객체를 공유함
  note: 모든 키나 컨텍스트가 같은 객체 하나를 가리킵니다.
  scenario: 한 곳에서 값을 추가하면 나머지에도 모두 반영됩니다.
  remedy: 컴프리헨션을 쓰거나 처음 쓸 때 새 객체를 만드세요.
invalid: ["groups = dict.fromkeys('ab', [])"]
valid: ["groups = dict.fromkeys('ab', 0)"]
---
id: py-statement-without-effect
ruff: [B015, B032, B002]
severity: minor
tests: true
harm: wrong-result
message: "`$MATCH` has no effect"
note: $DETAIL.
scenario: The line runs, and nothing is assigned or checked.
remedy: Write the assignment or `assert` that was meant.
ko:
  message: 아무 효과가 없는 문장 `$MATCH`
  note: 대입이나 검증처럼 보이지만 결과가 버려집니다.
  scenario: 이 줄이 실행되어도 아무것도 대입되거나 검증되지 않습니다.
  remedy: 의도한 대입문이나 `assert`로 고치세요.
invalid: ["def f(order):\n    order.state == 'paid'\n    order.save()"]
valid: ["def f(order):\n    order.state = 'paid'"]
---
id: py-groupby-reused
ruff: [B031]
severity: minor
harm: wrong-result
message: A `groupby` group is read twice
note: The group is an iterator, and the first use empties it.
scenario: The second use sees no items.
remedy: Store `list(group)` first.
ko:
  message: "`groupby`의 그룹을 두 번 읽음"
  note: 그룹은 이터레이터라서 한 번 읽으면 비어 버립니다.
  scenario: 두 번째로 읽을 때는 항목이 하나도 없습니다.
  remedy: 먼저 `list(group)`으로 저장하세요.
invalid: ["from itertools import groupby\nfor key, group in groupby('aab'):\n    print(list(group), list(group))"]
valid: ["from itertools import groupby\nfor key, group in groupby('aab'):\n    print(list(group))"]
---
id: py-blocking-in-async
ruff: [ASYNC210, ASYNC212, ASYNC221, ASYNC251]
severity: major
harm: hang
message: "`$MATCH` blocks the event loop"
note: A synchronous wait inside `async def` stops every other task on the loop.
scenario: While this call waits, no other request or task makes progress.
remedy: Await an asynchronous equivalent, or use `asyncio.to_thread`.
ko:
  message: "`$MATCH` 호출이 이벤트 루프를 막음"
  note: "`async def` 안에서 동기로 기다리면 같은 루프의 모든 태스크가 멈춥니다."
  scenario: 이 호출이 끝날 때까지 다른 요청과 태스크가 전혀 진행되지 않습니다.
  remedy: 비동기 함수를 await하거나 `asyncio.to_thread`를 쓰세요.
invalid: ["import time\nasync def poll():\n    time.sleep(1)"]
valid: ["import asyncio\nasync def poll():\n    await asyncio.sleep(1)"]
---
id: py-dangling-task
ruff: [RUF006]
severity: minor
harm: lost-work
message: Nothing keeps the task alive
note: The event loop holds tasks weakly, and nothing awaits this one.
scenario: The task is collected before it finishes, or fails without anyone seeing it.
remedy: Keep a reference until it is done, or use a `TaskGroup`.
ko:
  message: 태스크의 참조를 보관하지 않음
  note: 이벤트 루프는 태스크를 약하게 참조하며, 이 태스크를 기다리는 코드도 없습니다.
  scenario: 태스크가 끝나기 전에 수거되거나 아무도 모르게 실패합니다.
  remedy: 끝날 때까지 참조를 보관하거나 `TaskGroup`을 쓰세요.
invalid: ["import asyncio\nasync def f(send):\n    asyncio.create_task(send())"]
valid: ["import asyncio\nasync def f(send):\n    await asyncio.create_task(send())"]
---
id: py-nan-comparison
ruff: [PLW0177]
severity: major
certain: true
harm: wrong-result
message: A comparison with NaN never finds it
note: NaN is not equal to anything, itself included.
scenario: The value is NaN, and the test treats it like any other number.
remedy: Use `math.isnan`.
ko:
  message: NaN과 직접 비교함
  note: NaN은 자기 자신을 포함해 어떤 값과도 같지 않습니다.
  scenario: 값이 NaN이어도 보통 숫자처럼 처리됩니다.
  remedy: "`math.isnan`을 쓰세요."
invalid: ["def f(x):\n    return x == float('nan')"]
valid: ["import math\ndef f(x):\n    return math.isnan(x)"]
---
id: py-identical-branches
ruff: [RUF034]
severity: minor
harm: wrong-result
message: Both branches give the same value
note: The condition decides nothing, so one branch is probably a slip.
scenario: The case that should differ gets the other case's value.
remedy: Correct one branch, or drop the condition.
ko:
  message: 두 분기의 값이 같음
  note: 조건이 결과에 영향을 주지 않으므로 한쪽은 실수일 가능성이 큽니다.
  scenario: 달라야 할 경우에도 같은 값이 쓰입니다.
  remedy: 한쪽 분기를 고치거나 조건을 없애세요.
invalid: ["def f(a, b):\n    return a if b else a"]
valid: ["def f(a, b):\n    return a if b else None"]
---
id: py-useless-lock
ruff: [PLW2101]
severity: major
certain: true
harm: race
message: Each caller takes a lock of its own
note: The lock is created in the `with` statement, so nobody else can hold it.
scenario: Two threads enter the block at the same time.
remedy: Create the lock once, and share it.
ko:
  message: 호출마다 새 락을 만듦
  note: "`with` 문에서 만든 락은 다른 스레드와 공유되지 않습니다."
  scenario: 두 스레드가 동시에 블록에 들어갑니다.
  remedy: 락을 한 번만 만들어 공유하세요.
invalid: ["import threading\nwith threading.Lock():\n    pass"]
valid: ["import threading\nlock = threading.Lock()\nwith lock:\n    pass"]
---
id: py-decimal-permissions
ruff: [RUF064]
severity: minor
harm: wrong-result
message: The file mode `$MATCH` is not octal
note: Modes are read as bits, and decimal 644 is 0o1204.
scenario: The file gets other permissions than the digits suggest.
remedy: Write the mode with `0o`.
ko:
  message: 8진수가 아닌 파일 권한 `$MATCH`
  note: 권한은 비트로 해석되며 10진수 644는 0o1204입니다.
  scenario: 숫자가 뜻하는 것과 다른 권한이 설정됩니다.
  remedy: "`0o`를 붙여 8진수로 쓰세요."
invalid: ["import os\nos.chmod('a', 644)"]
valid: ["import os\nos.chmod('a', 0o644)"]
---
id: py-debugger
ruff: [T100]
severity: major
harm: hang
message: A debugger is left in the code
note: $DETAIL.
scenario: The process stops here and waits for input, or fails without a terminal.
remedy: Remove the line.
ko:
  message: 디버거 코드가 남아 있음
  note: 디버거를 불러오거나 중단점을 거는 코드입니다.
  scenario: 프로세스가 여기서 입력을 기다리며 멈추고, 터미널이 없으면 실패합니다.
  remedy: 이 줄을 지우세요.
invalid: ["def f():\n    breakpoint()"]
valid: ["def f(debugger):\n    debugger.stop()"]
