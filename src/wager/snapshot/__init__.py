"""The data that crosses between the running program and the compiler, in both directions."""
