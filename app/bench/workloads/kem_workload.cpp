#include "app/bench/workloads/kem_workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "app/bench/measure/sampler.hpp"
#include "app/bench/workloads/link_probe.hpp"
#include "base/random.hpp"
#include "engine/choice.hpp"

namespace ctrugpu::bench {
namespace {

constexpr u8 kPoison = 0xa5;
constexpr size_t kCheckedRecords = 6;

enum Part : u8 { kPublicKeys, kSecretKeys, kCiphertexts, kSent, kReceived, kSlots, kParts };

size_t key_count(const Point& point) {
  return point.keys == Keys::kShared ? 1 : point.batch;
}

// The first record, the last, and others between them at even steps.
std::vector<size_t> checked_records(size_t batch) {
  const size_t count = std::min(batch, kCheckedRecords);
  std::vector<size_t> records(count);
  for (size_t i = 1; i < count; i++) records[i] = i * (batch - 1) / (count - 1);
  return records;
}

void require_ok(ctrugpu_status status) {
  if (status == CTRUGPU_UNAVAILABLE) throw OutOfMemory(ctrugpu_last_error());
  if (status != CTRUGPU_OK) throw Error(static_cast<ErrorKind>(status), ctrugpu_last_error());
}

using Parts = std::array<MutableBytes, kParts>;

ctrugpu_buffer buffer_of(MutableBytes bytes) {
  return bytes.empty() ? ctrugpu_buffer{} : ctrugpu_buffer{bytes.data(), bytes.size()};
}

ctrugpu_call empty_call(u32 operation, size_t count) {
  ctrugpu_call call{};
  call.size = sizeof call;
  call.operation = operation;
  call.count = count;
  return call;
}

// With a key set, keygen fills its slots in order and the others name theirs.
ctrugpu_call call_on(const Parts& parts, Operation operation, size_t count, ctrugpu_key_set* set = nullptr) {
  ctrugpu_call call = empty_call(CTRUGPU_KEYGEN + static_cast<u32>(operation), count);
  const bool makes_keys = operation == Operation::kKeygen;
  const bool sends = operation == Operation::kEncaps;
  call.key_set = set;
  if (makes_keys || (sends && set == nullptr)) call.public_keys = buffer_of(parts[kPublicKeys]);
  if (!sends && set == nullptr) call.secret_keys = buffer_of(parts[kSecretKeys]);
  if (makes_keys) return call;
  call.ciphertexts = buffer_of(parts[kCiphertexts]);
  call.shared_secrets = buffer_of(parts[sends ? kSent : kReceived]);
  if (set != nullptr) call.slots = buffer_of(parts[kSlots]);
  return call;
}

std::array<size_t, kParts> record_sizes(const Scheme& scheme) {
  return {scheme.public_key_bytes,    scheme.secret_key_bytes,    scheme.ciphertext_bytes,
          scheme.shared_secret_bytes, scheme.shared_secret_bytes, sizeof(u32)};
}

// A few records in ordinary memory, as zeros.
struct Records {
  Records(const Scheme& scheme, size_t count) {
    for (size_t part = 0; part < kParts; part++) {
      buffers[part] = Buffer(count * record_sizes(scheme)[part]);
      std::ranges::fill(parts[part] = buffers[part].bytes(), 0);
    }
  }

  std::array<Buffer, kParts> buffers;
  Parts parts;
};

class KemTrial final : public Trial {
 public:
  KemTrial(const SchemeEntry& scheme, const Point& point, std::span<const MutableBytes> buffers,
           Workspace& workspace, const OpenKem& open)
      : scheme_(scheme),
        point_(point),
        operation_(operation_of(point)),
        keys_(key_count(point)),
        workspace_(workspace),
        kem_(opened(workspace, point, open)),
        kept_(workspace.kept(point)),
        earlier_keys_(kept_.records) {
    std::ranges::copy(buffers, parts_.begin());
    if (point.keys == Keys::kResident) make_key_set();
    // Until verify() has seen the new ones. A key set's leave only their public halves.
    if (operation_ == Operation::kKeygen || set_) kept_.records = 0;
    if (operation_ == Operation::kKeygen) return;
    if (kept_.records < keys_) {
      const double start = seconds_now();
      run_on(kem_, call(Operation::kKeygen));
      kept_ = {set_ ? 0 : keys_, (seconds_now() - start) / static_cast<double>(keys_)};
    }
    if (operation_ == Operation::kDecaps) run_on(kem_, call(Operation::kEncaps));
  }

  void run() override {
    const bool times_keys = operation_ == Operation::kKeygen;
    const double start = times_keys ? seconds_now() : 0;
    run_on(kem_, call(operation_));
    if (times_keys) kept_.seconds_a_record = (seconds_now() - start) / static_cast<double>(keys_);
  }

  void run_copies_only() override {
    if (!link_) link_.emplace(scheme_, point_.backend, settings());
    link_->run(request());
  }

  void fill_defaults(Point& point) const override {
    if (!is_gpu(point.backend)) return;
    const gpu::Locations locations(request());
    const size_t gpus = locations.gpu >= 0 ? 1 : workspace_.devices().size();
    const gpu::Plan plan(scheme_, gpu::pieces_of(request(), locations).back(), ceil_div(point.batch, gpus),
                         settings().threads, settings().streams,
                         scheme_.tuning[static_cast<size_t>(point.backend)]);
    if (point.default_threads) point.threads = static_cast<u32>(plan.threads);
    if (point.default_streams) point.streams = static_cast<u32>(plan.streams);
  }

  void poison() override {
    link_.reset();
    if (operation_ == Operation::kDecaps) return workspace_.fill(parts_[kReceived], kPoison);
    for (const size_t index : checked_records(point_.batch)) {
      const bool makes_keys = operation_ == Operation::kKeygen;
      workspace_.fill(record(makes_keys ? kPublicKeys : kCiphertexts, index), kPoison);
      workspace_.fill(record(makes_keys ? kSecretKeys : kSent, index), kPoison);
    }
  }

  void verify() override {
    Point plain = point_;
    plain.backend = Backend::kPortable;
    ctrugpu_options options{};
    options.size = sizeof options;
    options.threads = 1;
    const KemHandle oracle = open_kem(plain, options);
    std::set<std::vector<u8>> seen;
    for (const size_t index : checked_records(point_.batch)) {
      if (!seen.insert(check_record(oracle.get(), index)).second)
        fail(fmt::format("record {} repeats an earlier one", index + 1));
    }
    if (operation_ != Operation::kDecaps) {
      check_seeded(oracle.get());
    } else if (const auto at = workspace_.first_difference(parts_[kReceived], parts_[kSent])) {
      fail(fmt::format("decaps and encaps disagree in record {}", *at / scheme_.shared_secret_bytes + 1));
    }
    if (operation_ == Operation::kKeygen && !set_) kept_.records = std::max(earlier_keys_, keys_);
  }

  [[nodiscard]] double input_seconds() const override {
    return operation_ == Operation::kKeygen ? 0 : kept_.seconds_a_record * static_cast<double>(keys_);
  }

 private:
  // Opening checks a known answer, and a wrong one belongs in the results like any other.
  static ctrugpu_kem* opened(Workspace& workspace, const Point& point, const OpenKem& open) {
    try {
      return workspace.kem(point, open);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInternal) throw;
      throw Mismatch(error.what());
    }
  }

  // A server's clients come in no order, so neither do the slots.
  void make_key_set() {
    const size_t bytes = keys_ * (scheme_.public_key_bytes + scheme_.secret_key_bytes);
    if (!is_gpu(point_.backend) && bytes > available_host_bytes() / 4)
      throw OutOfMemory("its key set needs more host memory than can be spared");
    ctrugpu_key_set* set = nullptr;
    require_ok(ctrugpu_key_set_create(kem_, keys_, &set));
    set_ = {set, ctrugpu_key_set_destroy};
    std::vector<u32> slots(keys_);
    std::iota(slots.begin(), slots.end(), 0);
    if (operation_ != Operation::kKeygen) std::ranges::shuffle(slots, std::mt19937_64(keys_));
    workspace_.copy(parts_[kSlots].data(), slots.data(), parts_[kSlots].size());
  }

  [[nodiscard]] ctrugpu_call call(Operation operation) const {
    return call_on(parts_, operation, operation == Operation::kKeygen ? keys_ : point_.batch, set_.get());
  }

  [[nodiscard]] EngineSettings settings() const {
    return {point_.default_threads ? 0 : point_.threads, point_.default_streams ? 0 : point_.streams,
            workspace_.devices()};
  }

  // The timed call, for the probe and the plan. Neither reads the keys of a set, so an empty table stands for
  // it.
  [[nodiscard]] Request request() const {
    const auto column = [&](Part part) {
      const size_t size = record_sizes(scheme_)[part];
      return OutputColumn{parts_[part].data(), size,
                          part <= kSecretKeys && point_.keys == Keys::kShared ? 0 : size};
    };
    const std::array<Request::Kind, 6> kinds = {
        Keygen{{}, column(kPublicKeys), column(kSecretKeys)},
        Encaps{column(kPublicKeys), {}, column(kCiphertexts), column(kSent)},
        Decaps{column(kSecretKeys), column(kCiphertexts), column(kReceived)},
        KeygenIntoSet{&no_keys_, {}, {}, column(kPublicKeys)},
        EncapsFromSet{&no_keys_, column(kSlots), {}, column(kCiphertexts), column(kSent)},
        DecapsFromSet{&no_keys_, column(kSlots), column(kCiphertexts), column(kReceived)}};
    return {point_.batch, kinds[static_cast<size_t>(operation_) + (set_ ? kOperations.size() : 0)]};
  }

  // Empty if the point has no such part.
  [[nodiscard]] MutableBytes record(size_t part, size_t index) const {
    const size_t size = record_sizes(scheme_)[part];
    if (parts_[part].size() <= size) return parts_[part];
    return parts_[part].subspan(index * size, size);
  }

  void run_on(ctrugpu_kem* kem, const ctrugpu_call& call) {
    const ctrugpu_status status = ctrugpu_run(kem, &call);
    if (status == CTRUGPU_BAD_INPUT)
      fail(fmt::format("a key that was just made is refused: {}", ctrugpu_last_error()));
    require_ok(status);
  }

  // The library draws the randomness, so a record cannot be made again. Portable instead finishes its
  // exchange, which rejects any ciphertext that encaps should not have given. Returns what must differ from
  // one record to the next.
  std::vector<u8> check_record(ctrugpu_kem* oracle, size_t index) {
    const Records one(scheme_, 1);
    const Parts& parts = one.parts;
    for (size_t part = 0; part < kParts; part++)
      workspace_.copy(parts[part].data(), record(part, index).data(), record(part, index).size());
    ctrugpu_call pair = empty_call(CTRUGPU_CHECK_KEYS, 1);
    pair.secret_keys = buffer_of(parts[kSecretKeys]);
    if (set_) {
      ctrugpu_call fetch = pair;
      fetch.operation = CTRUGPU_EXPORT_KEYS;
      fetch.key_set = set_.get();
      fetch.slots = buffer_of(parts[kSlots]);
      run_on(kem_, fetch);
    }
    const auto differs = [&] { fail(fmt::format("record {} differs from portable", index + 1)); };
    if (operation_ == Operation::kKeygen) {
      pair.public_keys = buffer_of(parts[kPublicKeys]);
      if (ctrugpu_run(oracle, &pair) != CTRUGPU_OK) differs();
      run_on(oracle, call_on(parts, Operation::kEncaps, 1));
    }
    if (operation_ == Operation::kDecaps) std::ranges::copy(parts[kReceived], parts[kSent].begin());
    run_on(oracle, call_on(parts, Operation::kDecaps, 1));
    if (!std::ranges::equal(parts[kSent], parts[kReceived])) differs();
    const Bytes unique = parts[operation_ == Operation::kKeygen ? kPublicKeys : kCiphertexts];
    return {unique.begin(), unique.end()};
  }

  // A key can work and still be wrongly sampled. From given seeds, every byte must be portable's.
  void check_seeded(ctrugpu_kem* oracle) {
    constexpr size_t kCount = 2;
    const bool makes_keys = operation_ == Operation::kKeygen;
    const Buffer seeds(kCount * scheme_.seed_bytes(operation_));
    fill_random(seeds.bytes());
    const std::array<Records, 2> both = {Records(scheme_, kCount), Records(scheme_, kCount)};
    for (const Records& each : both) {
      for (size_t i = 0; i < kCount && !makes_keys; i++) {
        workspace_.copy(&each.parts[kPublicKeys][i * scheme_.public_key_bytes], parts_[kPublicKeys].data(),
                        scheme_.public_key_bytes);
      }
      ctrugpu_call seeded = call_on(each.parts, operation_, kCount);
      seeded.flags = makes_keys ? CTRUGPU_FROM_SEEDS : CTRUGPU_SEEDED_ENCAPS_FOR_TESTS;
      seeded.seeds = buffer_of(seeds.bytes());
      run_on(&each == both.data() ? kem_ : oracle, seeded);
    }
    if (!std::ranges::equal(both[0].parts, both[1].parts, std::ranges::equal))
      fail("from given seeds, its bytes differ from portable's");
  }

  [[noreturn]] void fail(const std::string& message) {
    kept_ = {};  // the keys may be at fault, and must not spoil another back end's point
    throw Mismatch(message);
  }

  const SchemeEntry& scheme_;
  Point point_;
  Operation operation_;
  size_t keys_;
  Workspace& workspace_;
  ctrugpu_kem* kem_;
  Workspace::Kept& kept_;  // key pairs
  size_t earlier_keys_;
  Parts parts_;
  std::shared_ptr<ctrugpu_key_set> set_;
  KeyTable no_keys_ = {.gpu = workspace_.devices().front()};
  std::optional<LinkProbe> link_;
};

class KemWorkload final : public Workload {
 public:
  KemWorkload(const SchemeEntry& scheme, OpenKem open) : scheme_(scheme), open_(std::move(open)) {}

  [[nodiscard]] std::string_view name() const override { return scheme_.name; }

  [[nodiscard]] std::vector<Task> tasks() const override {
    std::vector<Task> all;
    all.reserve(kOperations.size());
    for (const Operation operation : kOperations) {
      all.push_back({"", std::string(name_of(operation)), operation != Operation::kKeygen, true});
    }
    return all;
  }

  [[nodiscard]] bool has(Backend backend) const override { return scheme_.has(backend); }

  [[nodiscard]] std::vector<size_t> buffer_sizes(const Point& point) const override {
    const Operation operation = operation_of(point);
    const size_t sent = operation == Operation::kKeygen ? 0 : point.batch;
    const size_t received = operation == Operation::kDecaps ? point.batch : 0;
    const size_t resident = point.keys == Keys::kResident ? point.batch : 0;
    std::vector<size_t> sizes = {key_count(point), key_count(point) - resident, sent, sent, received,
                                 resident};
    std::ranges::transform(sizes, record_sizes(scheme_), sizes.begin(), std::multiplies());
    return sizes;
  }

  [[nodiscard]] std::unique_ptr<Trial> prepare(const Point& point, std::span<const MutableBytes> buffers,
                                               Workspace& workspace) const override {
    return std::make_unique<KemTrial>(scheme_, point, buffers, workspace, open_);
  }

  // A shared key saves work that the program does not count.
  [[nodiscard]] Cost cost(const Point& point) const override {
    if (point.keys == Keys::kShared) return {};
    const kernels::Cost& each =
        scheme_.program(point.backend)->cost[static_cast<size_t>(operation_of(point))];
    return {static_cast<double>(each.permutations), static_cast<double>(each.mmas)};
  }

  [[nodiscard]] std::span<const kernels::Kernel* const> kernels(const Point& point) const override {
    return scheme_.program(point.backend)->kernels;
  }

 private:
  const SchemeEntry& scheme_;
  OpenKem open_;
};

}  // namespace

Operation operation_of(const Point& point) {
  return *std::ranges::find(kOperations, point.operation, [](Operation each) { return name_of(each); });
}

KemHandle open_kem(const Point& point, const ctrugpu_options& options) {
  ctrugpu_kem* kem = nullptr;
  require_ok(
      ctrugpu_open_with(point.subject.c_str(), std::string(name_of(point.backend)).c_str(), &options, &kem));
  return {kem, ctrugpu_close};
}

std::unique_ptr<Workload> make_kem_workload(const SchemeEntry& scheme, OpenKem open) {
  return std::make_unique<KemWorkload>(scheme, std::move(open));
}

Suite kem_suite() {
  Suite suite = {.field = "scheme",
                 .workloads = {},
                 .scored = {"ctru-prime-761", "ctru-768", "ml-kem-768"},
                 .spell = [](std::string_view name) { return std::string(find_scheme(name).name); }};
  for (const SchemeEntry& scheme : all_schemes()) suite.workloads.push_back(make_kem_workload(scheme));
  return suite;
}

}  // namespace ctrugpu::bench
