# What each kind of code looks like in each language, as tree-sitter patterns.
#
# With @name, a pattern is found by that name; wrappers such as `*`, `a.b` and `(a, b)` are looked through. @owner
# qualifies it. Without @name, a pattern is found by its text, up to @body.
#
# Besides the templates of `smart_search`: `member` is any other definition, `scope` qualifies the names in it, and
# `closure` is a function with no name, which makes its variables local.

python:
  grammar: tree_sitter_python.language
  suffixes: [py, pyi]
  aliases: [python3]
  kinds:
    def: |
      (function_definition name: (_) @name)
    class: |
      (class_definition name: (_) @name)
      (type_alias_statement left: (_) @name)
    call: |
      (call function: (_) @name)
    assignment: |
      (assignment left: (_) @name)
      (augmented_assignment left: (_) @name)
      (named_expression name: (_) @name)
    import: |
      [(import_statement) (import_from_statement) (future_import_statement)]
    exception: |
      [(raise_statement) (except_clause (block) @body)]
    decorator: (decorator)
    string: (string)
    comment: (comment)

ecmascript: # what JavaScript and TypeScript share
  kinds:
    def: |
      [(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)]
      [(function_expression name: (_) @name) (method_definition name: (_) @name)]
      (variable_declarator name: (_) @name value: [(arrow_function) (function_expression) (generator_function)])
      (assignment_expression left: (_) @name right: [(arrow_function) (function_expression)])
      (pair key: (_) @name value: [(arrow_function) (function_expression)])
    class: |
      [(class_declaration name: (_) @name) (class name: (_) @name)]
      (variable_declarator name: (_) @name value: (class))
    scope: |
      (variable_declarator name: (identifier) @name value: (object))
      (variable_declarator name: (identifier) @name value: (call_expression (arguments (arrow_function))))
    closure: |
      [(arrow_function) (function_expression)]
    call: |
      [(call_expression function: (_) @name) (new_expression constructor: (_) @name)]
    assignment: |
      (variable_declarator name: (_) @name)
      [(assignment_expression left: (_) @name) (augmented_assignment_expression left: (_) @name)]
    import: |
      [(import_statement) (export_statement source: (_)) (call_expression function: (import))]
      (call_expression function: (identifier) @_callee (#eq? @_callee "require"))
    exception: |
      [(throw_statement) (catch_clause body: (_) @body)]
    decorator: (decorator)
    string: |
      [(string) (template_string)]
    comment: (comment)

javascript:
  grammar: tree_sitter_javascript.language
  suffixes: [js, jsx, mjs, cjs]
  aliases: [node]
  extends: ecmascript
  kinds:
    def: |
      (field_definition property: (_) @name value: [(arrow_function) (function_expression)])
    assignment: |
      (field_definition property: (_) @name)
    call: &jsx |
      [(jsx_opening_element name: (_) @name) (jsx_self_closing_element name: (_) @name)]

typescript:
  grammar: tree_sitter_typescript.language_typescript
  suffixes: [ts, mts, cts]
  extends: ecmascript
  kinds:
    def: |
      [(function_signature name: (_) @name) (method_signature name: (_) @name)]
      (abstract_method_signature name: (_) @name)
      (public_field_definition name: (_) @name value: [(arrow_function) (function_expression)])
    class: |
      [(abstract_class_declaration name: (_) @name) (interface_declaration name: (_) @name)]
      [(type_alias_declaration name: (_) @name) (enum_declaration name: (_) @name)]
    member: |
      [(property_signature name: (_) @name) (enum_assignment name: (_) @name)]
      (enum_body (property_identifier) @name @node)
    scope: |
      (internal_module name: (_) @name)
    assignment: |
      (public_field_definition name: (_) @name)

tsx:
  grammar: tree_sitter_typescript.language_tsx
  suffixes: [tsx]
  aliases: [typescript, ts]
  extends: typescript
  kinds:
    call: *jsx

go:
  grammar: tree_sitter_go.language
  suffixes: [go]
  aliases: [golang]
  kinds:
    def: |
      [(function_declaration name: (_) @name) (method_elem name: (_) @name)]
      (method_declaration receiver: (_ (_ type: (_) @owner)) name: (_) @name)
    class: |
      [(type_spec name: (_) @name) (type_alias name: (_) @name)]
    member: |
      (field_declaration (field_identifier) @name)
    closure: (func_literal)
    call: | # a generic call with one argument parses as a conversion
      [(call_expression function: (_) @name) (type_conversion_expression type: (generic_type) @name)]
    assignment: |
      [(short_var_declaration left: (_) @name) (assignment_statement left: (_) @name)]
      [(var_spec (identifier) @name) (const_spec (identifier) @name)]
    import: (import_spec)
    exception: |
      (call_expression function: (_) @_callee (#any-of? @_callee "panic" "recover" "errors.New" "fmt.Errorf"))
    string: |
      [(interpreted_string_literal) (raw_string_literal)]
    comment: (comment)

rust:
  grammar: tree_sitter_rust.language
  suffixes: [rs]
  kinds:
    def: |
      [(function_item name: (_) @name) (function_signature_item name: (_) @name) (macro_definition name: (_) @name)]
    class: |
      [(struct_item name: (_) @name) (enum_item name: (_) @name) (union_item name: (_) @name)]
      [(trait_item name: (_) @name) (type_item name: (_) @name)]
    member: |
      [(field_declaration name: (_) @name) (enum_variant name: (_) @name) (associated_type name: (_) @name)]
    scope: |
      [(impl_item type: (_) @name) (mod_item name: (_) @name)]
    call: | # a macro's arguments are bare tokens
      [(call_expression function: (_) @name) (macro_invocation macro: (_) @name)]
      (token_tree (identifier) @name @node . (token_tree . "("))
    assignment: |
      [(let_declaration pattern: (_) @name) (const_item name: (_) @name) (static_item name: (_) @name)]
      [(assignment_expression left: (_) @name) (compound_assignment_expr left: (_) @name)]
    import: |
      [(use_declaration) (extern_crate_declaration)]
    exception: |
      (macro_invocation macro: (_) @_callee (#any-of? @_callee "panic" "unreachable" "bail"))
      (call_expression function: (_) @_callee (#eq? @_callee "Err"))
      (tuple_struct_pattern type: (_) @_variant (#eq? @_variant "Err"))
    decorator: |
      [(attribute_item) (inner_attribute_item)]
    string: |
      [(string_literal) (raw_string_literal)]
    comment: |
      [(line_comment) (block_comment)]

java:
  grammar: tree_sitter_java.language
  suffixes: [java]
  kinds:
    def: |
      [(method_declaration name: (_) @name) (annotation_type_element_declaration name: (_) @name)]
      [(constructor_declaration name: (_) @name) (compact_constructor_declaration name: (_) @name)]
    class: |
      [(class_declaration name: (_) @name) (interface_declaration name: (_) @name) (enum_declaration name: (_) @name)]
      [(record_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)]
    member: |
      (enum_constant name: (_) @name)
      (record_declaration parameters: (_ (formal_parameter name: (_) @name) @node))
    call: |
      [(method_invocation name: (_) @name) (object_creation_expression type: (_) @name)]
    assignment: |
      [(variable_declarator name: (_) @name) (assignment_expression left: (_) @name)]
    import: (import_declaration)
    exception: |
      [(throw_statement) (throws) (catch_clause body: (_) @body)]
    decorator: |
      [(annotation) (marker_annotation)]
    string: (string_literal)
    comment: |
      [(line_comment) (block_comment)]

cpp: # before c, because its grammar reads the headers of both
  grammar: tree_sitter_cpp.language
  suffixes: [cpp, cc, cxx, hpp, hh, hxx, h]
  aliases: [c++]
  extends: c
  kinds:
    class: |
      (class_specifier name: (_) @name body: (_))
      [(alias_declaration name: (_) @name) (concept_definition name: (_) @name)]
    scope: |
      (namespace_definition name: (_) @name)
    call: |
      (new_expression type: (_) @name)
    assignment: |
      (field_declaration declarator: (_) @name default_value: (_))
    import: (using_declaration)
    exception: |
      [(throw_statement) (catch_clause body: (_) @body)]
    string: (raw_string_literal)

c:
  grammar: tree_sitter_c.language
  suffixes: [c, h]
  kinds:
    def: |
      [(function_definition declarator: (_) @name) (preproc_function_def name: (_) @name)]
    class: |
      [(struct_specifier name: (_) @name body: (_)) (union_specifier name: (_) @name body: (_))]
      [(enum_specifier name: (_) @name body: (_)) (type_definition declarator: (_) @name)]
    member: |
      [(declaration declarator: (_) @name) (field_declaration declarator: (_) @name) (enumerator name: (_) @name)]
    call: |
      (call_expression function: (_) @name)
    assignment: |
      [(init_declarator declarator: (_) @name) (assignment_expression left: (_) @name) (preproc_def name: (_) @name)]
    import: (preproc_include)
    decorator: |
      [(attribute_specifier) (attribute_declaration)]
    string: (string_literal)
    comment: (comment)
