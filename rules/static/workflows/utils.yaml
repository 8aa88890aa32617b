# Matchers that any built-in workflow rule may name.
script:
  kind: block_mapping_pair
  regex: '^(run|script):'
# Triggers that outsiders can fire, and that run with the repository's secrets.
privileged:
  inside:
    stopBy: end
    kind: document
    has:
      has:
        has:
          kind: block_mapping_pair
          regex: '^["'']?on["'']?:'
          has: {stopBy: end, kind: string_scalar, regex: ^(pull_request_target|issues|issue_comment|discussion|discussion_comment|workflow_run)$}
gated:
  inside: {stopBy: end, kind: document, regex: 'author_association|environment:|[lL]abel|[pP]ermission-|head\.repo\.(full_name ==|fork)|actor ==|login ==|head_repository'}
