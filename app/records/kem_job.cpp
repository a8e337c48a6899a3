#include "app/records/kem_job.hpp"

#include <fmt/format.h>

#include "app/age/protected.hpp"
#include "app/records/keys.hpp"
#include "app/records/pairing.hpp"
#include "app/records/selection.hpp"
#include "base/random.hpp"
#include "base/thread_pool.hpp"

namespace ctrugpu::files {
namespace {

// Of all columns together. Smaller blocks leave a GPU idle between calls; kPipelineSlots of these are the
// job's memory.
constexpr size_t kMaxBlockBytes = size_t{32} << 20;
constexpr size_t kRecordsPerCpuThread = 1024;

// What each column of a Batch holds, by operation.
struct Kinds {
  std::optional<Kind> keys;
  Kind inputs;
  std::optional<Kind> outputs;
  Kind secrets;
};
constexpr std::array<Kinds, kOperations.size()> kKinds = {{
    {std::nullopt, Kind::kKeygenSeed, Kind::kPublicKey, Kind::kSecretKey},
    {Kind::kPublicKey, Kind::kEncapsSeed, Kind::kCiphertext, Kind::kSharedSecret},
    {Kind::kSecretKey, Kind::kCiphertext, std::nullopt, Kind::kSharedSecret},
}};

struct Slot : InputBlocks {
  Block outputs;
  Block secrets;
  bool pinned = false;
  std::optional<u64> total;
};

struct OutputFile {
  Description description;
  std::unique_ptr<Sink> protection;
  std::unique_ptr<RecordWriter> writer;
  Block Slot::* column = nullptr;
};

class KemRun {
 public:
  KemRun(const KemJob& job, const ProgressReport& progress)
      : job_(job),
        kinds_(kKinds[static_cast<size_t>(job.operation)]),
        progress_(progress),
        scheme_(job.scheme),
        passphrase_(job.passphrase_file) {}

  void run() {
    OutputSet files = open_outputs();  // first, so that a refusal consumes nothing of a pipe
    open_keys();
    // Starting CUDA takes a third of a second or more, so the reading goes on meanwhile.
    dispatcher_.emplace(*scheme_, job_.backend, job_.settings, Dispatcher::GpuStart::kInBackground);
    open_inputs();
    Pairing pairing(keys_.reader.get(), inputs_.reader.get(), job_.count);
    const KeyNaming naming = pairing.has_one_key() ? KeyNaming::kOneKey : KeyNaming::kEachRecord;

    Stages stages = {[&](size_t slot) { return read(pairing, slots_[slot]); },
                     [&](size_t slot) { compute(pairing, slots_[slot]); },
                     {}};
    const auto add_output = [&](OutputFile& file, Kind kind, Block Slot::* column) {
      file.description = describe_output(job_.format, kind, *scheme_, naming, job_.compact);
      Sink& sink = files[stages.writes.size()];
      if (job_.protect && kind == Kind::kSecretKey)
        file.protection = age::protect(sink, passphrase_, is_text(job_.format));
      file.writer = write_records(file.protection ? *file.protection : sink, file.description);
      file.column = file.description.compact ? &Slot::inputs : column;
      stages.writes.emplace_back([this, &file](size_t slot, bool last) {
        file.writer->write(slots_[slot].*file.column);
        if (last) file.writer->finish();
      });
    };
    if (kinds_.outputs) add_output(outputs_, *kinds_.outputs, &Slot::outputs);
    add_output(secrets_, kinds_.secrets, &Slot::secrets);
    run_pipeline(stages);
    files.commit();
  }

 private:
  [[nodiscard]] OutputSet open_outputs() const {
    std::vector<OutputRequest> requests;
    if (job_.outputs && kinds_.outputs)
      requests.push_back(request_output(*job_.outputs, job_.format, *kinds_.outputs));
    requests.push_back(request_output(job_.secrets, job_.format, kinds_.secrets));
    std::vector<std::string> input_paths;
    for (const std::optional<std::string>& path : {job_.keys, job_.inputs, job_.passphrase_file}) {
      if (path) input_paths.push_back(*path);
    }
    refuse_two_standard_inputs(input_paths);
    return {requests, input_paths, job_.overwrite};
  }

  void open_keys() {
    if (!job_.keys) return;
    keys_.input = std::make_unique<Input>(*job_.keys);
    Expected expected = {kinds_.keys, job_.scheme, nullptr, job_.compact};
    if (kinds_.keys == Kind::kSecretKey) {
      keys_.input = age::unprotected(std::move(keys_.input), passphrase_);
      expected.passphrase = &passphrase_;
    } else {
      expected.format = job_.input_format;
    }
    keys_.reader = open_records(*keys_.input, expected);
    scheme_ = keys_.reader->description().scheme;
  }

  void open_inputs() {
    if (!job_.inputs) return;
    inputs_.input = std::make_unique<Input>(*job_.inputs);
    Expected expected = {kinds_.inputs, job_.scheme, scheme_};
    if (job_.operation != Operation::kEncaps) expected.format = job_.input_format;
    inputs_.reader = open_records(*inputs_.input, expected);
    const SchemeEntry* found = inputs_.reader->description().scheme;
    if (found == scheme_) return;
    throw inputs_.input->bad_input(fmt::format("expected the scheme {}, as in {}, found {}", scheme_->name,
                                               keys_.input->name(), found->name));
  }

  // The engine would not reveal seeds that it derived itself.
  [[nodiscard]] bool writes_seeds() const {
    return secrets_.description.compact || secrets_.description.keeps_seeds();
  }

  [[nodiscard]] size_t bytes_of(std::optional<Kind> kind) const {
    return kind ? Description{Format::kRaw, *kind, scheme_}.record_bytes() : 0;
  }

  // The first block is one frame, which shows how large the job is.
  bool read(Pairing& pairing, Slot& slot) {
    const size_t capacity = std::exchange(has_read_, true) ? make_room(pairing, slot) : kFrameRecords;
    pairing.read(slot, capacity);
    slot.total = pairing.estimated_total();
    const auto open_up = [&](Block& block, std::optional<Kind> kind) {
      block.reset(bytes_of(kind), slot.count, slot.first);
      block.count = slot.count;
    };
    open_up(slot.outputs, kinds_.outputs);
    open_up(slot.secrets, kinds_.secrets);
    if (writes_seeds() && !inputs_.reader) {
      open_up(slot.inputs, kinds_.inputs);
      in_parallel(slot.inputs.frames(), [&](size_t frame) { fill_random(slot.inputs.frame(frame)); });
    }
    return slot.last;
  }

  // Gives the slot's capacity. Records are read straight into the memory that a GPU copies from.
  size_t make_room(const Pairing& pairing, Slot& slot) {
    const size_t key_bytes =
        keys_.reader && !pairing.has_one_key() ? keys_.reader->description().record_bytes() : 0;
    const std::array<std::pair<Block*, size_t>, 4> columns = {
        {{&slot.keys, key_bytes},
         {&slot.inputs, inputs_.reader || writes_seeds() ? bytes_of(kinds_.inputs) : 0},
         {&slot.outputs, bytes_of(kinds_.outputs)},
         {&slot.secrets, bytes_of(kinds_.secrets)}}};
    size_t bytes_each = 0;
    for (const auto& [block, bytes] : columns) bytes_each += bytes;
    const size_t capacity = kMaxBlockBytes / bytes_each / kFrameRecords * kFrameRecords;

    if (dispatcher_->gpu() == nullptr)
      return std::min(capacity, kRecordsPerCpuThread * dispatcher_->cpu_threads());
    if (std::exchange(slot.pinned, true)) return capacity;
    for (const auto& [block, bytes] : columns) {
      block->storage = {};
      if (bytes != 0) block->storage = dispatcher_->allocate(capacity * bytes);
    }
    return capacity;
  }

  void compute(Pairing& pairing, Slot& slot) {
    Dispatcher& dispatcher = *dispatcher_;
    // A pipe is expected to bring as much again.
    dispatcher.expect(pairing.has_compact_keys() ? Operation::kKeygen : job_.operation,
                      slot.total ? *slot.total - slot.first : slot.first);
    pairing.check(slot, dispatcher);
    try {
      dispatcher.run({slot.count, kind_of(pairing, slot)});
    } catch (const InvalidKey& error) {
      throw invalid_key(slot.first + error.index(), keys_.reader->description(), *keys_.input);
    } catch (const InvalidCiphertext& error) {
      throw inputs_.input->bad_input(
          fmt::format("record {}: expected a valid {} ciphertext, found one whose X25519 point has low order",
                      slot.first + error.index() + 1, dispatcher.scheme().name));
    }
    if (outputs_.description.naming != KeyNaming::kNone) name_keys(pairing, slot, dispatcher);
    if (secrets_.description.keeps_seeds()) slot.secrets.keep_seeds(slot.inputs);
    for (const OutputFile* file : {&outputs_, &secrets_}) {
      if (file->writer) file->writer->prepare(slot.*file->column);
    }
    progress_(slot.first + slot.count, slot.total);
  }

  [[nodiscard]] Request::Kind kind_of(const Pairing& pairing, const Slot& slot) const {
    const InputColumn inputs = inputs_.reader || writes_seeds() ? slot.inputs.column() : OutputColumn();
    if (job_.operation == Operation::kKeygen)
      return Keygen{inputs, slot.outputs.column(), slot.secrets.column()};
    InputColumn keys = pairing.keys_of(slot).column();
    if (pairing.has_one_key()) keys.stride = 0;
    if (job_.operation == Operation::kEncaps)
      return Encaps{keys, inputs, slot.outputs.column(), slot.secrets.column()};
    if (pairing.has_compact_keys()) return DecapsFromSeeds{keys, inputs, slot.secrets.column()};
    return Decaps{keys, inputs, slot.secrets.column()};
  }

  void name_keys(Pairing& pairing, Slot& slot, Dispatcher& dispatcher) const {
    if (job_.operation == Operation::kEncaps) {
      slot.outputs.fingerprints = pairing.fingerprints_of(slot, dispatcher);
      return;
    }
    add_fingerprints(slot.outputs, outputs_.description, dispatcher);
    (slot.*secrets_.column).fingerprints = slot.outputs.fingerprints;
  }

  const KemJob& job_;
  const Kinds& kinds_;
  const ProgressReport& progress_;
  const SchemeEntry* scheme_;
  age::Passphrase passphrase_;
  RecordFile keys_;
  RecordFile inputs_;
  OutputFile outputs_;
  OutputFile secrets_;
  std::optional<Dispatcher> dispatcher_;
  bool has_read_ = false;
  std::array<Slot, kPipelineSlots> slots_;
};

}  // namespace

void run_kem_job(const KemJob& job, const ProgressReport& progress) {
  KemRun(job, progress).run();
}

}  // namespace ctrugpu::files
