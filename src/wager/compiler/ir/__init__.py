"""The SSA form: op table, graph, simplifier rules, text form and verifier."""
