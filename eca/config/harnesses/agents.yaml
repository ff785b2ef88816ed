parent: default
mutation: Tools that make and change custom agents, and none that change the project
reason: To design an agent in conversation

tools:
  offered: [read, list_dir, glob, grep, read_output, ask_user, ask_selection, agent_create, agent_update, agent_use]
