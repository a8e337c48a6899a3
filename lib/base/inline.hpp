// Annotations for code that host and device share.
#pragma once

// CTRUGPU_INLINE also makes such code safe to use in the vector back ends. A function that is always inlined
// leaves no AVX-512 copy that the linker could pick for other callers.
#ifdef __CUDACC__
#define CTRUGPU_INLINE __host__ __device__ __forceinline__
#else
#define CTRUGPU_INLINE inline __attribute__((always_inline))
#endif

#define CTRUGPU_PRAGMA(text) _Pragma(#text)
#ifdef __CUDA_ARCH__
#define CTRUGPU_UNROLL CTRUGPU_PRAGMA(unroll)
#define CTRUGPU_UNROLL_BY(count) CTRUGPU_PRAGMA(unroll count)
#elif defined(__CUDACC__) || defined(CTRUGPU_EMULATED) || defined(CTRUGPU_TARGET_GENERIC512)
// The last two kinds of build are for tests, where unrolling would only add stack use and compile time.
#define CTRUGPU_UNROLL
#define CTRUGPU_UNROLL_BY(count)
#else
#define CTRUGPU_UNROLL CTRUGPU_PRAGMA(GCC unroll 32)
#define CTRUGPU_UNROLL_BY(count) CTRUGPU_PRAGMA(GCC unroll count)
#endif
#define CTRUGPU_NO_UNROLL CTRUGPU_UNROLL_BY(1)
