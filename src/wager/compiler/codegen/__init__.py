"""From the IR to LLVM, and on to linked machine code."""
