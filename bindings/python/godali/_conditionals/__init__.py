"""Python's `if`, `and`, `or` and `not` on per-sample values.

`functions` finds a function's source, `rewriting` turns its conditions into calls of `flow`, and
`flow` runs both sides of each through `branches`, which makes the nodes.
"""
