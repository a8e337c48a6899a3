// Run under Valgrind. Secrets are marked as undefined memory, so it reports every branch and every address
// that depends on one, in the same objects that the executable links.
#include <valgrind/memcheck.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "base/constant_time.hpp"
#include "engine/choice.hpp"
#include "engine/key_set.hpp"
#include "engine/key_work.hpp"
#include "engine/records.hpp"
#include "portable/sponge.hpp"
#include "scheme/hybrid.hpp"
#include "tests/emulator/earlier_work.hpp"
#include "tests/leaks/planted_curve.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hybrids.hpp"
#include "tests/support/seeded.hpp"

void ctrugpu::declassify_bytes(const void* data, size_t size) {
  VALGRIND_MAKE_MEM_DEFINED(data, size);
}

namespace ctrugpu::test {
namespace {

void classify(Bytes bytes) {
  VALGRIND_MAKE_MEM_UNDEFINED(bytes.data(), bytes.size());
}

void publish(Bytes bytes) {
  declassify_bytes(bytes.data(), bytes.size());
}

size_t secret_bytes_in(Bytes bytes) {
  std::vector<u8> undefined_bits(bytes.size());
  REQUIRE(VALGRIND_GET_VBITS(bytes.data(), undefined_bits.data(), bytes.size()) == 1);
  return bytes.size() - std::count(undefined_bits.data(), undefined_bits.data() + bytes.size(), 0);
}

// All of a secret key is secret but a copy of its public key, and ML-KEM's hash of that. A hybrid's holds
// those of its ML-KEM half.
void classify_secret_key(Bytes secret_key, Bytes public_key) {
  if (public_key.size() == HybridParameters::kPublicKeyBytes)
    public_key = public_key.first(MlKem768::kPublicKeyBytes);
  publish(secret_key);
  std::array<u8, 32> key_hash;
  portable::hash(kSha3_256, {public_key}, key_hash);
  const auto find = [&](Bytes part) {
    const void* start = memmem(secret_key.data(), secret_key.size(), part.data(), part.size());
    return Bytes(static_cast<const u8*>(start), start != nullptr ? part.size() : 0);
  };
  const std::array public_parts = {find(public_key), find(key_hash)};
  classify(secret_key);
  for (const Bytes part : public_parts) publish(part);
}

void publish_public_halves(const Batch& keygen) {
  for (size_t i = 0; i < keygen.count; i++) {
    publish({keygen.outputs[i], keygen.outputs.size});
    classify_secret_key({keygen.secrets[i], keygen.secrets.size}, {keygen.outputs[i], keygen.outputs.size});
  }
}

// Requires that the taint reached the shared secrets, so that nothing made it public on the way.
void require_secret_then_publish(const Buffer& secrets) {
  REQUIRE(secret_bytes_in(secrets.bytes()) == secrets.size());
  publish(secrets.bytes());
}

// Keygen from a master seed; encaps from given seeds; decaps of valid ciphertexts and a last, tampered one.
void run_with_secrets(Engine& engine, const Records& records) {
  const Scheme& scheme = engine.scheme();
  const MasterSeed master;
  classify({master.data(), kMasterSeedBytes});
  const Batch keygen = records.batch(Operation::kKeygen, master);
  engine.run(keygen);
  REQUIRE(secret_bytes_in(records.public_keys.bytes()) > records.public_keys.size() / 2);
  publish_public_halves(keygen);

  const size_t count = records.sent.size() / scheme.shared_secret_bytes;
  const std::vector<u8> seeds = seeded_bytes(count * scheme.encaps_seed_bytes, 1);
  classify(seeds);
  engine.run(records.batch(Operation::kEncaps, Seeds::given(seeds)));
  publish(records.ciphertexts.bytes());
  require_secret_then_publish(records.sent);

  records.ciphertexts.data()[(count - 1) * scheme.ciphertext_bytes] ^= 1;
  engine.run(records.batch(Operation::kDecaps, master));
  require_secret_then_publish(records.received);
  const size_t valid = (count - 1) * scheme.shared_secret_bytes;
  REQUIRE(std::memcmp(records.sent.data(), records.received.data(), valid) == 0);
  REQUIRE(std::memcmp(records.sent.data() + valid, records.received.data() + valid,
                      scheme.shared_secret_bytes) != 0);
}

// Those of a GPU's known answer are not.
bool has_secret_key_seeds(const Batch& batch) {
  return batch.operation == Operation::kKeygen && batch.master_seed == nullptr &&
         secret_bytes_in({batch.inputs[0], batch.inputs.size}) != 0;
}

// Notes the names of the kernels that pass through it.
class NotingLauncher : public kernels::Launcher {
 public:
  static inline std::set<std::string> names;

  explicit NotingLauncher(Launcher& inner) : inner_(inner) {}
  void launch(const kernels::Kernel& kernel, size_t blocks, const void* argument) override {
    names.insert(kernel.name);
    inner_.launch(kernel, blocks, argument);
  }
  void fill(void* memory, u8 byte, size_t size) override { inner_.fill(memory, byte, size); }
  size_t resident_blocks(const kernels::Kernel& kernel) override { return inner_.resident_blocks(kernel); }
  [[nodiscard]] int multiprocessors() const override { return inner_.multiprocessors(); }
  [[nodiscard]] int unshared_multiprocessors() const override { return inner_.unshared_multiprocessors(); }

 private:
  Launcher& inner_;
};

// A scheme whose GPU program is followed by a look at its task, and whose keys from given seeds have their
// public halves made public at once. There is one at a time.
class Watched {
 public:
  using Look = void (*)(const kernels::Task&, Bytes scratch);

  Watched(const SchemeEntry& scheme, Backend backend, Look look) : scheme_(scheme) {
    if (!is_gpu(backend)) {
      kem_ = *scheme.cpu_kem(backend);
      inner_keygen = std::exchange(kem_.keygen, [](const Batch& batch) {
        inner_keygen(batch);
        if (has_secret_key_seeds(batch)) publish_public_halves(batch);
        return kNoFailure;
      });
      scheme_.cpu[static_cast<size_t>(backend)] = &kem_;
      return;
    }
    inner = scheme.program(backend);
    after = look;
    program_ = *inner;
    program_.enqueue = enqueue;
    scheme_.gpu[static_cast<size_t>(backend)] = &program_;
  }
  [[nodiscard]] const SchemeEntry& scheme() const { return scheme_; }

 private:
  static void enqueue(kernels::Launcher& launcher, const kernels::Task& task) {
    const size_t size = inner->scratch_bytes(task.batch.operation, task.batch.count);
    launcher.fill(task.scratch, 0x5a, size);
    NotingLauncher noting(launcher);
    inner->enqueue(noting, task);
    run_earlier_work(launcher);
    if (has_secret_key_seeds(task.batch)) publish_public_halves(task.batch);
    after(task, {task.scratch, size});
  }

  static inline const kernels::Program* inner = nullptr;
  static inline Look after = nullptr;
  static inline CpuKem::Call inner_keygen = nullptr;
  SchemeEntry scheme_;
  CpuKem kem_{};
  kernels::Program program_{};
};

// The same secrets through a key set, from seeds, and through the check of a key pair.
void run_key_paths(Dispatcher& dispatcher) {
  constexpr size_t kCount = 2;
  const Scheme& scheme = dispatcher.scheme();
  const Records records(scheme, kCount, kCount);
  const KeySet set(dispatcher, kCount);
  const std::vector<u8> seeds = seeded_bytes(kCount * scheme.key_seed_bytes, 2);
  const MasterSeed master;
  const Batch keygen = records.batch(Operation::kKeygen, Seeds::given(seeds));
  classify(seeds);
  classify({master.data(), kMasterSeedBytes});
  dispatcher.run(keygen);
  std::array<u8, kCount> statuses;
  const OutputColumn status_bytes = rows_in(statuses.data(), 1);
  REQUIRE_FALSE(run(dispatcher, LoadKeys{&set.table(), {}, {kCount, {}, keygen.secrets, status_bytes}}));

  const Batch encaps = records.batch(Operation::kEncaps, master);
  const Batch decaps = records.batch(Operation::kDecaps, master);
  Request from_set(kCount, EncapsFromSet{&set.table(), {}, {}, encaps.outputs, encaps.secrets}, status_bytes);
  from_set.master_seed = master.data();
  REQUIRE_FALSE(dispatcher.run(from_set));
  publish(records.ciphertexts.bytes());
  REQUIRE_FALSE(
      dispatcher.run({kCount, DecapsFromSet{&set.table(), {}, decaps.inputs, decaps.secrets}, status_bytes}));
  require_secret_then_publish(records.sent);
  require_secret_then_publish(records.received);
  REQUIRE(std::ranges::equal(records.sent.bytes(), records.received.bytes()));

  dispatcher.run({kCount, DecapsFromSeeds{keygen.inputs, decaps.inputs, decaps.secrets}});
  require_secret_then_publish(records.received);
  REQUIRE(std::ranges::equal(records.sent.bytes(), records.received.bytes()));
}

struct Shape {
  size_t keys;
  size_t count;
  int device = 0;
  std::string_view only = {};  // the scheme, if not all
};

// The emulated devices but the first, which has one multiprocessor.
constexpr int kTwoMultiprocessors = 1;
constexpr int kTuring = 2;

unsigned errors_in(const SchemeEntry& scheme, Backend backend, Shape shape = {2, 2}) {
  REQUIRE(RUNNING_ON_VALGRIND != 0);
  const unsigned before = VALGRIND_COUNT_ERRORS;
  Engine engine(scheme, backend, {.threads = 1, .streams = 1, .devices = {shape.device}});
  run_with_secrets(engine, Records(scheme, shape.keys, shape.count));
  return VALGRIND_COUNT_ERRORS - before;
}

void check_backend(Backend backend, std::initializer_list<Shape> shapes) {
  if (const auto reason = why_unavailable(backend)) return skip(*reason);
  for (const SchemeEntry& scheme : all_schemes()) {
    if (!scheme.has(backend)) continue;
    const Watched watched(scheme, backend, [](const kernels::Task& task, Bytes scratch) {
      CAPTURE(name_of(task.batch.operation));
      CHECK(secret_bytes_in(scratch) == 0);
    });
    for (const Shape& shape : shapes) {
      if (!shape.only.empty() && shape.only != scheme.name) continue;
      CAPTURE(scheme.name, shape.keys, shape.count, shape.device);
      CHECK(errors_in(watched.scheme(), backend, shape) == 0);
    }
    // These paths add no code of a set's own, so one stands for its family.
    if (scheme.category != 1 && !is_hybrid(scheme.name)) continue;
    CAPTURE(scheme.name);
    const unsigned before = VALGRIND_COUNT_ERRORS;
    Dispatcher dispatcher(watched.scheme(), name_of(backend), {.threads = 1, .streams = 1});
    run_key_paths(dispatcher);
    CHECK(VALGRIND_COUNT_ERRORS == before);
  }
}

void check_kernels(Backend backend, std::initializer_list<Shape> shapes) {
  NotingLauncher::names.clear();
  check_backend(backend, shapes);
  for (const SchemeEntry& scheme : all_schemes()) {
    if (!scheme.has(backend)) continue;
    for (const kernels::Kernel* kernel : scheme.program(backend)->kernels) {
      CAPTURE(scheme.name, kernel->name);
      CHECK(NotingLauncher::names.contains(kernel->name));
    }
  }
}

volatile u8 leaked[256];

}  // namespace

TEST_CASE("portable leaks nothing", "[portable]") {
  check_backend(Backend::kPortable, {{2, 2}});
}

TEST_CASE("avx2 leaks nothing", "[avx2]") {
  check_backend(Backend::kAvx2, {{1, 1}, {1, 2}, {5, 5}});
}

TEST_CASE("the 512-bit logic leaks nothing", "[avx512]") {
  check_backend(Backend::kAvx512, {{2, 2}, {1, 1, 0, "x25519-ml-kem-768"}});
}

TEST_CASE("the logic of the tiles leaks nothing", "[amx]") {
  check_backend(Backend::kAmx, {{2, 2}});
}

// From five records on, an emulated warp has more than one. ML-KEM hashes by lanes from 17. The others'
// encaps hashes in pairs from 9 a multiprocessor, and by lanes from 65. CTRU's decaps shares hashes only on
// two. One X25519 key gets a table from 129.
TEST_CASE("the kernels of cuda-core leak nothing", "[cuda-core]") {
  check_kernels(Backend::kCudaCore, {{2, 2, kTwoMultiprocessors},
                                     {1, 5},
                                     {1, 17, kTwoMultiprocessors, "cntr-768"},
                                     {1, 9, 0, "ntru-hps-2048-509"},
                                     {1, 65, 0, "cntr-768"},
                                     {17, 17, 0, "ml-kem-768"},
                                     {2, 2, kTuring, "ml-kem-768"},
                                     {1, 129, 0, "x25519-ml-kem-768"}});
}

TEST_CASE("the kernels of tensor-core leak nothing", "[tensor-core]") {
  check_kernels(Backend::kTensorCore, {{5, 5}, {1, 9, kTwoMultiprocessors, "ctru-prime-653"}});
}

TEST_CASE("a planted branch on the secret key is caught", "[planted]") {
  static const SchemeEntry& honest = find_scheme("cntr-768");
  CHECK(errors_in(honest, Backend::kPortable) == 0);
  CpuKem kem = *honest.cpu_kem(Backend::kPortable);
  kem.decaps = [](const Batch& batch) {
    if (batch.keys[0][0] == 0) leaked[0] = 1;
    return honest.cpu_kem(Backend::kPortable)->decaps(batch);
  };
  SchemeEntry branching = honest;
  branching.cpu = {&kem};
  CHECK(errors_in(branching, Backend::kPortable) > 0);
}

TEST_CASE("leaks planted in the source of X25519 are caught", "[planted_curve]") {
  if (const auto reason = why_unavailable(Backend::kAvx2)) return skip(*reason);
  static const SchemeEntry& honest = find_scheme("x25519-ml-kem-768");
  CHECK(errors_in(honest, Backend::kAvx2) == 0);
  planted_curve_leak = CurveLeak::kCombIndex;
  CHECK(errors_in(honest, Backend::kAvx2) > 0);

  // Decapsulation has no comb, so what it shows is in the ladder, of which a lone record has its own.
  planted_curve_leak = CurveLeak::kNone;
  CpuKem kem = *honest.cpu_kem(Backend::kAvx2);
  kem.decaps = [](const Batch& batch) {
    planted_curve_leak = CurveLeak::kLadderBranch;
    const Failure failure = honest.cpu_kem(Backend::kAvx2)->decaps(batch);
    planted_curve_leak = CurveLeak::kNone;
    return failure;
  };
  SchemeEntry branching = honest;
  branching.cpu[static_cast<size_t>(Backend::kAvx2)] = &kem;
  for (const size_t count : {1, 2}) CHECK(errors_in(branching, Backend::kAvx2, {count, count}) > 0);
}

TEST_CASE("a planted address from the shared secret is caught in a GPU's memory", "[planted_gpu]") {
  const Watched indexing(find_scheme("cntr-768"), Backend::kCudaCore,
                         [](const kernels::Task& task, Bytes) { leaked[task.batch.secrets[0][0]] = 1; });
  CHECK(errors_in(indexing.scheme(), Backend::kCudaCore) > 0);
}

}  // namespace ctrugpu::test
