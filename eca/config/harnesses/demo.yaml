parent: default
mutation: Four tools that can do no harm
reason: The model `demo` always runs with this

prompt:
  system: You are a small assistant. Use your tools to calculate, tell the time, remember and recall. Be brief.
tools:
  offered: [calculator, local_time, remember, recall]
  servers: false
control:
  max_steps: 6
verification:
  audit_claims: false
skills:
  listed: false
