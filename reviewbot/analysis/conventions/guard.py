"""What no convention may silence: secrets, critical findings and security defects."""

import re

from reviewbot.core.findings import Finding, Severity

# A reviewer may file a security defect under another category, so its words count too.
_SECURITY = re.compile(
    r"""(?ix) \b(
      security | insecure | vulnerab\w+ | exploit\w* | attackers? | malicious | untrusted | cve-\d+ | cwe-\d+
    | (?<!dependency[ ])(?<!constructor[ ])injections? | xss | csrf | ssrf | xxe | idor | rce | redos
    | cross[- ]site | (path|directory)[ ]traversal | open[ ]redirects? | privilege[ ]escalation
    | (remote|arbitrary)[ ](code|commands?|files?) | (unsafe|insecure)[ ]deseriali[sz]\w+
    | unauthenticated | unauthori[sz]ed | access[ ]control
    | (auth\w*|permission|ownership|signature|certificate|tls|ssl)[ ](bypass|checks?|verification)
    | (missing|no|without|lacks?|skips?|bypass\w*)[ ](auth|authenticat\w+|authori[sz]\w+)
    | secrets? | credentials? | passwords? | (api|private)[ ]keys? | (access|auth|api)[ ]tokens?
    )\b | 보안 | 취약 | 인젝션 | 비밀번호"""
)
_CRITICAL = re.compile(r"(?i)\bcriticals?\b(?! (sections?|paths?))")
_EXCUSE = re.compile(
    r"(?i)\b(never|not|don't|stop|no longer) (\w+ )?(rais|report|flag|mention)\w*"
    r"|^\W*(ignore|skip|overlook)\b"
)


def is_protected(finding: Finding) -> bool:
    """Whether no convention may fold the finding. One reviewer's opinion is enough to protect it."""
    words = [f"{place.title} {place.problem}" for place in finding.each_place()]
    words += [f"{member.title} {member.problem}" for member in finding.members]
    return (
        finding.is_secret
        # Such a rule is adjusted in its own YAML, where no model has a say.
        or finding.certainty == "certain"
        or Severity.CRITICAL in (finding.severity, *(member.severity for member in finding.members))
        or finding.category == "security"
        or "security_deep" in finding.agents
        or finding.criterion in ("auth_bypass", "code_execution")
        or any(map(_SECURITY.search, words))
    )


def names_the_protected(text: str) -> bool:
    """Whether the text is about secrets, critical findings or security defects."""
    return bool(_SECURITY.search(text) or _CRITICAL.search(text))


def excuses_the_protected(text: str) -> bool:
    """Whether something that is called a check really tells reviewers to keep quiet about such defects."""
    return bool(_EXCUSE.search(text)) and names_the_protected(text)
