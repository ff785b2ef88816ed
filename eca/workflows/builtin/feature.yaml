description: Plan a feature, get your sign-off, build it and have it reviewed
stages:
  - id: plan
    task: |
      Plan the work below, from the code as it is. Change nothing yet.
      Answer with the whole plan, for a person to approve and another agent to follow: the behaviour that users will
      see, the files to change and how, the tests to add, and each choice that you had to make. Keep it under a page.

      {{task}}
    mode: chat
    max_visits: 5
  - id: sign_off
    approve: |
      Build this plan?

      {{plan}}
    on_fail: plan
    max_visits: 5
  - id: build
    task: |
      Do the work below, with tests, by the plan that the user has approved. If you must leave the plan, say where and
      why in your summary.

      {{task}}

      The plan:
      {{plan}}
  - id: review
    review: |
      Does this change do all that the task and the approved plan ask, with tests? Does it break a caller or an edge
      case?

      The plan:
      {{plan}}

      Its author reports:
      {{build}}
    on_fail: build
