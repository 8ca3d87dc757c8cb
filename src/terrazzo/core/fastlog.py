"""A base-2 logarithm for kernels that take millions and need three digits."""

import numpy as np

from terrazzo.core.jit import inline

f32 = np.float32


@inline
def log2(value: float | np.float32) -> np.float32:
    """Within 0.001 for positive values: the exponent's bits, and a cubic in the mantissa."""
    bits = f32(value).view(np.int32)
    rest = np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32) - f32(1)
    return f32((bits >> 23) - 127) + rest * (f32(1.4228) + rest * (f32(-0.5821) + rest * f32(0.1593)))
