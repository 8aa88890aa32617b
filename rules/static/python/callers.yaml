# Rules that reviewbot's own code decides, from the whole change.
id: py-removed-but-used
severity: major
certain: true
tests: true
harm: crash
message: "`$NAME` is gone, but still used here"
note: The change removes or renames `$NAME` ($SOURCE), and this code still refers to it.
scenario: Reaching this line raises ImportError, AttributeError or NameError.
remedy: Update this use, or keep the old name as an alias.
ko:
  message: 없어진 이름 `$NAME` 사용
  note: 이번 변경으로 `$NAME` 이름($SOURCE)이 삭제되거나 바뀌었는데 이 코드는 여전히 그 이름을 씁니다.
  scenario: 이 줄에 도달하면 ImportError, AttributeError 또는 NameError가 발생합니다.
  remedy: 이곳을 함께 고치거나 옛 이름을 별칭으로 남겨 두세요.
---
id: py-call-no-longer-fits
severity: major
certain: true
tests: true
harm: crash
message: This call does not fit the new signature of `$NAME`
note: "The change alters what `$NAME` ($SOURCE) takes, and this call does not match: $DETAIL."
scenario: Running `$MATCH` raises TypeError.
remedy: Update the call, or keep the signature compatible with a default value.
ko:
  message: "`$NAME`의 새 시그니처와 맞지 않는 호출"
  note: "이번 변경으로 `$NAME`($SOURCE)의 매개변수가 바뀌어 이 호출과 맞지 않습니다: $DETAIL."
  scenario: 이 호출(`$MATCH`)을 실행하면 TypeError가 발생합니다.
  remedy: 호출을 고치거나 기본값을 주어 시그니처의 호환성을 유지하세요.
