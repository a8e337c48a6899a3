#include "simd/scratch.hpp"

namespace ctrugpu::simd {

Failure with_scratch(size_t size, const Batch& batch, Failure (*work)(const Batch&, void* scratch)) {
  const Buffer scratch(size);
  return work(batch, scratch.data());
}

}  // namespace ctrugpu::simd
