"""Pages that need no server: a Playground scenario, a lesson or the whole course, with every state drawn before."""
