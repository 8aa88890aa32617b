# The words of the secret scanner's findings. {kind}, {places} and {length} are filled in.
en:
  value:
    title: "A secret is committed ({kind})"
    problem: "The change adds a credential in plain text at {places}. Its value was hidden from the models and from this report."
    impact: Anyone who can read the repository or its history can use it.
    reproduction: Read the value from any clone and present it to the service that issued it.
    recommendation: Revoke it, read the new one from the environment or a secret store, and remove the old one from the commits. Deleting it in a later commit leaves it in the history.
    verification: Search `git log -p` for the value and find nothing; the service refuses the old value.
    reasoning: A credential that others can read lets them past authentication.
  file:
    title: A file for credentials is committed
    problem: "{places} is a kind of file that holds credentials. No model saw it."
    impact: Anyone who can read the repository or its history can use what it holds.
    reproduction: Open the file in any clone and use the values in it.
    recommendation: Remove it from the commits, add it to .gitignore, and revoke what it held. Commit a copy without values, such as .env.example.
    verification: "`git log --all -- FILE` lists no commit."
    reasoning: Credentials that others can read are an exposure.
  # A credential that is known only by its name is described, so that the comparator can judge it unseen.
  shapes:
    random: The hidden value reads as random characters.
    mixed: The hidden value reads as words with digits or symbols.
    words: The hidden value reads as a word or an identifier.
    passphrase: The hidden value is several words with spaces between them.
    number: The hidden value is a number.
    length: It has at least {length} characters.
ko:
  value:
    title: "비밀 값이 커밋되었습니다 ({kind})"
    problem: "{places}에 자격 증명이 평문으로 추가되었습니다. 값은 모델과 이 보고서에서 가려졌습니다."
    impact: 저장소나 그 이력을 읽을 수 있는 사람은 누구나 이 값을 쓸 수 있습니다.
    reproduction: 아무 클론에서나 값을 읽어 발급한 서비스에 제시합니다.
    recommendation: 값을 폐기하고, 새 값은 환경 변수나 비밀 저장소에서 읽고, 커밋에서 이전 값을 제거하세요. 다음 커밋에서 지우기만 하면 이력에 남습니다.
    verification: "`git log -p`에서 값이 검색되지 않고, 서비스가 이전 값을 거부하는지 확인합니다."
    reasoning: 다른 사람이 읽을 수 있는 자격 증명은 인증 우회로 이어집니다.
  file:
    title: 자격 증명 파일이 커밋되었습니다
    problem: "{places}은(는) 자격 증명을 담는 종류의 파일입니다. 모델에는 전달되지 않았습니다."
    impact: 저장소나 그 이력을 읽을 수 있는 사람은 누구나 그 내용을 쓸 수 있습니다.
    reproduction: 아무 클론에서나 파일을 열어 그 안의 값을 사용합니다.
    recommendation: 커밋에서 파일을 제거하고 .gitignore에 추가한 뒤 담겨 있던 값을 폐기하세요. .env.example처럼 값이 없는 사본을 커밋하세요.
    verification: "`git log --all -- FILE`에 커밋이 나오지 않는지 확인합니다."
    reasoning: 다른 사람이 읽을 수 있는 자격 증명은 노출에 해당합니다.
  shapes:
    random: 가려진 값은 무작위 문자열로 보입니다.
    mixed: 가려진 값은 숫자나 기호가 섞인 단어로 보입니다.
    words: 가려진 값은 단어나 식별자로 보입니다.
    passphrase: 가려진 값은 공백으로 구분된 여러 단어입니다.
    number: 가려진 값은 숫자입니다.
    length: "길이는 {length}자 이상입니다."
