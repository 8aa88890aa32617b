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
# A variable that holds request input, with no check or new value between the assignment and here.
request-variable:
  all:
    - {kind: identifier, pattern: $INPUT}
    - inside:
        stopBy: {matches: function}
        follows:
          stopBy:
            any:
              - has: {kind: assignment, has: {field: left, pattern: $INPUT}}
              - {kind: expression_statement, regex: '^[a-z_.]*(valid|check|ensure|assert)', has: {stopBy: end, pattern: $INPUT}}
              - {matches: checks-input}
          has: {kind: assignment, all: [{has: {field: left, pattern: $INPUT}}, {has: {field: right, matches: request-input}}]}
    - not: {inside: {stopBy: {matches: function}, matches: checks-input}}
checks-input:
  any: [{kind: if_statement}, {kind: elif_clause}, {kind: assert_statement}]
  has:
    nthChild: 1
    has: {stopBy: end, pattern: $INPUT}
    regex: '[(]| in |=='
untrusted:
  any: [{matches: request-input}, {matches: request-variable}]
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
