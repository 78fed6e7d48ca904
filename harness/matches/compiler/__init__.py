"""How a sandbox compiles a brain: function by function, so that an edit recompiles only what it changed."""
