id: actions-script-injection
needs: ["github.event.", "github.head_ref"]
severity: critical
certain: true
harm: code-execution
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: Text that an outsider writes is pasted into a script
note: "`${{ }}` is replaced before the script runs, so a title, comment or branch name becomes code."
scenario: Someone opens an issue or pull request with `"; id #` in that text, and the runner executes it with the job's token.
remedy: Put the value in `env:`, and read it as a quoted variable.
ko:
  message: 외부인이 쓴 글이 스크립트에 그대로 들어감
  note: "`${{ }}`는 스크립트가 실행되기 전에 치환되므로 제목, 댓글, 브랜치 이름이 코드가 됩니다."
  scenario: 누군가 그 자리에 `"; id #`를 넣어 이슈나 PR을 열면 러너가 잡의 토큰 권한으로 실행합니다.
  remedy: 값을 `env:`에 넣고 따옴표로 감싼 변수로 읽으세요.
rule:
  matches: script
  regex: '\$\{\{\s*github\.event\.((issue|pull_request|discussion)\.(title|body)|(comment|review)\.body|pull_request\.head\.(ref|label)|workflow_run\.(head_branch|display_title|head_commit\.message))\s*\}\}'
  has: {field: value, not: {has: {kind: block_mapping}}}
  all: [{matches: privileged}]
doubt: {matches: gated}
invalid:
  - |
    on: issues
    jobs:
      greet:
        steps:
          - run: echo "${{ github.event.issue.title }}"
valid:
  - |
    on: issues
    jobs:
      greet:
        steps:
          - run: echo "$TITLE"
            env:
              TITLE: ${{ github.event.issue.title }}
---
id: actions-unquoted-event-text
needs: ["github.event.", "github.head_ref"]
severity: major
certain: true
harm: code-execution
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: A title, message or branch name is pasted into a script
note: "`${{ }}` is replaced before the script runs, so quotes and `$(...)` in the text become code."
scenario: A pull request's title or a commit's message holds a quote or a backtick, and the step breaks or runs it.
remedy: Put the value in `env:`, and read it as a quoted variable.
ko:
  message: 제목, 메시지, 브랜치 이름이 스크립트에 그대로 들어감
  note: "`${{ }}`는 스크립트가 실행되기 전에 치환되므로 글 속의 따옴표와 `$(...)`가 코드가 됩니다."
  scenario: PR 제목이나 커밋 메시지에 따옴표나 백틱이 있으면 단계가 깨지거나 그 내용이 실행됩니다.
  remedy: 값을 `env:`에 넣고 따옴표로 감싼 변수로 읽으세요.
rule:
  matches: script
  regex: '\$\{\{\s*github\.(head_ref|event\.((issue|pull_request|discussion)\.(title|body)|(comment|review)\.body|pull_request\.head\.(ref|label)|head_commit\.message))\s*(\}\}|[|][|])'
  has: {field: value, not: {has: {kind: block_mapping}}}
doubt:
  any: [{matches: gated}, {not: {regex: '\.(title|body)\s*\}\}'}}]
invalid: ['- run: git push origin ${{ github.head_ref }}']
valid: ['- run: echo ${{ github.event.pull_request.number }}']
---
id: actions-runs-untrusted-checkout
needs: ["pull_request_target", "head.sha", "head.ref", "head_ref", "refs/pull/"]
severity: critical
harm: code-execution
files: ["**/.github/workflows/*"]
message: A fork's code is built with the repository's secrets
note: "`pull_request_target` runs with secrets and a write token, and this job checks out and runs the pull request's code."
scenario: A fork changes a build script, opens a pull request, and reads the token.
remedy: Build under `pull_request`, and do the privileged part in a separate `workflow_run`.
ko:
  message: 포크의 코드를 저장소의 시크릿과 함께 빌드함
  note: "`pull_request_target`은 시크릿과 쓰기 토큰을 가지고 실행되는데, 이 잡은 PR의 코드를 받아 실행합니다."
  scenario: 포크에서 빌드 스크립트를 고쳐 PR을 열면 토큰을 읽어 갈 수 있습니다.
  remedy: 빌드는 `pull_request`에서 하고 권한이 필요한 부분은 별도의 `workflow_run`으로 분리하세요.
rule:
  kind: block_mapping_pair
  regex: '^ref:.*(pull_request\.head\.(sha|ref)|github\.head_ref|refs/pull/)'
  not: {matches: gated}
  all:
    - inside: {stopBy: end, kind: document, has: {stopBy: end, kind: string_scalar, regex: ^pull_request_target$}}
    - inside:
        stopBy: {kind: block_sequence_item}
        kind: block_sequence_item
        regex: actions/checkout
        precedes: {stopBy: end, regex: '(?s)uses: \./|run:.*(\b(npm|pnpm|yarn|make|pip|pytest|tox|mvn|gradlew?|cargo|bundle|go (test|run|generate))\b|\./)'}
invalid:
  - |
    on: pull_request_target
    jobs:
      test:
        steps:
          - uses: actions/checkout@v4
            with:
              ref: ${{ github.event.pull_request.head.sha }}
          - run: npm ci
valid:
  - |
    on: pull_request
    jobs:
      test:
        steps:
          - uses: actions/checkout@v4
            with:
              ref: ${{ github.event.pull_request.head.sha }}
          - run: npm ci
---
id: actions-condition-always-true
needs: ["if:"]
severity: major
certain: true
harm: broken-workflow
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: The condition is always true
note: Text outside `${{ }}` turns the whole condition into a string, and a string that is not empty is true.
scenario: The step or job runs on every event, also where the condition should stop it.
remedy: Put the whole condition inside one `${{ }}`, or use none.
ko:
  message: 조건이 항상 참임
  note: "`${{ }}` 밖에 글자가 있으면 조건 전체가 문자열이 되고, 비어 있지 않은 문자열은 참입니다."
  scenario: 조건이 막아야 할 이벤트에서도 단계나 잡이 실행됩니다.
  remedy: 조건 전체를 `${{ }}` 하나에 넣거나 아예 쓰지 마세요.
rule:
  kind: block_mapping_pair
  regex: '^if:'
  has: {field: value, regex: '\}\}\s*(&&|[|][|]|[=!]=)|(&&|[|][|]|[=!]=)\s*\$\{\{'}
invalid: ["if: ${{ github.ref }} == 'refs/heads/main'", "if: always() && ${{ inputs.deploy }}"]
valid: ["if: ${{ github.ref == 'refs/heads/main' && inputs.deploy }}"]
---
id: actions-or-with-literal
needs: ["|| '"]
severity: major
certain: true
harm: broken-workflow
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: The condition is always true
note: The text after `||` stands alone and is not compared with anything.
scenario: The step or job runs for a value that equals neither option.
remedy: Repeat the comparison for each option.
ko:
  message: 조건이 항상 참임
  note: "`||` 뒤의 문자열은 아무것과도 비교되지 않고 그 자체로 참입니다."
  scenario: 어느 쪽과도 같지 않은 값에도 단계나 잡이 실행됩니다.
  remedy: 선택지마다 비교식을 적으세요.
rule:
  kind: block_mapping_pair
  regex: '^if:[^(]*== ''[^'']*'' [|][|] ''[^'']+''\s*(\}\})?$'
invalid: ["if: github.ref_name == 'main' || 'release'"]
valid: ["if: github.ref_name == 'main' || github.ref_name == 'release'"]
---
id: actions-secrets-in-condition
needs: ["secrets."]
severity: major
certain: true
harm: broken-workflow
files: ["**/.github/workflows/*"]
message: "`secrets` is not available in `if`"
note: GitHub rejects a workflow that names it there.
scenario: The next push fails with "Unrecognized named-value", and no job runs.
remedy: Copy the secret into the job's `env`, and test that.
ko:
  message: "`if`에서는 `secrets`를 쓸 수 없음"
  note: 조건에 `secrets`를 쓴 워크플로는 GitHub가 거부합니다.
  scenario: 다음 푸시에서 "Unrecognized named-value" 오류가 나고 어떤 잡도 실행되지 않습니다.
  remedy: 시크릿을 잡의 `env`에 담고 그 값을 검사하세요.
rule:
  kind: block_mapping_pair
  regex: '^if:'
  has: {field: value, regex: '(^|[ (!{])secrets\.[A-Z]'}
invalid: ["if: ${{ secrets.DEPLOY_KEY != '' }}"]
valid: ["if: needs.check-secrets.outputs.found == 'true'"]
---
id: actions-short-ref-compared
needs: ["github.ref "]
severity: major
harm: broken-workflow
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: "`github.ref` is compared with a bare branch name"
note: It holds the full name, such as `refs/heads/main`.
scenario: A push to that branch does not satisfy the comparison.
remedy: Use `github.ref_name`, or the full name.
ko:
  message: "`github.ref`를 짧은 브랜치 이름과 비교함"
  note: "`github.ref`에는 `refs/heads/main` 같은 전체 이름이 들어 있습니다."
  scenario: 그 브랜치에 푸시해도 비교가 일치하지 않습니다.
  remedy: "`github.ref_name`을 쓰거나 전체 이름과 비교하세요."
rule:
  kind: block_mapping_pair
  regex: '^if:[^#]*github\.ref [=!]= ''(main|master|develop|production|release)'''
invalid: ["if: github.ref == 'main'"]
valid: ["if: github.ref == 'refs/heads/main'"]
---
id: actions-unknown-step
needs: ["steps."]
severity: major
harm: broken-workflow
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: Outputs are read, but no step in this job has an `id`
note: An unknown step's outputs are empty, without an error.
scenario: The value is an empty string, so a condition is never met or a command gets no argument.
remedy: Give the producing step its `id`; for another job's output, use `needs`.
ko:
  message: 출력을 읽지만 이 잡에는 `id`가 있는 단계가 없음
  note: 존재하지 않는 단계의 출력은 오류 없이 빈 값이 됩니다.
  scenario: 값이 빈 문자열이라 조건이 성립하지 않거나 명령에 인자가 빠집니다.
  remedy: 값을 만드는 단계에 `id`를 붙이세요. 다른 잡의 출력이라면 `needs`를 쓰세요.
rule:
  any: [{kind: string_scalar}, {kind: block_scalar}, {kind: double_quote_scalar}, {kind: single_quote_scalar}]
  regex: '(^|[ ({!])steps\.[A-Za-z_-]+\.outputs\.'
  inside: {stopBy: end, kind: block_mapping_pair, regex: '^steps:', not: {regex: '\bid["'']?:|(- |: )\*'}}
invalid: ["steps:\n  - run: echo tag=1 >> $GITHUB_OUTPUT\n  - run: push ${{ steps.meta.outputs.tag }}"]
valid: ["steps:\n  - id: meta\n    run: echo tag=1 >> $GITHUB_OUTPUT\n  - run: push ${{ steps.meta.outputs.tag }}"]
---
id: actions-version-as-number
needs: ["-version"]
severity: major
harm: broken-workflow
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: YAML reads the version $MATCH as a number
note: The final zero is dropped.
scenario: "`3.10` asks for version 3.1, and the set-up step fails or installs the wrong one."
remedy: Put the version in quotes.
ko:
  message: YAML이 버전 $MATCH 값을 숫자로 읽음
  note: 끝자리의 0이 사라집니다.
  scenario: "`3.10`은 3.1 버전을 요청하므로 설치 단계가 실패하거나 엉뚱한 버전이 설치됩니다."
  remedy: 버전을 따옴표로 감싸세요.
rule:
  kind: float_scalar
  regex: '^[0-9]\.[1-9]0$'
  inside: {stopBy: {kind: block_mapping_pair}, kind: block_mapping_pair, regex: '^(python|go)-version:'}
invalid: ["python-version: [3.9, 3.10]"]
valid: ["python-version: ['3.10', 3.11]"]
---
id: actions-disabled-command
needs: ["::set-env", "::add-path", "ACTIONS_ALLOW_UNSECURE_COMMANDS"]
severity: major
harm: broken-workflow
files: ["**/.github/workflows/*", action.yml, action.yaml]
message: The step relies on `set-env` or `add-path`
note: GitHub disabled both, because any printed line could change the job's environment.
scenario: The step fails; or, with the commands allowed again, logged text sets variables for later steps.
remedy: Append to the file that `GITHUB_ENV` or `GITHUB_PATH` names.
ko:
  message: "`set-env`나 `add-path` 명령에 의존함"
  note: 출력된 어떤 줄이든 잡의 환경을 바꿀 수 있어 GitHub가 두 명령을 막았습니다.
  scenario: 단계가 실패하고, 명령을 다시 허용하면 로그에 찍힌 글이 이후 단계의 변수를 바꿉니다.
  remedy: "`GITHUB_ENV`나 `GITHUB_PATH`가 가리키는 파일에 덧붙이세요."
rule:
  kind: block_mapping_pair
  regex: '(?s)^run:.*echo .?::(set-env |add-path::)|^ACTIONS_ALLOW_UNSECURE_COMMANDS: .?true'
invalid: ['run: echo "::set-env name=TAG::1"']
valid: ['run: echo "TAG=1" >> "$GITHUB_ENV"']
---
id: actions-all-secrets-exposed
needs: ["(secrets)"]
severity: major
harm: exposure
files: ["**/.github/workflows/*"]
message: The step receives every secret
note: "`toJSON(secrets)` hands over all of the repository's and the organisation's secrets."
scenario: One compromised action or dependency in this step reads them all.
remedy: Pass only the secrets that the step needs, by name.
ko:
  message: 단계에 모든 시크릿이 전달됨
  note: "`toJSON(secrets)`는 저장소와 조직의 시크릿을 전부 넘깁니다."
  scenario: 이 단계의 액션이나 의존성 하나만 침해되어도 모든 시크릿이 유출됩니다.
  remedy: 필요한 시크릿만 이름으로 지정해 넘기세요.
rule:
  any: [{kind: string_scalar}, {kind: block_scalar}, {kind: double_quote_scalar}, {kind: single_quote_scalar}]
  regex: 'to(JSON|Json)\(secrets\)'
invalid: ["ALL: ${{ toJSON(secrets) }}"]
valid: ["TOKEN: ${{ secrets.TOKEN }}"]
