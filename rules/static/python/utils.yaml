# Matchers that any built-in Python rule may name.
function:
  any: [{kind: function_definition}, {kind: lambda}]
in-async-function:
  inside: {stopBy: {matches: function}, kind: function_definition, regex: ^async}
conditional:
  inside:
    stopBy: {matches: function}
    any: [{kind: if_statement}, {kind: except_clause}, {kind: conditional_expression}, {kind: case_clause}]
first-argument:
  nthChild: {position: 1, ofRule: {not: {kind: comment}}}
opaque:
  any: [{kind: call}, {kind: subscript}, {kind: attribute}, {kind: conditional_expression}]
request-input:
  any: [{kind: call}, {kind: subscript}, {kind: attribute}]
  regex: ^(self\.|flask\.)?request\.(GET|POST|COOKIES|args|form|values|json|data|body|query_params|path_params|cookies|get_json|get_data)\b
  not: {regex: type=}
# A variable that holds request input, and that nothing has checked or replaced.
request-variable:
  all:
    - {kind: identifier, pattern: $INPUT}
    - inside: {stopBy: {matches: function}, follows: {stopBy: end, has: {matches: sets-input, has: {field: right, matches: request-input}}}}
    - not: {inside: {stopBy: {matches: function}, any: [{matches: checks-input}, {follows: {stopBy: end, matches: cleans-input}}]}}
sets-input: {kind: assignment, has: {field: left, pattern: $INPUT}}
checks-input:
  any: [{kind: if_statement}, {kind: elif_clause}, {kind: assert_statement}, {kind: match_statement}]
  has: {nthChild: 1, regex: '[(]| in |==', has: {stopBy: end, pattern: $INPUT}}
cleans-input:
  any:
    - {matches: checks-input}
    - {regex: 'valid|check|ensure|assert|int\(|UUID\(', not: {matches: function}, has: {stopBy: end, kind: argument_list, has: {pattern: $INPUT}}}
    - has: {stopBy: end, matches: sets-input, not: {has: {field: right, any: [{matches: request-input}, {regex: '\.(strip|lower)\(\)$'}]}}}
untrusted:
  any:
    - {matches: request-input}
    - {matches: request-variable}
    - {kind: subscript, has: {field: value, matches: request-variable}}
    - {kind: call, has: {field: function, regex: \.get$, has: {field: object, matches: request-variable}}}
format-call:
  kind: call
  has: {field: function, kind: attribute, regex: \.format$, has: {field: object, matches: text}}
text:
  any: [{kind: string}, {kind: concatenated_string}]
built-text:
  any:
    - {matches: text, has: {stopBy: end, kind: interpolation}}
    - {kind: binary_operator, has: {field: operator, regex: '^[%+]$'}, regex: '^[fr]?["'']'}
    - {matches: format-call}
  not: {inside: {any: [{kind: concatenated_string}, {kind: binary_operator}]}}
text-with-input:
  matches: built-text
  any:
    - has: {stopBy: {matches: opaque}, matches: untrusted}
    - has: {field: arguments, has: {stopBy: {matches: opaque}, matches: untrusted}}
carries-input:
  any: [{matches: untrusted}, {matches: text-with-input}]
sql:
  regex: '(?s)^[fr]?["'']+\s*(SELECT\s.*\bFROM|INSERT\s+INTO|UPDATE\s.*\bSET|DELETE\s+FROM|(select\s.*\bfrom|update\s.*\bset|delete\s+from)\s.*\bwhere|insert\s+into\s.*\bvalues)\b'
shell-call:
  kind: call
  any:
    - has: {field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output|asyncio\.create_subprocess_shell)$'}
    - has: {field: arguments, has: {kind: keyword_argument, regex: '^shell\s*=\s*True$'}}
raises:
  has: {stopBy: end, kind: raise_statement}
broad-handler:
  kind: except_clause
  regex: '^except(\s*:|\s+(Base)?Exception\b)'
