// ML-KEM on CUDA cores. Nearly all of its work is Keccak, so tensor cores would not speed it up.
#include "kernels/ml_kem/hashing.cuh"
#include "kernels/ml_kem/products.cuh"

namespace ctrugpu::kernels {
namespace ml_kem {
namespace {

template <class P>
struct Steps {
  using StartEncaps = StartEncryption<P, Operation::kEncaps>;
  using StartDecaps = StartEncryption<P, Operation::kDecaps>;
  using EncryptToOne = InPhases<P, Encrypt<P>, true>;

  static constexpr std::array kKernels = {&kKernel<ByLanes<StartKeys<P>>>,
                                          &kKernel<ByWarps<StartKeys<P>>>,
                                          &kKernel<ByLanes<FinishKeys<P>>>,
                                          &kKernel<ByWarps<FinishKeys<P>>>,
                                          &kKernel<ByLanes<StartEncaps>>,
                                          &kKernel<ByWarps<StartEncaps>>,
                                          &kKernel<ByLanes<StartDecaps>>,
                                          &kKernel<ByWarps<StartDecaps>>,
                                          &kKernel<ExpandKey<P>>,
                                          &kKernel<EncryptToOne>,
                                          &kKernel<InPhases<P, MultiplyKeys<P>, false>>,
                                          &kKernel<InPipeline<P, MultiplyKeys<P>>>,
                                          &kKernel<InPhases<P, Encrypt<P>, false>>,
                                          &kKernel<InPipeline<P, Encrypt<P>>>};

  static void enqueue(Launcher& launcher, const Task& whole) {
    const WarpTask task(whole, launcher);
    const Batch& batch = task.batch;
    if (batch.operation == Operation::kKeygen) {
      enqueue_hashes<StartKeys<P>>(launcher, whole);
      enqueue_products<P, MultiplyKeys<P>>(launcher, task);
      enqueue_hashes<FinishKeys<P>>(launcher, whole);
      return;
    }
    if (batch.keys.shared()) launch<ExpandKey<P>>(launcher, ExpandKey<P>::kBlocks, whole);
    if (batch.operation == Operation::kEncaps) {
      enqueue_hashes<StartEncaps>(launcher, whole);
    } else {
      enqueue_hashes<StartDecaps>(launcher, whole);
    }
    if (batch.keys.shared()) {
      EncryptToOne::enqueue(launcher, task);
    } else {
      enqueue_products<P, Encrypt<P>>(launcher, task);
    }
  }

  static constexpr Program program() {
    // One matrix entry in 120 needs a fourth block, which is not counted.
    constexpr int kCommon = 3 * P::kK * P::kK + permutations(kSha3_256, P::kPublicKeyBytes, kSeedBytes) + 1;
    constexpr int kNoise = P::kK * permutations(kShake256, kSeedBytes + 1, sizeof(NoiseBits<P::kEta1>));
    constexpr int kEncryption = kCommon + kNoise + P::kK + 1;
    constexpr int kRejection =
        permutations(kShake256, kSeedBytes + P::kCiphertextBytes, P::kSharedSecretBytes);
    return {Scratch<P>::bytes,
            enqueue,
            kKernels,
            {{{kCommon + 2 * kNoise, 0}, {kEncryption, 0}, {kEncryption + kRejection, 0}}}};
  }
};

}  // namespace
}  // namespace ml_kem

template <>
const Program For<MlKem512, Cores::kCuda>::kProgram = ml_kem::Steps<MlKem512>::program();
template <>
const Program For<MlKem768, Cores::kCuda>::kProgram = ml_kem::Steps<MlKem768>::program();
template <>
const Program For<MlKem1024, Cores::kCuda>::kProgram = ml_kem::Steps<MlKem1024>::program();

}  // namespace ctrugpu::kernels
