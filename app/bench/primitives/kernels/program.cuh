// Wraps a primitive's kernel in a Program.
#pragma once

#include "app/bench/primitives/operations.hpp"
#include "kernels/warp/launch.cuh"

namespace ctrugpu::kernels {

// Each .cu file specialises this with a Type: a kernel that also has enqueue() and kMmas.
template <class Op, Cores kCores>
struct PrimitiveKernel;

}  // namespace ctrugpu::kernels

namespace ctrugpu::primitives {

using kernels::Cores;

template <class K>
inline constexpr GpuProgram kProgramOf = {K::enqueue, &kernels::kKernel<K>, K::kMmas};

template <class Op, Cores kCores>
const GpuProgram OnGpu<Op, kCores>::kProgram =
    kProgramOf<typename kernels::PrimitiveKernel<Op, kCores>::Type>;

}  // namespace ctrugpu::primitives
