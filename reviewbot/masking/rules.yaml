# Kingfisher rules that add to its built-in ones.
rules:
  # The built-in rule reports a key id only beside its secret key.
  - id: reviewbot.aws-access-key
    name: AWS access key
    confidence: high
    min_entropy: 2.5
    pattern: |-
      \b((?:AKIA|ASIA)[A-Z0-9]{16})\b
  # The built-in rules want each vendor's exact length and alphabet, which change over time.
  - id: reviewbot.api-token
    name: Token with a vendor's prefix
    confidence: high
    min_entropy: 3.5
    pattern: |-
      \b((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-(?:ant|proj|svcacct|or)-|[sr]k_live_)[A-Za-z0-9_-]{20,250})
  # The next two replace built-in rules whose long counted repeats take most of the time to compile.
  # This one differs only in that the token may be longer than 2,048 characters.
  - id: betterleaks.aws-session-token
    name: AWS session token
    confidence: medium
    pattern: |-
      \b(?i:AWS[_-]?(?:SESSION|SECURITY)[_-]?TOKEN)\b["']?\s*[=:]\s*["']?([A-Za-z0-9/+=._-]{16,})(?:["'\s,;}]|$)
    depends_on_rule:
      - {rule_id: betterleaks.aws-access-token, variable: AKID, within: 5L, verify_candidates: true}
      - {rule_id: betterleaks.aws-secret-access-key, variable: AWS_SECRET_ACCESS_KEY, within: 5L, verify_candidates: true}
  # The built-in rule needs a file name, which Kingfisher is never given, so `positions.py` finds these
  # secrets. No scanned text has a NUL, so this pattern never matches.
  - id: betterleaks.kubernetes-secret-yaml
    name: Kubernetes Secret
    confidence: high
    pattern: |-
      (\x00never\x00)
