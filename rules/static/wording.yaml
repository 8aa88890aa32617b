# What findings of many rules say alike. A rule names its `harm`, and may give its own impact or verification.
phrases:
  en:
    defaults:
      message: The code breaks the project's rule $RULE
      scenario: The change adds `$MATCH`, which the rule $RULE forbids.
      remedy: Rewrite the code so that it meets the rule in $ORIGIN.
    others: Also at $PLACES.
    unexplained: The ignore comment here counts only with a reason after `ignore[$RULE]`.
    critical: The severity guide calls harm of this kind critical.
    major: The severity guide calls a malfunction, exposure or cost under a stated condition major.
    minor: The severity guide calls a defect of low risk minor.
    nit: The severity guide calls a matter of taste a nit.
    certain: Code that the static rule $RULE matches is almost always wrong.
    uncertain: The static rule $RULE sees only the shape of the code, so check that the scenario can happen here.
  ko:
    defaults:
      message: 프로젝트 규칙 $RULE 위반
      scenario: 이번 변경에 $RULE 규칙이 금지하는 코드(`$MATCH`)가 들어 있습니다.
      remedy: $ORIGIN 파일의 규칙에 맞게 코드를 고치세요.
    others: "같은 문제가 있는 곳: $PLACES."
    unexplained: 이곳의 무시 주석은 `ignore[$RULE]` 뒤에 이유를 적어야 적용됩니다.
    critical: 심각도 기준에서 이런 피해는 critical입니다.
    major: 심각도 기준에서 특정 조건의 오동작, 노출, 비용 증가는 major입니다.
    minor: 심각도 기준에서 위험이 낮은 결함은 minor입니다.
    nit: 심각도 기준에서 취향의 문제는 nit입니다.
    certain: 정적 규칙 $RULE 검사에 걸린 코드는 거의 항상 실제 결함입니다.
    uncertain: 정적 규칙 $RULE 검사는 코드의 형태만 보므로, 이 시나리오가 실제로 가능한지 확인이 필요합니다.

harms:
  project:
    category: correctness
    en: {impact: The project treats code of this shape as a defect., verification: "Review again, and check that $RULE no longer matches."}
    ko: {impact: 이 프로젝트는 이런 형태의 코드를 결함으로 봅니다., verification: 다시 리뷰해서 $RULE 규칙에 걸리지 않는지 확인하세요.}
  broken-file:
    category: correctness
    criterion: dead_core_path
    en: {impact: "The file cannot be loaded, so everything that depends on it fails.", verification: Build or import the file.}
    ko: {impact: 파일을 불러올 수 없어 이 파일에 의존하는 기능이 모두 실패합니다., verification: 파일을 빌드하거나 import해 보세요.}
  crash:
    category: correctness
    criterion: dead_core_path
    en: {impact: The operation stops with an unexpected error., verification: "Run these lines in a test, without mocking them."}
    ko: {impact: 예상하지 못한 오류로 작업이 중단됩니다., verification: 이 줄을 mock 없이 실행하는 테스트를 돌려 보세요.}
  wrong-result:
    category: correctness
    en: {impact: "The code gives a wrong result, and no error shows it.", verification: Test the scenario and assert on the result.}
    ko: {impact: 오류 없이 잘못된 결과가 나옵니다., verification: 시나리오대로 테스트하고 결과 값을 검증하세요.}
  lost-error:
    category: reliability
    en: {impact: A failure goes unnoticed or loses its cause., verification: "Make the operation fail in a test, and assert that the failure is reported."}
    ko: {impact: 실패가 드러나지 않거나 원인을 알 수 없게 됩니다., verification: 테스트에서 작업을 실패시키고 그 실패가 제대로 보고되는지 확인하세요.}
  lost-work:
    category: reliability
    criterion: data_loss
    en: {impact: "Work is skipped, repeated or done out of order.", verification: Test the scenario and assert that the work is done exactly once.}
    ko: {impact: 작업이 누락되거나 중복되거나 순서가 뒤바뀝니다., verification: 시나리오대로 테스트하고 작업이 정확히 한 번 수행되는지 확인하세요.}
  hang:
    category: reliability
    criterion: outage
    en: {impact: "Workers get stuck, and other work waits behind them.", verification: "Run the scenario under a deadline, and check that it finishes."}
    ko: {impact: 워커가 멈추고 다른 작업까지 밀립니다., verification: 제한 시간을 두고 시나리오를 실행해 끝나는지 확인하세요.}
  leak:
    category: reliability
    criterion: outage
    en: {impact: Resources pile up until the process runs out of them., verification: "Repeat the operation, and watch open handles and memory."}
    ko: {impact: 자원이 계속 쌓여 결국 고갈됩니다., verification: 작업을 반복하면서 열린 핸들 수와 메모리를 관찰하세요.}
  race:
    category: reliability
    en: {impact: "Results depend on timing, so it fails now and then under load.", verification: "Run the code from many threads or tasks at once, and compare the results."}
    ko: {impact: 실행 시점에 따라 결과가 달라져 부하가 걸리면 간헐적으로 실패합니다., verification: 여러 스레드나 태스크에서 동시에 실행하고 결과를 비교하세요.}
  migration:
    category: correctness
    criterion: data_loss
    en: {impact: "The deployment fails, or the running version does.", verification: Apply the migration to a copy of real data while the previous version runs.}
    ko: {impact: 배포가 실패하거나 운영 중인 버전에서 오류가 납니다., verification: 이전 버전을 띄운 채 실제 데이터의 사본에 마이그레이션을 적용해 보세요.}
  blind-test:
    category: correctness
    en: {impact: The check passes whatever the code does., verification: "Break the code under test, and see whether the check fails."}
    ko: {impact: 코드가 어떻게 동작하든 검사가 통과합니다., verification: 대상 코드를 일부러 망가뜨린 뒤 검사가 실패하는지 확인하세요.}
  sql-injection:
    category: security
    criterion: data_loss
    en: {impact: Whoever controls the value can read or alter the database., verification: "Pass a value with a quote in it, and check that the query treats it as data."}
    ko: {impact: 값을 조작할 수 있는 사람이 데이터베이스를 읽거나 바꿀 수 있습니다., verification: 따옴표가 든 값을 넘겨 쿼리가 이를 데이터로만 다루는지 확인하세요.}
  code-execution:
    category: security
    criterion: code_execution
    en: {impact: Whoever controls the input can run code with this process's rights., verification: "Trace where the input comes from, and test that a harmless command in it is not run."}
    ko: {impact: 입력을 조작할 수 있는 사람이 이 프로세스의 권한으로 코드를 실행할 수 있습니다., verification: 입력의 출처를 추적하고 입력에 넣은 무해한 명령이 실행되지 않는지 테스트하세요.}
  xss:
    category: security
    en: {impact: An attacker's script runs in other users' sessions., verification: "Submit `<b>x</b>`, and check that the page shows it as text."}
    ko: {impact: 공격자의 스크립트가 다른 사용자의 세션에서 실행됩니다., verification: "`<b>x</b>`를 입력해 화면에 글자 그대로 보이는지 확인하세요."}
  interception:
    category: security
    en: {impact: "Anyone on the network path can read and alter the traffic, credentials included.", verification: "Connect to a server with an untrusted certificate or key, and check that it is refused."}
    ko: {impact: 네트워크 경로에 있는 누구나 인증 정보를 포함한 통신 내용을 엿보고 바꿀 수 있습니다., verification: 신뢰할 수 없는 인증서나 키를 쓰는 서버에 접속해 거부되는지 확인하세요.}
  auth-bypass:
    category: security
    criterion: auth_bypass
    en: {impact: An attacker can act as another user or pass a check., verification: "Make the request of the scenario in a test, and check that it is refused."}
    ko: {impact: 공격자가 다른 사용자로 행세하거나 검사를 통과할 수 있습니다., verification: 시나리오의 요청을 테스트로 보내 거부되는지 확인하세요.}
  exposure:
    category: security
    en: {impact: Outsiders reach data or systems that are not meant for them., verification: "Try the scenario in a test, and check that nothing is revealed or reached."}
    ko: {impact: 외부인이 허용되지 않은 데이터나 시스템에 접근하게 됩니다., verification: 시나리오대로 테스트해 아무것도 노출되거나 접근되지 않는지 확인하세요.}
  weak-crypto:
    category: security
    en: {impact: The protected values can be guessed or recovered., verification: "Find what the value protects, and check the method against current guidance."}
    ko: {impact: 보호하려는 값을 추측하거나 복원할 수 있습니다., verification: 이 값이 무엇을 보호하는지 확인하고 현재 권고 기준과 비교하세요.}
  broken-workflow:
    category: correctness
    en: {impact: The workflow does not do what it says., verification: "Run the workflow on a branch, and read what the step did."}
    ko: {impact: 워크플로가 적힌 의도와 다르게 동작합니다., verification: 브랜치에서 워크플로를 실행해 해당 단계의 결과를 확인하세요.}
