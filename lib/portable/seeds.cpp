#include "portable/seeds.hpp"

#include <algorithm>
#include <cstring>

#include "scheme/derived_seed.hpp"

namespace ctrugpu::portable {

void seed_of(const Batch& batch, size_t record, MutableBytes seed) {
  if (batch.master_seed == nullptr) {
    std::copy_n(batch.inputs[record], seed.size(), seed.begin());
    return;
  }
  const u64 index = batch.first + record;
  u32 key[kMasterSeedBytes / sizeof(u32)];
  std::memcpy(key, batch.master_seed, sizeof key);
  for (u32 block = 0; block * kSeedBlockBytes < seed.size(); block++) {
    u32 words[16];
    derive_seed(
        words, [&](int i) { return key[i]; }, static_cast<u32>(index), static_cast<u32>(index >> 32),
        batch.operation, block);
    const MutableBytes rest = seed.subspan(block * kSeedBlockBytes);
    std::memcpy(rest.data(), words, std::min(rest.size(), kSeedBlockBytes));
  }
}

}  // namespace ctrugpu::portable
