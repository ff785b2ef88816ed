"""The cockpit, which is eca's web interface: an HTTP API over the engine, and a static page."""
