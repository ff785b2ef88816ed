"""Files that people write for an agent: AGENTS.md, custom agents, skills and MCP servers."""
