description: Show a bug with a failing test, fix it, prove the fix and have it reviewed
stages:
  - id: reproduce
    task: |
      Find the cause of the bug below, and add a test that fails because of it. Do not fix it yet.
      Add a new test beside the project's others, and leave those as they are. If one of them already fails because of
      this bug, add none. In your summary, give the cause with its file, the test's name, and the command that runs it.

      {{task}}
    writes: [
      test, tests, testdata, __tests__, spec, "*.Tests", conftest.py, tests.py, tests.rs,
      test_*, "*_test.*", "*.test.*", "*.spec.*", "*Test.*", "*Tests.*",
    ]
    expect: fail
  - id: fix
    task: |
      Fix the cause of the bug below. An earlier stage has a test that fails because of it. Leave that test as it
      is, unless it fails by its own mistake, and have your check run it.

      {{task}}

      The stage that wrote the test reports:
      {{reproduce}}
    proof: require
  - id: review
    review: |
      Does this change fix the cause of the bug, and not only the case in the test? Does it break a caller or an edge
      case, or change anything that the task does not ask for? At least one test has been seen to fail without the
      fix, and to pass with it.

      Its author reports:
      {{fix}}
    on_fail: fix
