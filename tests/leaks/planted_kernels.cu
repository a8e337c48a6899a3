#include "tests/leaks/planted_kernels.hpp"

#include "kernels/x25519/field.cuh"

// The library's own ladder and comb call these overloads in place of their constant-time templates.
namespace ctrugpu::kernels::x25519 {

// A ladder chooses between reduced numbers just once, for its last bit.
CTRUGPU_DEVICE Reduced choose(u32 mask, const Reduced& if_set, const Reduced& if_clear) {
  if (mask != 0) __nanosleep(if_set.at[0] % 2);
  return choose<Reduced>(mask, if_set, if_clear);
}

// Which banks conflict depends on the entries that the lanes read.
CTRUGPU_DEVICE void take_from_lane(u32 (&words)[3 * kWords], u32 from) {
  __shared__ volatile u32 entries[test::kPlantedThreads][3 * kWords];
  for (int i = 0; i < 3 * kWords; i++) entries[thread_id()][i] = words[i];
  sync_warp();
  for (int i = 0; i < 3 * kWords; i++) words[i] = entries[thread_id() - lane_id() + from % kWarpSize][i];
  sync_warp();
}

}  // namespace ctrugpu::kernels::x25519

#include "kernels/x25519/comb.cuh"

namespace ctrugpu::test {
namespace {

namespace curve = kernels::x25519;

// Volatile accesses keep the compiler from mending these.

__global__ void branch(const u8* secrets, volatile u32* table) {
  u32 value = secrets[threadIdx.x];
  if (value % 2 != 0) __nanosleep(value);
  table[threadIdx.x] = value;
}

__global__ void global_address(const u8* secrets, volatile u32* table) {
  table[threadIdx.x] = table[secrets[threadIdx.x]];
}

__global__ void shared_address(const u8* secrets, volatile u32* table) {
  __shared__ volatile u32 copy[kPlantedThreads];
  copy[threadIdx.x] = threadIdx.x;
  __syncthreads();
  table[threadIdx.x] = copy[secrets[threadIdx.x]];
}

__device__ curve::CombTable zero_table;

__device__ curve::ScalarBits scalar_in(const u8* secrets) {
  return curve::ScalarBits(secrets + threadIdx.x % (kPlantedThreads - curve::kBytes));
}

__global__ void ladder_branch(const u8* secrets, volatile u32* table) {
  table[threadIdx.x] = ladder(scalar_in(secrets), curve::small_element(9)).numerator.at[0];
}

__global__ void comb_address(const u8* secrets, volatile u32* table) {
  table[threadIdx.x] = comb(scalar_in(secrets), zero_table).numerator.at[0];
}

}  // namespace

const std::array<PlantedKernel, 5> kPlantedKernels = {
    {{"branch", reinterpret_cast<const void*>(branch)},
     {"global address", reinterpret_cast<const void*>(global_address)},
     {"shared address", reinterpret_cast<const void*>(shared_address)},
     {"branch in X25519's ladder", reinterpret_cast<const void*>(ladder_branch)},
     {"address in X25519's comb", reinterpret_cast<const void*>(comb_address)}}};

}  // namespace ctrugpu::test
