# Kingfisher rules that add to its built-in ones.
rules:
  # Only marks a place quickly. assignments.py decides whether the value there is a secret.
  - id: reviewbot.assignment
    name: Assigned credential
    confidence: medium
    min_entropy: 0
    pattern: |-
      (?i)((?:pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?)\\?["'\]]{0,2}[ \t]{0,40}(?:[:=]|:=|=>|,|:[ \t]?&?[a-z]{3,9}[ \t]?=)[ \t]{0,40}[bru]?\\?["'`]?[^\s"'`]{6})
  # The same, where the value is on the next line, or in XML or SQL.
  - id: reviewbot.assignment-apart
    name: Assigned credential
    confidence: medium
    min_entropy: 0
    pattern: |-
      (?i)((?:pass(?:word|wd|phrase)?|pwd|secret|token|key|credentials?)(?:>|[ ]'|["']?[ ]?[:=][ ]?\(?\n[ \t]{0,40}["'`]|["']?\n[ ]{0,40}value:[ ]["']?)[^\s"'`]{6})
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
  - id: reviewbot.bearer-token
    name: Literal authorization header
    confidence: medium
    min_entropy: 3.8
    pattern: |-
      (?i)authorization["'\]]{0,2}[ \t]{0,4}[:=,][ \t]{0,4}["'`]?(?:bearer|basic|token)[ ]([a-z0-9._~+/=-]{20,900})
