# Matchers that any built-in JavaScript and TypeScript rule may name.
function:
  any: [{kind: function_declaration}, {kind: function_expression}, {kind: arrow_function}, {kind: method_definition}]
async-function: {matches: function, has: {regex: ^async$, not: {kind: identifier}}}
conditional:
  inside:
    stopBy: {matches: function}
    any: [{kind: if_statement}, {kind: ternary_expression}, {kind: switch_case}, {kind: binary_expression}]
first-argument:
  nthChild: {position: 1, ofRule: {not: {kind: comment}}}
opaque:
  any: [{kind: call_expression}, {kind: subscript_expression}, {kind: member_expression}, {kind: ternary_expression}]
request-input:
  any: [{kind: member_expression}, {kind: subscript_expression}, {kind: call_expression}]
  regex: '^(req|request|ctx|ctx\.request)\.(query|params|body)\b'
  not: {regex: '\.length$'}
# A constant that holds request input, and that nothing has checked.
request-variable:
  all:
    - {kind: identifier, pattern: $INPUT}
    - inside:
        stopBy: end
        follows:
          stopBy: end
          regex: ^const
          has:
            kind: variable_declarator
            all:
              - has: {field: value, any: [{matches: request-input}, {regex: ' as string$|!$', has: {matches: request-input}}]}
              - has: {field: name, any: [{pattern: $INPUT}, {has: {kind: shorthand_property_identifier_pattern, pattern: $INPUT}}]}
    - not: {inside: {stopBy: end, any: [{matches: checks-input}, {follows: {stopBy: end, matches: checks-input}}]}}
checks-input:
  any:
    - {kind: if_statement, has: {field: condition, regex: '.[(]|==| in ', has: {stopBy: end, pattern: $INPUT}}}
    - {kind: expression_statement, regex: '^(await )?[A-Za-z.]*([vV]alid|check|ensure|assert)', has: {stopBy: end, pattern: $INPUT}}
untrusted:
  any: [{matches: request-input}, {matches: request-variable}]
built-text:
  any:
    - {kind: template_string, has: {kind: template_substitution}, not: {inside: {kind: call_expression}}}
    - {kind: binary_expression, regex: '^["''`]', has: {field: operator, regex: '^[+]$'}}
  not: {inside: {kind: binary_expression, has: {field: operator, regex: '^[+]$'}}}
text-with-input:
  all: [{matches: built-text}, {has: {stopBy: {matches: opaque}, matches: untrusted}}]
carries-input:
  any: [{matches: untrusted}, {matches: text-with-input}]
first-carries-input:
  has: {field: arguments, has: {all: [{matches: first-argument}, {matches: carries-input}]}}
sql:
  regex: '(?s)^["''`]\s*(SELECT\s.*\bFROM|INSERT\s+INTO|UPDATE\s.*\bSET|DELETE\s+FROM|(select\s.*\bfrom|update\s.*\bset|delete\s+from)\s.*\bwhere)\b'
shell-call:
  kind: call_expression
  has: {field: function, regex: '^((child_?[pP]rocess|cp)\.)?exec(Sync|Async)?$'}
  inside: {stopBy: end, kind: program, regex: child_process}
# A call of an async function or method that the same file declares.
async-call:
  kind: call_expression
  any:
    - all:
        - has: {field: function, kind: member_expression, regex: '^this\.[#A-Za-z0-9_]+$', has: {field: property, pattern: $NAME}}
        - inside: {stopBy: {kind: class_body}, kind: class_body, has: {matches: async-function, has: {field: name, pattern: $NAME}}}
    - all:
        - has: {field: function, kind: identifier, pattern: $NAME}
        - inside: {stopBy: end, kind: program, has: {any: [{matches: declares-async}, {kind: export_statement, has: {matches: declares-async}}]}}
        - not:
            inside:
              stopBy: end
              any:
                - has: {kind: formal_parameters, has: {stopBy: end, pattern: $NAME}}
                - {kind: statement_block, has: {has: {kind: variable_declarator, has: {field: name, stopBy: end, pattern: $NAME}}}}
declares-async:
  any:
    - {kind: function_declaration, regex: ^async, has: {field: name, pattern: $NAME}}
    - kind: lexical_declaration
      regex: ^const
      has: {all: [{has: {field: name, pattern: $NAME}}, {has: {field: value, matches: async-function}}]}
condition:
  inside:
    stopBy: {not: {any: [{kind: parenthesized_expression}, {kind: binary_expression, has: {field: operator, regex: '^(&&|[|][|])$'}}]}}
    any: [{kind: if_statement}, {kind: while_statement}, {kind: unary_expression, regex: '^!'}]
