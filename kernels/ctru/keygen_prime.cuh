// Key generation for the prime sets, with the inversion shared.
//
// A warp's keys form a chain. Going up, it keeps P = the product of the f so far, and stores P g for each key
// before taking in that key's f. The chains' ends are inverted together. Going down, I is the inverse of the
// product up to and including a key: h = I (P g), and then I f is the next I.
#pragma once

#include "kernels/ctru/keygen_common.cuh"
#include "kernels/ctru/radix_codec.cuh"
#include "kernels/ring/batch_inverse.cuh"

namespace ctrugpu::kernels::ctru {

template <class P, Cores kCores>
struct PrimeKeygen {
  using Product = RingProduct<kCores, P::kRing, P::kN, P::kQ>;
  using Digits = DigitProduct<Product, P::kN, P::kQ>;
  using Element = LargeOperand<P::kN>;

  // One key's scratch memory.
  struct Link {
    KeyNoise<P> noise;
    Element numerator;  // P g
  };

  struct ChainKernel {
    static constexpr int kWarps = 1;
    // Four more resident warps would be 2% faster, but registers would spill to local memory, which cannot be
    // wiped.
    static constexpr int kResidentWarps = kCores == Cores::kTensor && P::kN <= 800 ? 12 : 8;
    struct Argument {
      WarpTask task;
      Element* ends;  // one for each warp: the way up writes P, and the way down reads I
    };
  };

  // Multiplies the large operand by f = 2f' + 1, in place. It goes through f', because a product with f
  // itself could overflow an NTT's modulus.
  static CTRUGPU_DEVICE void multiply_by_f(Product& product) {
    multiply_into<P::kN>(product, product.large.at, [&](int start, i32 value) {
      return canonical_by_rounding<P::kQ>(2 * value + product.large.at[start + lane_id()]);
    });
  }

  struct Up : ChainKernel {
    static constexpr const char* kName = "keygen up";
    using Shared = Product;

    static CTRUGPU_DEVICE void run(Product& product, const typename ChainKernel::Argument& argument) {
      const WarpTask& task = argument.task;
      Link* links = view_as<Link>(task.scratch) + task.first();
      if (lane_id() < task.count())
        links[lane_id()].noise.squeeze(split_seed<P>(task.batch, task.first() + lane_id()));
      product.prepare();
      if (lane_id() == 0) product.large.at[0] = 1;
      CTRUGPU_NO_UNROLL
      for (int i = 0; i < task.count(); i++) {
        u16* numerator = links[i].numerator.at;
        links[i].noise.template sample<1>(product.small);
        product.take_large();
        multiply_into<P::kN>(product, numerator,
                             [](int /*start*/, i32 value) { return canonical_by_rounding<P::kQ>(value); });
        across_lanes<Element::kPadded - P::kN>([&](int k) { numerator[P::kN + k] = 0; });
        links[i].noise.template sample<0>(product.small);
        multiply_by_f(product);
      }
      argument.ends[block_id()].assign(product.large);
    }
  };

  struct Down : ChainKernel {
    static constexpr const char* kName = "keygen down";
    struct Shared {
      Product product;
      Element h;
      ByteSource<P::kPublicKeyBytes> public_key;
      ByteSource<P::kPackedFBytes> f;
    };

    static CTRUGPU_DEVICE void run(Shared& shared, const typename ChainKernel::Argument& argument) {
      const WarpTask& task = argument.task;
      Product& product = shared.product;
      Link* links = view_as<Link>(task.scratch) + task.first();
      product.prepare();
      product.large.assign(argument.ends[block_id()]);
      CTRUGPU_NO_UNROLL
      for (int i = task.count() - 1; i >= 0; i--) {
        if (i > 0) prefetch_record<sizeof(Link)>(view_as<u8>(links + i - 1));
        product.take_large();
        Digits::multiply(product, links[i].numerator, shared.h);
        links[i].noise.template sample<0>(product.small);
        radix_encode<P>(shared.h.at, shared.public_key.bytes());
        pack_f<P>(product.small, shared.f);
        sync_warp();
        write_keys<P>(task.batch, task.first() + i, shared.f, shared.public_key);
        wipe_objects(links + i, 1);
        if (i > 0) multiply_by_f(product);
      }
    }
  };

  // Only small batches get short chains. The limit is a constant, so that the size of scratch memory does not
  // depend on the device.
  static constexpr size_t kMaxShortChains = 2048;

  static size_t max_chains(size_t count) {
    return std::max(std::min(count, kMaxShortChains), ceil_div(count, kWarpSize));
  }

  static size_t scratch_bytes(size_t count) {
    return count * sizeof(Link) + 2 * tree_elements(max_chains(count)) * sizeof(Element);
  }

  static void enqueue(Launcher& launcher, const Task& whole) {
    WarpTask task(whole, launcher);
    task.records_per_warp =
        std::max(task.records_per_warp, ceil_div(task.batch.count, max_chains(task.batch.count)));
    const size_t chains = task.warps();
    auto* ends = reinterpret_cast<Element*>(task.scratch + task.batch.count * sizeof(Link));
    Element* inverses = ends + tree_elements(chains);
    launch<Up>(launcher, chains, {task, ends});
    enqueue_inverses<kCores, P::kN, P::kQ>(launcher, ends, inverses, chains);
    launch<Down>(launcher, chains, {task, inverses});
    launcher.fill(ends, 0, 2 * tree_elements(chains) * sizeof(Element));
  }

  static constexpr Cost kCost = {KeyNoise<P>::kPermutations, (3 + Digits::kPasses) * Product::kMmas};
  template <class... Others>
  static std::span<const Kernel* const> kernels_with() {
    return kKernelList<Up, TreeKernel<kCores, P::kN, P::kQ>, InvertKernel<P::kN, P::kQ>, Down, Others...>;
  }
};

}  // namespace ctrugpu::kernels::ctru
