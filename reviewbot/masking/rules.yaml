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
