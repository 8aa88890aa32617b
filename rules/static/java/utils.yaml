# Matchers that any built-in Java rule may name.
function:
  any: [{kind: method_declaration}, {kind: constructor_declaration}, {kind: lambda_expression}]
request-input:
  kind: method_invocation
  regex: '^(req|request)\.get(Parameter|Header)\("[^"]*"\)$'
# A variable that holds request input, and that no condition in the method looks at.
request-variable:
  all:
    - {kind: identifier, pattern: $INPUT}
    - inside:
        stopBy: {kind: method_declaration}
        kind: method_declaration
        has:
          stopBy: end
          any:
            - {kind: formal_parameter, regex: '(?s)^@(RequestParam|PathVariable|RequestHeader|QueryParam|PathParam)\b.*\bString '}
            - {kind: variable_declarator, has: {field: value, matches: request-input}}
          has: {field: name, pattern: $INPUT}
          not: {regex: '@Pattern'}
        not:
          has:
            stopBy: end
            any:
              - {kind: assignment_expression, has: {field: left, pattern: $INPUT}}
              - {kind: method_invocation, regex: 'contains|matches|equals|[vV]alid|check', has: {stopBy: end, pattern: $INPUT}}
untrusted:
  any: [{matches: request-input}, {matches: request-variable}]
built-text:
  any:
    - {kind: binary_expression, regex: '^"', not: {inside: {kind: binary_expression}}}
    - {kind: method_invocation, regex: '^String\.format\(\s*"', has: {field: name, regex: ^format$}}
text-with-input:
  matches: built-text
  any:
    - has: {field: arguments, has: {matches: untrusted}}
    - has: {stopBy: {not: {kind: binary_expression}}, matches: untrusted}
carries-input:
  any: [{matches: untrusted}, {matches: text-with-input}]
sql:
  regex: '(?s)^(String\.format\(\s*)?"+\s*(SELECT\s.*\bFROM|INSERT\s+INTO|UPDATE\s.*\bSET|DELETE\s+FROM|(select\s.*\bfrom|update\s.*\bset|delete\s+from)\s.*\bwhere)\b'
