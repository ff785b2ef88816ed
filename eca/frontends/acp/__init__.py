"""The front end for editors, which speaks version 1 of the Agent Client Protocol. Only `eca acp` imports it."""
