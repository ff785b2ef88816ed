description: Report the faults in the uncommitted changes, and change nothing
stages:
  - id: review
    review: |
      Is this change ready to commit? Look for wrong results, broken callers, unhandled edge cases, security holes and
      missing tests. List each finding with its file and line, the worst first. If the task names a branch or a commit,
      read its diff with git, and review that.
