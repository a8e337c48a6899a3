// The launches of one CTRU set on one back end. Each set has a .cu file, so that they compile side by side.
#pragma once

#include "kernels/ctru/decaps.cuh"
#include "kernels/ctru/encaps.cuh"
#include "kernels/ctru/keygen_prime.cuh"
#include "kernels/ctru/keygen_transformed.cuh"
#include "scheme/ctru.hpp"

namespace ctrugpu::kernels::ctru {

template <class P, Cores kCores>
class Launches {
  using Keygen =
      std::conditional_t<P::kRing == Ring::kPrime, PrimeKeygen<P, kCores>, TransformedKeygen<P, kCores>>;
  using Encaps = EncapsKernel<P, PublicKey<P, kCores>>;
  using Decrypt = DecryptKernel<P, kCores>;
  using Reencrypt = ReencryptKernel<P, PublicKey<P, kCores>>;

  static size_t scratch_bytes(Operation operation, size_t count) {
    return operation == Operation::kKeygen ? Keygen::scratch_bytes(count) : count * sizeof(Coins<P>);
  }

  static void enqueue(Launcher& launcher, const Task& task) {
    switch (task.batch.operation) {
      case Operation::kKeygen:
        return Keygen::enqueue(launcher, task);
      case Operation::kEncaps:
        return Encaps::enqueue(launcher, task);
      case Operation::kDecaps:
        Decrypt::enqueue(launcher, task);
        return Reencrypt::enqueue(launcher, task);
    }
  }

 public:
  static Program program() {
    constexpr Cost kDecapsCost = {Reencrypt::kPermutations, Decrypt::kMmas + Encaps::kCost.mmas};
    return {scratch_bytes,
            enqueue,
            Keygen::template kernels_with<
                Encaps, typename Encaps::Hashes::ByWarps, typename Encaps::Hashes::InPairs, Decrypt,
                Reencrypt, typename Reencrypt::Hashes::ByWarps, typename Reencrypt::Hashes::InPairs>(),
            {Keygen::kCost, Encaps::kCost, kDecapsCost}};
  }
};

}  // namespace ctrugpu::kernels::ctru

#define CTRUGPU_DEFINE_CTRU(P)                                                                   \
  namespace ctrugpu::kernels {                                                                   \
  template <>                                                                                    \
  const Program For<P, Cores::kCuda>::kProgram = ctru::Launches<P, Cores::kCuda>::program();     \
  template <>                                                                                    \
  const Program For<P, Cores::kTensor>::kProgram = ctru::Launches<P, Cores::kTensor>::program(); \
  }
