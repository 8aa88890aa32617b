id: conflict-markers
severity: major
certain: true
tests: true
harm: broken-file
message: Merge conflict markers are committed
note: The file still holds both sides of a conflict, with git's markers around them.
scenario: Whatever reads the file next meets the `<<<<<<<` line.
remedy: Resolve the conflict and delete the three marker lines.
ko:
  message: 병합 충돌 표시가 커밋됨
  note: 충돌한 양쪽 내용과 git의 충돌 표시가 파일에 그대로 남아 있습니다.
  scenario: 이 파일을 읽는 도구가 `<<<<<<<` 줄을 만나게 됩니다.
  remedy: 충돌을 해결하고 표시 줄 세 개를 지우세요.
