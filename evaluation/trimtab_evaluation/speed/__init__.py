"""Speed benchmarks. Each starts a real server and times it over HTTP."""
