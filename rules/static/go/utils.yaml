# Matchers that any built-in Go rule may name.
function:
  any: [{kind: function_declaration}, {kind: method_declaration}, {kind: func_literal}]
leaves:
  any: [{kind: return_statement}, {kind: break_statement}, {kind: continue_statement}, {kind: goto_statement}]
request-input:
  kind: call_expression
  regex: '^((r|req|request)\.(URL\.Query\(\)\.Get|FormValue|PostFormValue|PathValue|Header\.Get)|c\.(Query|Param|PostForm|QueryParam|FormValue)|chi\.URLParam)\((r, )?"[^"]*"\)$'
# A variable that holds request input, and that nothing has checked or replaced.
request-variable:
  all:
    - {kind: identifier, pattern: $INPUT}
    - inside:
        stopBy: {matches: function}
        follows:
          stopBy: end
          kind: short_var_declaration
          all: [{has: {field: left, has: {pattern: $INPUT}}}, {has: {field: right, has: {matches: request-input}}}]
    - not: {inside: {stopBy: {matches: function}, any: [{matches: checks-input}, {follows: {stopBy: end, matches: checks-input}}]}}
checks-input:
  any:
    - {kind: assignment_statement, has: {field: left, has: {pattern: $INPUT}}}
    - kind: if_statement
      has: {not: {any: [{kind: block}, {regex: '^[A-Za-z]+ [=!]= ""$'}]}, has: {stopBy: end, pattern: $INPUT}}
      not: {regex: '^if [^{]*\.(Query|Exec|Run)'}
    - {kind: expression_switch_statement, has: {field: value, pattern: $INPUT}}
    - {kind: short_var_declaration, regex: '[vV]alid|Atoi|Parse', has: {field: right, has: {stopBy: end, pattern: $INPUT}}}
untrusted:
  any: [{matches: request-input}, {matches: request-variable}]
built-text:
  any:
    - {kind: call_expression, regex: ^fmt\.Sprintf\(, has: {field: function, regex: Sprintf$}}
    - {kind: binary_expression, regex: '^["`]', not: {inside: {kind: binary_expression}}}
text-with-input:
  matches: built-text
  any:
    - has: {field: arguments, has: {matches: untrusted}}
    - has: {stopBy: {not: {kind: binary_expression}}, matches: untrusted}
sql:
  regex: '(?s)^(fmt\.Sprintf\(\s*)?["`]\s*(SELECT\s.*\bFROM|INSERT\s+INTO|UPDATE\s.*\bSET|DELETE\s+FROM|(select\s.*\bfrom|update\s.*\bset|delete\s+from)\s.*\bwhere)\b'
