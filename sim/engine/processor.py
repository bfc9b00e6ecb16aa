"""How many runs a kernel steps at once, on the processor that it is compiled for."""

from llvmlite import binding

#: Whether a register holds eight doubles (AVX-512), and not four or two (AVX2 and NEON).
HAS_WIDE_REGISTERS = bool(binding.get_host_cpu_features().get("avx512f"))
#: More lanes than a register holds gain nothing, and a large grid's tables then outgrow the cache.
#: No result depends on it.
LANES = 8 if HAS_WIDE_REGISTERS else 4
