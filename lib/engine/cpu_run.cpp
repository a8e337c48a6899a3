#include "engine/cpu_run.hpp"

#include <cstring>
#include <utility>

#include "base/random.hpp"
#include "scheme/job.hpp"
#include "scheme/steps.hpp"

namespace ctrugpu {
namespace {

// Several slices a thread even out cores of unequal speed. Keygen shares an inversion across its slice, so it
// takes fewer and larger ones.
constexpr size_t kSlicesPerThread = 8;
constexpr size_t kKeygenSlicesPerThread = 2;
constexpr size_t kMaxSlice = 8192;
constexpr size_t kMaxBufferedKeys = 512;

void copy_key(u8* to, const u8* from, size_t size) {
  if (from == nullptr) return wipe(to, size);
  if (size != 0) std::memcpy(to, from, size);
}

// Runs the steps of one slice.
class CpuRun {
 public:
  CpuRun(const CpuKem& kem, const Request& slice, Job& job) : kem_(kem), slice_(slice), job_(job) {}

  void run(const Steps& steps) const {
    clear_statuses();
    for (size_t i = 0; steps.fetch && i < steps.fetch->count; i++) {
      if (!steps.fetch->fetch(i, copy_key)) fail(i, Status::kBadSlot);
    }
    if (steps.expand) kem_.keygen(*steps.expand);
    if (steps.kem) {
      const std::array calls = {kem_.keygen, kem_.encaps, kem_.decaps};
      compute(calls[static_cast<size_t>(steps.kem->operation)], *steps.kem);
    }
    for (size_t i = 0; steps.store && i < steps.store->count; i++) steps.store->store(i, copy_key);
    for (const OutputColumn& output : steps.outputs) wipe_bad_records(output);
  }

  // Takes the place of the steps `expand` and `kem`.
  void decaps_from_seeds() const {
    const Columns columns = slice_.columns();
    const bool has_seeds = std::holds_alternative<DecapsFromSeeds>(slice_.kind);
    const Batch batch = {.operation = Operation::kDecaps,
                         .count = slice_.count,
                         .keys = columns[has_seeds ? Columns::kSeeds : Columns::kSecretKeys],
                         .inputs = columns[Columns::kCiphertexts],
                         .outputs = {},
                         .secrets = columns[Columns::kSharedSecrets]};
    clear_statuses();
    compute(kem_.decaps_from_seeds, batch);
    wipe_bad_records(batch.secrets);
  }

 private:
  [[nodiscard]] bool has_statuses() const { return slice_.statuses.size != 0; }

  void clear_statuses() const {
    if (has_statuses()) std::memset(slice_.statuses.data, 0, slice_.count);
  }

  void wipe_bad_records(OutputColumn output) const {
    for (size_t i = 0; has_statuses() && i < slice_.count; i++) {
      if (*slice_.statuses[i] != 0) wipe(output[i], output.size);
    }
  }

  // Whether it is the failure of a key that serves every record.
  [[nodiscard]] bool is_shared(Status status) const {
    return slice_.has_one_key() && status != Status::kBadCiphertext;
  }

  void fail(size_t record, Status status) const {
    job_.report({slice_.first + record, status});
    if (!has_statuses() || *slice_.statuses[record] != 0) return;
    std::memset(slice_.statuses[record], status_byte(status), is_shared(status) ? slice_.count - record : 1);
  }

  // A back end stops at a bad record, and may not have finished the records before it. It may also have
  // worked far past it. So after a failure the batches start small and double, which keeps many failures
  // cheap.
  void compute(CpuKem::Call call, const Batch& batch) const {
    for (size_t start = 0, length = batch.count; start < batch.count;) {
      length = std::min(length, batch.count - start);
      const Failure failure = call(batch.slice(start, length));
      if (!failure) {
        start += std::exchange(length, 2 * length);
        continue;
      }
      fail(start + failure.record, failure.status);
      if (!has_statuses() || is_shared(failure.status)) return;
      if (failure.record != 0) call(batch.slice(start, failure.record));
      start += failure.record + 1;
      length = kem_.lanes;
    }
  }

  const CpuKem& kem_;
  const Request& slice_;
  Job& job_;
};

// A seed that serves many records is better expanded once.
bool suits_decaps_from_seeds(const Scheme& scheme, const CpuKem& kem, const Request& request) {
  return kem.decaps_from_seeds != nullptr && request.operation() == Operation::kDecaps &&
         expands_keys(scheme, request) && (request.count == 1 || !request.has_one_key());
}

}  // namespace

size_t cpu_workers(const CpuKem& kem, size_t records, unsigned threads) {
  return std::clamp<size_t>(records / (2 * kem.lanes), 1, threads);
}

Failure run_on_cpu(const Scheme& scheme, const CpuKem& kem, Request request, unsigned threads) {
  Secret<std::array<u8, kMaxSeedBytes>> seed;
  if (request.needs_fresh_seeds() && request.count == 1) {
    // Drawing one record's seed is quicker than drawing a master seed and deriving it from that.
    const size_t size = scheme.seed_bytes(request.operation().value_or(Operation::kKeygen));
    fill_random(MutableBytes(seed).first(size));
    Columns columns = request.columns();
    columns[Columns::kSeeds] = {seed.data(), size, size};
    request.set_columns(columns);
  } else if (request.needs_fresh_seeds()) {
    fill_random(MutableBytes(seed).first(kMasterSeedBytes));
    request.master_seed = seed.data();
  }

  const bool from_seeds = suits_decaps_from_seeds(scheme, kem, request);
  const KeyBuffer keys(scheme, request);
  const bool buffers_keys = !from_seeds && keys.bytes(1) != 0;
  const size_t workers = cpu_workers(kem, request.count, threads);
  const size_t slices_each = makes_keys(scheme, request) ? kKeygenSlicesPerThread : kSlicesPerThread;
  const size_t slices = workers == 1 ? 1 : workers * slices_each;
  const size_t max_size = buffers_keys && !keys.one_key ? kMaxBufferedKeys : kMaxSlice;
  const size_t size = round_up(std::min(ceil_div(request.count, slices), max_size), kem.lanes);

  return run_in_parallel(workers, request, [&](size_t /*worker*/, Job& job) {
    std::optional<Request> slice = job.take(size);
    if (!slice) return;
    const Buffer buffer = buffers_keys ? Buffer(keys.bytes(slice->count)) : Buffer();
    try {
      for (; slice; slice = job.take(size)) {
        if (from_seeds) {
          CpuRun(kem, *slice, job).decaps_from_seeds();
        } else {
          CpuRun(kem, *slice, job).run(Steps(scheme, *slice, buffer.data()));
        }
      }
    } catch (...) {
      wipe_stack();
      throw;
    }
    wipe_stack(kem.stack_bytes);
  });
}

}  // namespace ctrugpu
