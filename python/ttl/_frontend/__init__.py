"""The TT-Lang front end: a partial evaluator from Python to the ttl dialect.

An operation's body runs as plain Python and declares buffers and kernels. Each kernel is then
interpreted. Whatever is known is computed by Python itself; node coordinates, loop variables and
blocks are objects whose operators emit IR.
"""
