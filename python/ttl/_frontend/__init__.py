"""The TT-Lang front end: a partial evaluator from Python to the ttl dialect.

An operation's body runs as plain Python and declares buffers and kernels. Each kernel is then
interpreted. Whatever is known is computed by Python itself; node coordinates, loop variables and
blocks are objects whose operators emit IR.

A run-time integer is a stand-in, and a run-time loop or branch is traced once however often it
runs. Both would mislead ordinary Python, so nothing meets them unless it is known to be safe.
Anything else raises `NeedsUnrolling`, and the kernel is traced again: with those loops unrolled, or
else once for each node, with constant coordinates. At worst all is constant, and the trace is a
plain run of the Python. Only what depends on data can be neither, and is refused.

The modules form layers, lowest first. Each imports only those that are listed before it; what it
needs of a later one is a protocol, and most of those are in `interfaces`.

- Reading Python: `syntax`, `bytecode`, `source`, `provenance`, `varying`.
- The IR: `interfaces`, `ir`, `formats`, `tiles`, `kernels`, `guards`.
- Run-time values: `scalars`, `floats`, `tables`, `placeholders`, `stand_ins`, `aliases`,
  `integers`, `blocks`, `topk`.
- Variables, side effects and control flow: `scope`, `snapshots`, `effects`, `control`.
- The objects of TT-Lang: `buffers`, `slices`, `elements`, `domains`, `graphs`, `routes`,
  `mesh_pipes`, `pipes`, `receives`, `views`, `copies`, `contracts`, `claims`, `external`,
  `signposts`, `declarations`, `semaphores`, `barriers`.
- Python's data model: `reach`, `harmless`, `streams`, `native`, `protocols`, `attributes`,
  `generators`, `functions`, `managers`, `safe_calls`.
- The interpreter: `prints`, `expressions`, `patterns`, `statements`, `interpreter`.
- Whole kernels and operations: `tracing`, `merging`, `bodies`, `posting`, `module`.
"""
