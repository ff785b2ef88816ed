# For making and changing custom agents in conversation.
tools:
  offered: [read, list_dir, glob, grep, read_output, ask_user, ask_selection, agent_create, agent_update, agent_use]
