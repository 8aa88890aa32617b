id: py-late-binding-closure
needs: ["lambda"]
severity: major
harm: wrong-result
message: The stored lambda sees only the last value of `$ITEM`
note: A closure reads the loop variable when it is called, not when it is made.
scenario: The lambdas run after the loop, and all act on the last item.
remedy: Bind the value with `functools.partial`, or as a default, `lambda $ITEM=$ITEM:`.
ko:
  message: 저장된 람다가 `$ITEM` 변수의 마지막 값만 봄
  note: 클로저는 만들어질 때가 아니라 호출될 때 반복 변수를 읽습니다.
  scenario: 반복이 끝난 뒤 실행되는 람다가 모두 마지막 항목을 처리합니다.
  remedy: "`functools.partial`이나 기본값(`lambda $ITEM=$ITEM:`)으로 값을 고정하세요."
utils:
  binds-item:
    has: {field: left, any: [{pattern: $ITEM}, {has: {pattern: $ITEM}}]}
  stored:
    inside:
      any:
        - {kind: assignment, has: {field: left, kind: subscript}}
        - kind: argument_list
          follows: {regex: '(append|on_commit|connect|submit|add_done_callback|call_later|call_soon|register|setattr|add_job|add_task)$'}
        - {kind: keyword_argument, regex: '^(target|callback|command|on_[a-z]+)='}
  loop-variable:
    all:
      - {kind: identifier, pattern: $ITEM}
      - not: {any: [{inside: {field: attribute, kind: attribute}}, {inside: {field: name, kind: keyword_argument}}]}
      - not: {inside: {stopBy: end, kind: lambda, has: {field: parameters, has: {stopBy: end, pattern: $ITEM}}}}
      - inside:
          stopBy: {kind: function_definition}
          any:
            - {kind: for_statement, matches: binds-item, not: {regex: '\b(break|return)\b'}}
            - {any: [{kind: list_comprehension}, {kind: dictionary_comprehension}], has: {kind: for_in_clause, matches: binds-item}}
rule:
  kind: lambda
  any:
    - {matches: stored}
    - inside: {any: [{kind: list_comprehension}, {kind: pair, inside: {kind: dictionary_comprehension}}]}
  has: {field: body, any: [{matches: loop-variable}, {has: {stopBy: end, matches: loop-variable}}]}
invalid:
  - "for order in orders:\n    transaction.on_commit(lambda: notify(order.pk))"
  - "for region in regions:\n    scheduler.add_job(lambda: report(region.code), 'cron', hour=6)"
  - "scalers = [lambda x: x * n for n in range(3)]"
valid:
  - "for order in orders:\n    transaction.on_commit(lambda order=order: notify(order.pk))"
  - "for name in names:\n    rows.sort(key=lambda row: row[name])"
---
id: py-late-binding-function
needs: ["append(", "on_commit(", "connect(", "submit(", "target=", "] = "]
severity: major
harm: wrong-result
message: "`$NAME` sees only the last value of `$ITEM`"
note: The function is defined in a loop and kept, and reads the loop variable when it is called.
scenario: The functions run after the loop, and all act on the last item.
remedy: Pass `$ITEM` as an argument, or bind it as a default.
ko:
  message: "`$NAME` 함수가 `$ITEM` 변수의 마지막 값만 봄"
  note: 반복문 안에서 정의해 보관한 함수는 호출되는 시점의 반복 변수를 읽습니다.
  scenario: 반복이 끝난 뒤 실행되는 함수가 모두 마지막 항목을 처리합니다.
  remedy: 값을 인자로 넘기거나 기본값으로 고정하세요.
rule:
  kind: function_definition
  all:
    - inside: {inside: {kind: for_statement, has: {field: left, kind: identifier, pattern: $ITEM}, not: {regex: '\bbreak\b'}}}
    - has: {field: name, pattern: $NAME}
    - not: {has: {field: parameters, has: {stopBy: end, pattern: $ITEM}}}
    - has: {field: body, has: {stopBy: end, kind: identifier, pattern: $ITEM}}
    - precedes:
        stopBy: end
        has:
          stopBy: end
          kind: identifier
          pattern: $NAME
          inside:
            any:
              - {kind: argument_list, follows: {regex: '(append|on_commit|connect|submit)$'}}
              - {kind: keyword_argument, regex: ^target=}
              - {kind: assignment, has: {field: left, kind: subscript}}
invalid: ["for name in names:\n    def greet():\n        print(name)\n    handlers.append(greet)"]
valid: ["for name in names:\n    def greet():\n        print(name)\n    greet()"]
---
id: py-mutable-default
needs: ["=[]", "= []", "={}", "= {}", "=set()", "= set()"]
severity: major
harm: wrong-result
message: The default of `$NAME` is shared between calls, and changed
note: A default is built once, when the function is defined.
scenario: A second call without the argument sees what the first call left there.
remedy: Default to `None`, and build the value inside the function.
ko:
  message: 모든 호출이 공유하는 `$NAME` 기본값을 변경함
  note: 기본값은 함수를 정의할 때 한 번만 만들어집니다.
  scenario: 인자 없이 두 번째로 호출하면 첫 호출이 남긴 내용이 보입니다.
  remedy: 기본값을 `None`으로 두고 함수 안에서 새로 만드세요.
utils:
  change:
    any:
      - {kind: attribute, regex: \.(append|extend|insert|add|update|setdefault)$, has: {field: object, pattern: $NAME}}
      - {kind: assignment, has: {field: left, kind: subscript, has: {field: value, pattern: $NAME}}}
      - {kind: augmented_assignment, has: {field: left, pattern: $NAME}}
      - all:
          - pattern: self.$FIELD = $NAME
          - inside: {stopBy: end, kind: class_definition, has: {stopBy: end, pattern: self.$FIELD.append($_)}}
rule:
  any: [{kind: default_parameter}, {kind: typed_default_parameter}]
  all:
    - has: {field: value, regex: '^(\[\]|\{\}|set\(\))$'}
    - has: {field: name, pattern: $NAME, not: {regex: '^_|cache|memo'}}
    - inside:
        precedes:
          stopBy: end
          kind: block
          has: {stopBy: end, matches: change}
          not: {has: {stopBy: end, kind: assignment, has: {field: left, pattern: $NAME}}}
invalid: ["def add(item, items=[]):\n    items.append(item)\n    return items"]
valid: ["def total(items=[]):\n    return sum(items)", "def add(item, items=[]):\n    items = list(items)\n    items.append(item)"]
---
id: py-changed-while-iterated
needs: [".remove(", "del ", ".pop("]
severity: major
harm: wrong-result
message: "`$ITEMS` shrinks while the loop walks over it"
note: A list skips the item after each removal; a dictionary or set raises RuntimeError.
scenario: Two neighbouring items should both be removed.
remedy: Loop over `list($ITEMS)`, or build a new collection.
ko:
  message: 순회 중인 `$ITEMS`에서 항목을 지움
  note: 리스트는 지운 항목의 다음 항목을 건너뛰고, 딕셔너리와 집합은 RuntimeError를 냅니다.
  scenario: 지워야 할 항목 두 개가 연달아 있으면 문제가 드러납니다.
  remedy: "`list($ITEMS)` 사본을 순회하거나 새 컬렉션을 만드세요."
utils:
  leaves:
    precedes: {stopBy: end, any: [{kind: break_statement}, {kind: return_statement}, {kind: raise_statement}]}
rule:
  all:
    - any:
        - {kind: expression_statement, has: {any: [{pattern: $ITEMS.remove($_)}, {pattern: $ITEMS.pop($$$)}]}}
        - pattern: del $ITEMS[$_]
    - inside:
        stopBy: {any: [{matches: function}, {matches: leaves}]}
        kind: for_statement
        has: {field: right, any: [{pattern: $ITEMS}, {pattern: $ITEMS.items()}, {pattern: $ITEMS.keys()}, {pattern: enumerate($ITEMS)}]}
    - not: {any: [{matches: leaves}, {inside: {stopBy: {kind: for_statement}, kind: else_clause, inside: {kind: for_statement}}}]}
invalid: ["for job in jobs:\n    if job.done:\n        jobs.remove(job)", "for key, value in cache.items():\n    del cache[key]"]
valid: ["for job in list(jobs):\n    jobs.remove(job)", "for job in jobs:\n    if job.done:\n        jobs.remove(job)\n        break"]
---
id: py-or-with-literal
needs: [' or "', " or '"]
severity: major
certain: true
harm: wrong-result
message: The condition is always true
note: The text after `or` stands alone and is not compared with anything.
scenario: A value that equals neither option takes the branch.
remedy: Write `value in ("a", "b")`.
ko:
  message: 조건이 항상 참임
  note: "`or` 뒤의 문자열은 아무것과도 비교되지 않고 그 자체로 참입니다."
  scenario: 어느 쪽과도 같지 않은 값도 분기에 들어갑니다.
  remedy: '`value in ("a", "b")` 형태로 쓰세요.'
rule:
  kind: boolean_operator
  all:
    - has: {field: operator, regex: or}
    - has: {field: left, kind: comparison_operator}
    - has: {field: right, kind: string, has: {kind: string_content}}
  inside:
    stopBy: {not: {any: [{kind: boolean_operator}, {kind: parenthesized_expression}]}}
    any: [{kind: if_statement}, {kind: elif_clause}, {kind: while_statement}, {kind: if_clause}]
invalid: ["if role == 'admin' or 'owner':\n    pass"]
valid: ["if role == 'admin' or 'owner' in roles:\n    pass", "name = given or 'guest'"]
---
id: py-excludes-nothing
needs: ["!="]
severity: major
certain: true
harm: wrong-result
message: The condition is always true
note: "`$VALUE` cannot equal both constants, so it always differs from one."
scenario: "`$VALUE` is $ONE, and the condition still holds."
remedy: Use `and`, or `not in`.
ko:
  message: 조건이 항상 참임
  note: "`$VALUE` 값이 두 상수와 동시에 같을 수는 없으므로 한쪽과는 반드시 다릅니다."
  scenario: 값이 $ONE 인 경우에도 조건이 성립합니다.
  remedy: "`and`나 `not in`을 쓰세요."
utils:
  constant: {any: [{kind: string, not: {has: {kind: interpolation}}}, {kind: integer}]}
rule: {pattern: $VALUE != $ONE or $VALUE != $OTHER}
constraints:
  VALUE: {not: {regex: '\('}}
  ONE: {matches: constant}
  OTHER: {matches: constant}
invalid: ["if state != 'paid' or state != 'sent':\n    pass"]
valid: ["if state != 'paid' and state != 'sent':\n    pass", "if a != 1 or b != 2:\n    pass"]
---
id: py-index-past-end
needs: ["len("]
severity: major
certain: true
harm: crash
message: The index runs one past the end of `$ITEMS`
note: The last valid index is `len($ITEMS) - 1`.
scenario: The index reaches `len($ITEMS)`, and the lookup raises IndexError.
remedy: Stop one earlier, or loop over the items themselves.
ko:
  message: 인덱스가 `$ITEMS` 범위를 하나 넘음
  note: 마지막 유효 인덱스는 `len($ITEMS) - 1`입니다.
  scenario: 인덱스가 `len($ITEMS)`에 이르면 IndexError가 발생합니다.
  remedy: 하나 앞에서 멈추거나 항목을 직접 순회하세요.
rule:
  all:
    - pattern: $ITEMS[$INDEX]
    - not: {inside: {kind: assignment, field: left}}
    - inside:
        stopBy: {any: [{matches: function}, {kind: try_statement}]}
        kind: for_statement
        all:
          - has: {field: left, pattern: $INDEX}
          - has: {field: right, any: [{pattern: range(len($ITEMS) + 1)}, {pattern: "range(0, len($ITEMS) + 1)"}]}
          - has: {field: body, not: {regex: '\b(if|and|or|append|break|return)\b'}}
invalid: ["for i in range(len(rows) + 1):\n    total += rows[i]"]
valid: ["for i in range(len(rows) + 1):\n    yield rows[:i]", "for i in range(len(rows)):\n    total += rows[i]"]
---
id: py-none-from-in-place-method
needs: [".sort(", ".reverse(", ".append(", ".extend(", "shuffle("]
severity: major
harm: wrong-result
message: The result is always None
note: The method changes its object in place and returns nothing.
scenario: The next use of the variable finds None, and raises TypeError.
remedy: Call it on a line of its own, or use `sorted`, `reversed` or `+`.
ko:
  message: 결과가 항상 None임
  note: 이 메서드는 객체를 제자리에서 바꾸고 아무것도 반환하지 않습니다.
  scenario: 다음에 변수를 쓸 때 값이 None이라 TypeError가 발생합니다.
  remedy: 별도의 줄에서 호출하거나 `sorted`, `reversed`, `+`를 쓰세요.
rule:
  any:
    - pattern: $_ = random.shuffle($$$)
    - pattern: $_ = $ITEMS.sort(key=$$$)
    - pattern: $_ = list($$$).sort()
    - all:
        - any:
            - pattern: $_ = $ITEMS.sort($$$)
            - pattern: $_ = $ITEMS.reverse()
            - pattern: $_ = $ITEMS.append($$$)
            - pattern: $_ = $ITEMS.extend($$$)
        - inside:
            stopBy: {matches: function}
            follows:
              stopBy: {has: {kind: assignment}}
              has: {pattern: $ITEMS = $_, has: {field: right, any: [{kind: list}, {kind: list_comprehension}, {pattern: list($$$)}]}}
invalid: ["names = [u.name for u in users]\nnames = names.sort()", "deck = random.shuffle(cards)"]
valid: ["frame = frame.append(row)", "names = [u.name for u in users]\nnames.sort()"]
---
id: py-regex-flag-as-count
needs: ["re.sub", "re.split"]
severity: major
certain: true
harm: wrong-result
message: A regex flag is passed as the count
note: That position is `count` or `maxsplit`, so the flag is read as a number.
scenario: With `re.IGNORECASE`, case still matters and only two matches are handled.
remedy: Pass it as `flags=`.
ko:
  message: 정규식 플래그가 횟수 인자로 넘어감
  note: 그 자리는 `count` 또는 `maxsplit`이라 플래그가 숫자로 해석됩니다.
  scenario: "`re.IGNORECASE`를 넘기면 대소문자는 여전히 구분되고 두 번만 처리됩니다."
  remedy: "`flags=`로 넘기세요."
rule:
  any: [{pattern: "re.sub($_, $_, $_, $FLAG)"}, {pattern: "re.subn($_, $_, $_, $FLAG)"}, {pattern: "re.split($_, $_, $FLAG)"}]
constraints:
  FLAG: {regex: '^re\.[A-Z]+\b'}
invalid: ["re.sub('a', 'b', text, re.IGNORECASE)"]
valid: ["re.sub('a', 'b', text, flags=re.IGNORECASE)", "re.sub('a', 'b', text, 1)"]
---
id: py-default-fixed-at-import
needs: ["now(", "today(", "uuid4(", "time.time("]
severity: major
certain: true
harm: wrong-result
message: The default `$MATCH` is computed only once
note: It is evaluated when the module is imported, not for each call or row.
scenario: A day after the process started, new records still get the value from start-up.
remedy: Pass the function without calling it, or default to `None` and compute the value inside.
ko:
  message: 기본값 `$MATCH` 계산이 한 번만 이루어짐
  note: 호출이나 행마다가 아니라 모듈을 import할 때 한 번 평가됩니다.
  scenario: 프로세스가 뜬 지 하루가 지나도 새 레코드에 시작 시점의 값이 들어갑니다.
  remedy: 함수를 호출하지 말고 그대로 넘기거나, 기본값을 `None`으로 두고 안에서 계산하세요.
rule:
  kind: call
  has: {field: function, regex: '^((datetime\.)?(datetime|date)\.(now|utcnow|today)|timezone\.now|(uuid\.)?uuid4|time\.time)$'}
  not: {inside: {stopBy: end, kind: block, inside: {kind: function_definition}}}
  inside:
    any:
      - {any: [{kind: default_parameter}, {kind: typed_default_parameter}], not: {regex: '^_|start'}}
      - kind: keyword_argument
        regex: ^(default|onupdate)=
        inside: {follows: {regex: '(Field|Column|column|field)$'}}
      - kind: assignment
        has: {field: type, not: {regex: ClassVar|Final}}
        inside: {inside: {inside: {kind: class_definition, any: [{follows: {regex: dataclass}}, {has: {field: superclasses, regex: BaseModel}}]}}}
invalid:
  - "class Order(Model):\n    created = models.DateTimeField(default=timezone.now())"
  - "def stamp(at=datetime.now()): pass"
  - "@dataclass\nclass Event:\n    id: UUID = uuid4()"
valid: ["created = models.DateTimeField(default=timezone.now)", "created = Column(DateTime, default=func.now())"]
---
id: py-elapsed-seconds-wrap
needs: [").seconds"]
severity: minor
harm: wrong-result
message: "`.seconds` leaves out whole days"
note: It is only the seconds part of the difference, from 0 to 86,399.
scenario: After 24 hours and 5 seconds it gives 5, so something expired looks fresh.
remedy: Use `.total_seconds()`.
ko:
  message: "`.seconds`는 일 단위를 버림"
  note: 시간 차이 가운데 0부터 86,399까지의 초 부분만 돌려줍니다.
  scenario: 24시간 5초가 지나면 5가 나와 만료된 것이 새것처럼 보입니다.
  remedy: "`.total_seconds()`를 쓰세요."
rule: {pattern: ($_ - $_).seconds}
invalid: ["expired = (now - issued).seconds > 600"]
valid: ["expired = (now - issued).total_seconds() > 600"]
---
id: py-pytz-as-tzinfo
needs: ["pytz.timezone"]
severity: major
harm: wrong-result
message: A pytz zone is attached with `tzinfo=`
note: That picks the zone's oldest offset, its local mean time.
scenario: A time in Seoul gets +08:28 in place of +09:00.
remedy: Use `zoneinfo.ZoneInfo`, or the zone's `localize`.
ko:
  message: pytz 시간대를 `tzinfo=`로 지정함
  note: 이렇게 하면 그 시간대의 가장 오래된 오프셋인 지방 평균시가 쓰입니다.
  scenario: 서울 시각에 +09:00이 아닌 +08:28이 붙습니다.
  remedy: "`zoneinfo.ZoneInfo`나 시간대의 `localize`를 쓰세요."
rule: {kind: keyword_argument, regex: '^tzinfo=pytz\.timezone\(', not: {regex: 'UTC|utc|GMT'}}
invalid: ["start.replace(tzinfo=pytz.timezone('Asia/Seoul'))"]
valid: ["start.replace(tzinfo=pytz.timezone('UTC'))"]
---
id: py-bool-of-text
needs: ["type=bool", "bool(os."]
severity: minor
harm: wrong-result
message: "`bool` makes the text \"false\" true"
note: Any text that is not empty is true.
scenario: Someone sets the option to `False` or `0`, and it is turned on.
remedy: Compare the text with the accepted words, or use `argparse.BooleanOptionalAction`.
ko:
  message: '`bool`은 문자열 "false"도 참으로 만듦'
  note: 비어 있지 않은 문자열은 모두 참입니다.
  scenario: 옵션을 `False`나 `0`으로 지정해도 켜집니다.
  remedy: 허용할 단어와 직접 비교하거나 `argparse.BooleanOptionalAction`을 쓰세요.
rule:
  any:
    - {kind: keyword_argument, regex: ^type=bool$, inside: {follows: {regex: 'parser\.add_argument$'}, regex: '^\(\s*["'']-'}}
    - {kind: call, regex: '^bool\(os\.(getenv|environ\.get)\([^,]+, ["'']([fF]alse|0|no)["'']\)\)$'}
invalid: ["parser.add_argument('--force', type=bool)", "DEBUG = bool(os.getenv('DEBUG', 'False'))"]
valid: ["@click.option('--force', type=bool)\ndef f(): pass", "CI = bool(os.getenv('CI'))"]
---
id: py-shared-rows
needs: ["]] *", "}] *", "] * "]
severity: major
harm: wrong-result
message: Every row is the same object
note: Multiplying a list repeats the reference, not the inner list.
scenario: Writing to one row changes all of them.
remedy: Build the rows with a comprehension.
ko:
  message: 모든 행이 같은 객체임
  note: 리스트를 곱하면 안쪽 리스트가 복사되지 않고 참조만 반복됩니다.
  scenario: 한 행에 값을 쓰면 모든 행이 바뀝니다.
  remedy: 컴프리헨션으로 행을 만드세요.
rule:
  all:
    - pattern: $GRID = [$ROW] * $_
    - inside:
        precedes:
          stopBy: end
          has: {stopBy: end, any: [{pattern: "$GRID[$_][$_] = $_"}, {pattern: "$GRID[$_][$_] += $_"}, {pattern: "$GRID[$_].append($_)"}]}
constraints:
  ROW: {regex: '^[\[{]'}
invalid: ["grid = [[0] * width] * height\ngrid[0][0] = 1"]
valid: ["grid = [[0] * width for _ in range(height)]\ngrid[0][0] = 1", "rows = [[]] * 3\nrows[0] = [1]"]
---
id: py-property-calls-itself
needs: ["@property", ".setter"]
severity: major
certain: true
harm: crash
message: The property `$NAME` calls itself
note: "`self.$NAME` inside its own accessor runs that accessor again."
scenario: The first use ends in RecursionError.
remedy: Keep the value under another name, such as `_$NAME`.
ko:
  message: "`$NAME` 프로퍼티가 자기 자신을 호출함"
  note: 접근자 안의 `self.$NAME` 참조가 같은 접근자를 다시 실행합니다.
  scenario: 처음 쓰는 순간 RecursionError가 발생합니다.
  remedy: 값을 `_$NAME` 같은 다른 이름에 저장하세요.
rule:
  any:
    - all:
        - pattern: return self.$NAME
        - inside: {inside: {has: {field: name, pattern: $NAME}, follows: {regex: ^@property$}}}
    - all:
        - pattern: self.$NAME = $_
        - inside: {inside: {inside: {has: {field: name, pattern: $NAME}, follows: {regex: \.setter$}}}}
invalid: ["@property\ndef total(self):\n    return self.total", "@total.setter\ndef total(self, value):\n    self.total = value"]
valid: ["@property\ndef total(self):\n    return self._total"]
---
id: py-mock-assertion-misspelt
needs: [".called_", ".not_called", ".has_calls"]
severity: major
tests: true
harm: blind-test
message: This is not a mock assertion
note: Without the `assert_` prefix, the mock just returns another mock, which is true.
scenario: The code under test never makes the call, and the test passes.
remedy: Call `assert_called_once_with` or its like.
ko:
  message: mock의 검증 메서드가 아님
  note: "`assert_` 접두사가 없으면 mock은 참으로 평가되는 또 다른 mock을 돌려줄 뿐입니다."
  scenario: 대상 코드가 호출을 전혀 하지 않아도 테스트가 통과합니다.
  remedy: "`assert_called_once_with` 같은 메서드를 호출하세요."
rule:
  kind: call
  has: {field: function, regex: '\.(called_once|called_with|called_once_with|not_called|has_calls)$'}
  inside: {any: [{kind: assert_statement}, {kind: expression_statement}]}
invalid: ["assert send.called_once_with(mail)"]
valid: ["send.assert_called_once_with(mail)"]
