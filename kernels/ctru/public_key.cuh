// A public key in a warp's shared memory, ready to multiply small polynomials by h.
//
// Both kinds have prepare(), small(), load(bytes, what a lane decoded of them) -> valid, and
// multiply_into(out, map). That sets out[start + place] = map(start, place, coefficient start + place of the
// product), where `start` is a constant and adding `place` carries nothing out of the low three bits.
#pragma once

#include "kernels/ctru/noise.cuh"
#include "kernels/ctru/radix_codec.cuh"
#include "kernels/ring/product.cuh"
#include "kernels/ring/tensor_ntt.cuh"

namespace ctrugpu::kernels::ctru {

template <class P, Cores kCores>
class PrimeKey {
  using Product = RingProduct<kCores, P::kRing, P::kN, P::kQ>;
  static_assert(P::kEta <= Product::kMaxSmall);

 public:
  static constexpr int kResidentWarps = kCores == Cores::kTensor ? Product::kResidentWarps : 8;
  static constexpr int kMmas = Product::kMmas;

  CTRUGPU_DEVICE void prepare() { product_.prepare(); }
  CTRUGPU_DEVICE Small<P>& small() { return product_.small; }

  CTRUGPU_DEVICE bool load(const u8* bytes, const RadixDecoder<P>& decoder) {
    const KeyFindings findings = decoder.finish(bytes, product_.large);
    product_.take_large();
    return findings.valid();
  }

  template <class Map>
  CTRUGPU_DEVICE void multiply_into(u16* out, Map map) {
    kernels::multiply_into<P::kN>(product_, out,
                                  [&](int start, i32 value) { return map(start, lane_id(), value); });
  }

 private:
  Product product_;
};

using KeyNtt = Ntt<Trinomial3457>;
inline constexpr int kSlotValueBits = 12;
inline constexpr i64 kKeyFactor = 1 << 16;  // the 768 sets' keys hold h times this
template <Cores kCores>
using KeyNttOn = std::conditional_t<kCores == Cores::kTensor,
                                    TensorNtt<Trinomial3457, kKeyFactor * KeyNtt::kGain>, KeyNtt>;
static_assert(Trinomial3457::exponent(8, 100) == ctru_transform::slot_exponent(100));

// The decoder for a transformed key is empty, because a lane has nothing to decode in advance.
struct NoDecoder {
  CTRUGPU_DEVICE void start(const u8* /*key*/) {}
};

// The key is in the transform domain already, and a lane's row is 36 consecutive bytes of it.
template <class P, Cores kCores>
class TransformedKey {
  static_assert(2 * P::kEta + 1 <= TensorNtt<Trinomial3457>::kMaxSmall, "key generation transforms f");

 public:
  static constexpr int kResidentWarps = 16;
  static constexpr int kMmas = KeyNttOn<kCores>::kForwardMmas + KeyNttOn<kCores>::kInverseMmas;

  CTRUGPU_DEVICE void prepare() { sync_warp(); }
  CTRUGPU_DEVICE SmallWithoutMargins<P>& small() { return small_; }

  CTRUGPU_DEVICE bool load(const u8* bytes, NoDecoder /*decoder*/) {
    constexpr int kRowBytes = P::kPublicKeyBytes / kWarpSize;
    const auto packed = load_bytes<kRowBytes>(bytes + kRowBytes * lane_id());
    KeyNtt::Row row;
    i32 largest = 0;
    CTRUGPU_UNROLL
    for (int i = 0; i < KeyNtt::kWidth; i++) {
      const int bit = kSlotValueBits * i;
      row[i] =
          funnel_right(packed.half(bit / 32), packed.half(bit / 32 + 1), bit) & ((1 << kSlotValueBits) - 1);
      largest = maximum(largest, row[i]);
    }
    if constexpr (kCores == Cores::kCuda) KeyNtt::scale<kKeyFactor>(row);  // TensorNtt scales as it inverts
    h_.store(row);
    return KeyFindings{largest >= P::kQ, largest != 0}.valid();
  }

  template <class Map>
  CTRUGPU_DEVICE void multiply_into(u16* out, Map map) {
    KeyNtt::Row row;
    sync_warp();
    KeyNttOn<kCores>::template forward<P::kN>([&](int i) { return small_[i]; }, work_, row);
    KeyNtt::multiply_blocks(row, h_.at[lane_id()]);
    KeyNttOn<kCores>::inverse_into(row, work_, out, map);
    sync_warp();
  }

 private:
  KeyNtt::Matrix h_;
  KeyNtt::Matrix work_;
  SmallWithoutMargins<P> small_;
};

template <class P, Cores kCores>
using PublicKey =
    std::conditional_t<P::kRing == Ring::kPrime, PrimeKey<P, kCores>, TransformedKey<P, kCores>>;
template <class P>
using KeyDecoder = std::conditional_t<P::kRing == Ring::kPrime, RadixDecoder<P>, NoDecoder>;

}  // namespace ctrugpu::kernels::ctru
