// A batch: the unit of work of every back end, and the contract that they all keep.
#pragma once

#include <array>

#include "base/buffer.hpp"
#include "base/inline.hpp"
#include "scheme/failure.hpp"
#include "scheme/scheme.hpp"

namespace ctrugpu {

// Records of one kind, evenly spaced, at any alignment.
template <class Byte>
struct Column {
  Byte* data = nullptr;
  size_t size = 0;    // bytes in a record; 0 if the operation has no such column
  size_t stride = 0;  // `size`, or more in a part() of a column, or 0 if one record serves the whole batch

  CTRUGPU_INLINE Byte* operator[](size_t record) const { return data + record * stride; }
  [[nodiscard]] CTRUGPU_INLINE bool shared() const { return stride == 0; }
  // The records from `first` on.
  [[nodiscard]] CTRUGPU_INLINE Column from(size_t first) const { return {(*this)[first], size, stride}; }
  // The bytes that `count` > 0 records cover.
  [[nodiscard]] CTRUGPU_INLINE size_t extent(size_t count) const { return (count - 1) * stride + size; }
  // It converts to a read-only column, as a pointer converts to a pointer to const.
  template <std::same_as<const Byte> ReadOnly>
  CTRUGPU_INLINE operator Column<ReadOnly>() const {  // NOLINT(google-explicit-constructor)
    return {data, size, stride};
  }
};

// Bytes [start, start + size) of each record of a column.
template <class Byte>
CTRUGPU_INLINE Column<Byte> part(Column<Byte> column, size_t start, size_t size) {
  return {column.data + start, size, column.stride};
}

inline constexpr size_t kMasterSeedBytes = 32;

//            keys         inputs       outputs      secrets
//   keygen   -            seeds        public keys  secret keys
//   encaps   public keys  seeds        ciphertexts  shared secrets
//   decaps   secret keys  ciphertexts  -            shared secrets
//
// Back ends see secret keys only in their expanded form: see Scheme::expanded_key_bytes.
//
// Columns do not overlap, and a back end touches no byte outside them. Where `master_seed` is set there are
// no inputs, and the seed of record i is the start of what derive_seed() gives for the index `first` + i. So
// every back end gives the same bytes, however the batch is sliced.
struct Batch {
  Operation operation = Operation::kKeygen;
  size_t count = 0;
  u64 first = 0;  // the index of this batch's record 0 in the whole call
  Column<const u8> keys;
  Column<const u8> inputs;
  Column<u8> outputs;
  Column<u8> secrets;
  const u8* master_seed = nullptr;

  [[nodiscard]] Batch slice(size_t start, size_t length) const;
};

// Fresh bytes from the operating system. One master seed serves one call, and never a second.
class MasterSeed {
 public:
  MasterSeed();
  [[nodiscard]] const u8* data() const { return bytes_.data(); }

 private:
  Secret<std::array<u8, kMasterSeedBytes>> bytes_;
};

// A view of a batch's randomness: a master seed, or one given seed a record.
class Seeds {
 public:
  Seeds(const MasterSeed& master) : master_(master.data()) {}  // NOLINT(google-explicit-constructor)
  static Seeds given(Bytes records) { return Seeds(records); }

  [[nodiscard]] const u8* master() const { return master_; }
  [[nodiscard]] Bytes records() const { return records_; }

 private:
  explicit Seeds(Bytes records) : records_(records) {}

  const u8* master_ = nullptr;
  Bytes records_;
};

// The size of the last argument sets the count. Keys are one for all or one a record. Any other size is a
// usage error. The batch refers to its arguments, the master seed too.
Batch keygen_batch(const Scheme& scheme, Seeds seeds, MutableBytes public_keys, MutableBytes secret_keys);
Batch encaps_batch(const Scheme& scheme, Bytes public_keys, Seeds seeds, MutableBytes ciphertexts,
                   MutableBytes shared_secrets);
Batch decaps_batch(const Scheme& scheme, Bytes secret_keys, Bytes ciphertexts, MutableBytes shared_secrets);

// One scheme on one CPU back end. A call works on the calling thread, on a batch of at least one record, and
// returns its first bad record, or kNoFailure. It may leave secrets within
// `stack_bytes` of the stack, which its caller wipes; it wipes any other memory itself.
struct CpuKem {
  using Call = Failure (*)(const Batch&);
  Call keygen;
  Call encaps;
  Call decaps;
  size_t lanes;  // records that it works on at once: a slice is best a multiple of this
  // For checking a key. Set where it is quicker than KeyTools', or gives zeros if the halves do not fit.
  void (*public_key_of)(const u8* secret_key, u8* public_key) = nullptr;
  // Set it lower where a record is so quick that wiping all of kWipedStackBytes would slow it.
  size_t stack_bytes = kWipedStackBytes;
  // Decaps whose `keys` are distinct key seeds. Set where that is quicker than a keygen followed by a decaps.
  Call decaps_from_seeds = nullptr;
};

}  // namespace ctrugpu
