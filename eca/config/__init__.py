"""Configuration: settings, flags, harnesses, trust, AGENTS.md, custom agents, skills and MCP servers."""
