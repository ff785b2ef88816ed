# The default harness. Its `prompt` gene is in the folder prompt/.
id: default

tools:
  offered:
    - read
    - write
    - edit
    - apply_patch
    - list_dir
    - glob
    - grep
    - smart_search
    - find_symbol
    - find_references
    - bash
    - execute_code
    - process
    - fetch
    - read_output
    - todo_add
    - todo_update
    - todo_list
    - ask_user
    - ask_selection
    - propose_plan
    - submit_result
    - remember
    - recall
    - delegate
  servers: true # whether the tools of MCP servers, and of a program that uses the API, are offered too
  output_chars: 12000 # of a command or a search
  read_chars: 32000 # of one page of a file
  command_seconds: 120 # when the model names no timeout
  longest_command_seconds: 3600

control:
  max_steps: 200 # model requests for one task
  budget_reminders: [0.5, 0.8, 0.95] # shares of max_steps
  exploration_reminder: 8 # requests spent on a simple question before a reminder
  exploration_limit: 16 # and before "answer now"
  files_before_todos: 8 # changed files, with no todos, before the model is told to plan

context:
  # full_history, compact_observations or llm_summary. With the last two together, old results are folded first, and
  # turns are summarised only when that is not enough.
  strategy: [compact_observations, llm_summary]
  # Shares of the model's window.
  compact_at: 0.85 # the rest is left for the reply
  compact_to: 0.6 # what folding must get under to be enough
  tail_share: 0.2 # the latest turns, kept word for word
  summary_share: 0.1
  user_share: 0.15 # the user's earlier messages, given again after a summary
  result_share: 0.25 # one result, if that is less than output_chars or read_chars
  memory_share: 0.08 # what memory brings back unasked, if that is less than memory_chars
  memory_chars: 7200 # 0 brings back nothing

recovery:
  longest_cycle: 4 # calls
  cycle_repeats: 3
  retries:
    rate_limit: 8
    server_error: 5
    connection: 3
    idle_stream: 2
    cut_stream: 4
    empty_reply: 3 # in a row; malformed and cut-off replies count too
    overflow: 4 # in a row, each with a smaller request
  first_wait_seconds: 0.5 # doubles with each retry
  longest_wait_seconds: 300 # a provider that asks for more ends the run, resumably
  idle_seconds: 300 # of silence from the endpoint

verification:
  repairs: 3
  audit_claims: true # an answer that claims what the log does not show is sent back once, then warned of
  check_seconds: 1800
  # Patterns as in .gitignore. The outcome warns when test lines are removed or changed, or the runner's settings are.
  test_files:
    - test/
    - tests/
    - __tests__/
    - spec/
    - testdata/
    - __fixtures__/
    - __mocks__/
    - test_*
    - test-*
    - test.*
    - "*-test.*"
    - tests.py
    - "*_test.*"
    - "*_tests.*"
    - "*.test.*"
    - "*.spec.*"
    - "*_spec.rb"
    - "*Test.java"
    - "*Tests.cs"
    - "*.golden"
    - "*.snap"
  runner_files:
    - conftest.py
    - pytest.ini
    - pytest.toml
    - tox.ini
    - noxfile.py
    - setup.cfg
    - pyproject.toml
    - package.json
    - jest.config.*
    - vitest.config.*
    - .mocharc*
    - Makefile
    - Cargo.toml
    - pom.xml
    - build.gradle*
    - phpunit.xml*
    - .rspec

skills:
  listed: true # by description, for the model to load with the `skill` tool
  always: [] # the names of those that it is given whole from the start
