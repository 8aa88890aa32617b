id: py-migration-imports-model
needs: ["models import"]
severity: major
harm: migration
message: The data migration uses today's model
note: The imported class follows the newest code, not the schema at this point in history.
scenario: A later migration adds a column; on a fresh database this one then queries a column that does not exist yet.
remedy: Get the model with `apps.get_model`.
ko:
  message: 데이터 마이그레이션이 현재의 모델을 import함
  note: import한 클래스는 이 시점의 스키마가 아니라 최신 코드를 따릅니다.
  scenario: 나중에 컬럼이 추가되면 새 데이터베이스에서 이 마이그레이션이 아직 없는 컬럼을 조회합니다.
  remedy: "`apps.get_model`로 모델을 가져오세요."
files: [migrations/]
rule:
  all:
    - {kind: dotted_name, pattern: $MODEL, regex: '^[A-Z]'}
    - inside: {kind: import_from_statement, regex: '^from [a-z_.]*\.models import', not: {regex: ^from django}}
    - inside:
        stopBy: end
        kind: module
        regex: RunPython
        not: {regex: get_model}
        has: {stopBy: end, kind: attribute, regex: '^[A-Z][A-Za-z]*\.objects$'}
invalid: ["from shop.models import Order\ndef fill(apps, editor):\n    Order.objects.update(total=0)\nstep = RunPython(fill)"]
valid: ["from shop.models import State\ndef fill(apps, editor):\n    apps.get_model('shop', 'Order').objects.update(state=State.NEW)\nstep = RunPython(fill)"]
---
id: py-migration-unique-default
needs: ["AddField"]
severity: major
harm: migration
message: A unique column is added with one default for all rows
note: Django computes the default once, even a callable one, and writes it to every existing row.
scenario: The table has two rows, and the migration fails on the unique constraint.
remedy: Add the column as nullable, fill it row by row, then make it unique.
ko:
  message: 고유 컬럼을 모든 행에 같은 기본값으로 추가함
  note: Django는 기본값이 함수여도 한 번만 계산해 기존의 모든 행에 씁니다.
  scenario: 테이블에 행이 둘 이상 있으면 고유 제약 조건 위반으로 마이그레이션이 실패합니다.
  remedy: null을 허용해 컬럼을 추가하고 행마다 값을 채운 뒤 고유 제약을 거세요.
rule:
  kind: call
  all: [{regex: '^migrations\.AddField\('}, {regex: unique=True}, {regex: '[ (]default='}]
  not: {any: [{regex: default=None}, {inside: {regex: CreateModel}}]}
invalid: ["migrations.AddField('order', 'key', models.UUIDField(default=uuid.uuid4, unique=True))"]
valid: ["migrations.AddField('order', 'key', models.UUIDField(null=True, unique=True))"]
---
id: py-migration-required-column
needs: ["add_column"]
severity: major
harm: migration
message: A NOT NULL column is added without a server default
note: Existing rows have no value for it, and `default=` applies only in Python.
scenario: The table has a row, and the database rejects the migration.
remedy: Give it a `server_default`, or add it as nullable and fill it first.
ko:
  message: 서버 기본값 없이 NOT NULL 컬럼을 추가함
  note: 기존 행에는 채울 값이 없고 `default=`는 Python 쪽에서만 적용됩니다.
  scenario: 테이블에 행이 하나라도 있으면 데이터베이스가 마이그레이션을 거부합니다.
  remedy: "`server_default`를 주거나, null을 허용해 추가한 뒤 값을 먼저 채우세요."
rule:
  kind: call
  regex: '(?s)^(batch_)?op\.add_column\(.*nullable=False'
  not: {any: [{regex: 'server_default|Identity|Computed|autoincrement=True'}, {inside: {stopBy: end, kind: function_definition, regex: ^def downgrade}}]}
invalid: ["op.add_column('orders', sa.Column('state', sa.String(), nullable=False))"]
valid: ["op.add_column('orders', sa.Column('state', sa.String(), nullable=False, server_default='new'))"]
---
id: py-migration-concurrent-in-transaction
needs: ["Concurrently", "CONCURRENTLY"]
severity: major
certain: true
harm: migration
message: A concurrent index operation runs inside a transaction
note: PostgreSQL refuses it there, and Django migrations are atomic by default.
scenario: "`migrate` reaches this operation and fails."
remedy: Set `atomic = False` on the migration.
ko:
  message: 동시 인덱스 작업을 트랜잭션 안에서 실행함
  note: PostgreSQL은 트랜잭션 안에서 이를 거부하고, Django 마이그레이션은 기본적으로 트랜잭션으로 실행됩니다.
  scenario: "`migrate`가 이 작업에서 실패합니다."
  remedy: 마이그레이션에 `atomic = False`를 지정하세요.
rule:
  kind: call
  regex: '(?s)^([a-z.]+\.)?(Add|Remove)IndexConcurrently\(|^migrations\.RunSQL\(.*INDEX CONCURRENTLY'
  inside: {stopBy: end, kind: class_definition, regex: '^class Migration\(migrations\.Migration\)', not: {regex: 'atomic\b[^=\n]*=|COMMIT'}}
invalid: ["class Migration(migrations.Migration):\n    operations = [AddIndexConcurrently('order', index)]"]
valid: ["class Migration(migrations.Migration):\n    atomic = False\n    operations = [AddIndexConcurrently('order', index)]"]
---
id: py-migration-drops-and-adds
needs: ["RemoveField"]
severity: major
harm: migration
message: The field $FIELD is dropped and added again, which erases its data
note: No step copies the old values.
scenario: The migration runs, and every row gets the new field's default.
remedy: Use `AlterField`, or copy the data in between.
ko:
  message: $FIELD 필드를 지웠다가 다시 추가해 데이터가 사라짐
  note: 기존 값을 옮기는 단계가 없습니다.
  scenario: 마이그레이션을 적용하면 모든 행이 새 필드의 기본값으로 바뀝니다.
  remedy: "`AlterField`를 쓰거나 중간에 데이터를 복사하세요."
rule:
  all:
    - pattern: migrations.RemoveField(model_name=$MODEL, name=$FIELD)
    - precedes: {stopBy: end, pattern: "migrations.AddField(model_name=$MODEL, name=$FIELD, $$$)"}
    - not: {inside: {stopBy: end, kind: class_definition, regex: 'RunPython|RunSQL|SeparateDatabase|replaces|GeneratedField'}}
invalid: ["[migrations.RemoveField(model_name='order', name='total'), migrations.AddField(model_name='order', name='total', field=f)]"]
valid: ["[migrations.RemoveField(model_name='order', name='old'), migrations.AddField(model_name='user', name='total', field=f)]"]
---
id: py-queryset-result-dropped
needs: [".filter(", ".exclude(", ".order_by("]
severity: major
harm: wrong-result
message: The narrowed query is thrown away
note: The method returns a new query, and leaves the original as it was.
scenario: The original query runs later, and returns rows that should have been left out.
remedy: Assign the result.
ko:
  message: 조건을 건 쿼리를 버림
  note: 이 메서드는 새 쿼리를 돌려줄 뿐 원래 쿼리를 바꾸지 않습니다.
  scenario: 나중에 원래 쿼리가 실행되어 빠져야 할 행까지 반환됩니다.
  remedy: 결과를 변수에 대입하세요.
rule:
  kind: call
  inside: {kind: expression_statement}
  has: {field: function, regex: '^([a-z_]*(queryset|qs)|[A-Z][A-Za-z]*\.objects)\.(filter|exclude|order_by)$'}
  not: {inside: {stopBy: {matches: function}, kind: try_statement}}
invalid: ["if owner:\n    queryset.filter(owner=owner)"]
valid: ["queryset = queryset.filter(owner=owner)", "queryset.filter(owner=owner).delete()"]
---
id: py-query-with-python-logic
needs: ["Q(", ".filter(", ".where("]
severity: major
harm: wrong-result
message: A Python operator drops part of the query
note: Python evaluates `and`, `or` and `is` itself, so the database never sees that condition.
scenario: Rows come back as if the condition were missing or fixed.
remedy: Use `&` and `|`, and `.is_(None)` for NULL.
ko:
  message: Python 연산자 때문에 쿼리 조건이 빠짐
  note: "`and`, `or`, `is`는 Python이 먼저 평가하므로 그 조건은 데이터베이스에 전달되지 않습니다."
  scenario: 조건이 없거나 고정된 것처럼 행이 반환됩니다.
  remedy: "`&`와 `|`를 쓰고 NULL은 `.is_(None)`으로 비교하세요."
utils:
  column-test: {kind: comparison_operator, regex: '^[A-Z][a-z][A-Za-z]*\.[a-z_]+ '}
rule:
  any:
    - {kind: boolean_operator, all: [{has: {field: left, pattern: Q($$$)}}, {has: {field: right, pattern: Q($$$)}}]}
    - inside: {kind: argument_list, follows: {regex: \.(filter|where)$}}
      any:
        - {kind: boolean_operator, has: {field: left, matches: column-test}}
        - {matches: column-test, regex: ' is (not )?None$'}
invalid: ["Order.objects.filter(Q(paid=True) and Q(owner=user))", "query.filter(User.deleted is None)", "query.filter(User.id == 1 and User.active)"]
valid: ["Order.objects.filter(Q(paid=True) & Q(owner=user))", "query.filter(User.deleted.is_(None))"]
---
id: py-get-or-create-tuple
needs: ["_or_create("]
severity: major
harm: crash
message: "`$ROW` is a pair, not the object"
note: The call returns the object and whether it was created.
scenario: Reading an attribute of `$ROW` raises AttributeError.
remedy: Unpack it, as in `$ROW, _ = ...`.
ko:
  message: "`$ROW` 변수는 객체가 아니라 튜플임"
  note: 이 호출은 객체와 생성 여부를 함께 돌려줍니다.
  scenario: 변수의 속성을 읽으면 AttributeError가 발생합니다.
  remedy: "`$ROW, _ = ...`처럼 풀어서 받으세요."
rule:
  kind: assignment
  all:
    - has: {field: right, kind: call, has: {field: function, regex: \.objects\.(get|update)_or_create$}}
    - has: {field: left, kind: identifier, pattern: $ROW}
    - inside: {precedes: {stopBy: end, has: {stopBy: end, pattern: $ROW.$_}}}
invalid: ["tag = Tag.objects.get_or_create(name=name)\nprint(tag.pk)"]
valid: ["tag, _ = Tag.objects.get_or_create(name=name)\nprint(tag.pk)"]
---
id: py-http-error-returned
needs: ["return HTTPException", "return Http404", "return PermissionDenied", "return ValidationError", "raise HttpResponse", "raise Response", "raise JsonResponse"]
severity: major
harm: lost-error
message: "`return` and `raise` are mixed up"
note: The framework needs exceptions raised and responses returned.
scenario: The error case happens, and the client gets a 200 or a 500 in place of the intended status.
remedy: Raise the exception, or return the response.
ko:
  message: "`return`과 `raise`를 뒤바꿔 씀"
  note: 예외는 raise하고 응답은 return해야 프레임워크가 처리합니다.
  scenario: 오류 상황에서 클라이언트가 의도한 상태 코드 대신 200이나 500을 받습니다.
  remedy: 예외는 raise하고 응답은 return하세요.
rule:
  any:
    - {kind: raise_statement, regex: '^raise (HttpResponse(Forbidden|NotFound|BadRequest|Redirect)?|JsonResponse|Response)\('}
    - kind: return_statement
      regex: '^return (HTTPException|Http404|PermissionDenied|ValidationError)\b'
      inside:
        stopBy: {matches: function}
        kind: function_definition
        any:
          - follows: {stopBy: end, regex: '^@[a-z_]+\.(get|post|put|patch|delete|route)\('}
          - regex: '^(async )?def (get|post|put|patch|delete|clean[a-z_]*|validate[a-z_]*)\(self'
invalid: ["@app.get('/a')\ndef read():\n    return HTTPException(404)", "raise HttpResponseForbidden()"]
valid: ["def not_found():\n    return HTTPException(404)"]
