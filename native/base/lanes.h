// Vectors that the compiler maps to SSE, AVX2 or NEON. They may alias anything, at any address.
#pragma once

#include <cstdint>

// Inlined even without optimisation, so that each takes its caller's instruction set.
#define DISCOLAB_INLINE __attribute__((always_inline)) inline

namespace discolab {

using Lanes128 = uint64_t __attribute__((vector_size(16), aligned(1), may_alias));
#ifdef __x86_64__
using WidestLanes = uint64_t __attribute__((vector_size(32), aligned(1), may_alias));
#else
using WidestLanes = Lanes128;
#endif

}  // namespace discolab
