#include "app/records/kem_job.hpp"

#include <fmt/format.h>

#include "app/age/protected.hpp"
#include "app/records/decaps_by_id.hpp"
#include "app/records/formats.hpp"
#include "app/records/keys.hpp"
#include "app/records/pairing.hpp"
#include "app/records/selection.hpp"
#include "app/text/phrases.hpp"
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
        format_(job.format.value_or(job.ids ? Format::kCsv : Format::kCtru)),
        passphrase_(job.passphrase_file) {}

  void run() {
    OutputSet files = open_outputs();  // first, so that a refusal consumes nothing of a pipe
    open_files();
    const bool by_id = job_.operation == Operation::kDecaps && has_rows(*inputs_.input, expected_inputs());
    choose_format(by_id || (keys_.input && has_rows(*keys_.input, expected_keys())));
    by_id ? run_by_id(files[0]) : run_in_order(files);
    files.commit();
  }

 private:
  void run_by_id(Output& output) {
    RecordRows keys = open_rows(*keys_.input, expected_keys());
    start_dispatcher(*keys.description.scheme);
    const RecordRows ciphertexts = open_rows(*inputs_.input, expected_inputs());
    require_scheme_of_keys(*ciphertexts.description.scheme);
    const auto writer =
        write_records(output, describe_output(format_, Kind::kSharedSecret, *scheme_, KeyNaming::kNone));
    decaps_by_id(keys, *ciphertexts.reader, *writer, *dispatcher_, *job_.tables->bad_rows, progress_);
  }

  void run_in_order(OutputSet& files) {
    if (job_.tables->bad_rows->keeps_going() && (inputs_.input || job_.count)) {
      throw Error(
          ErrorKind::kUsage,
          "--keep-going cannot leave out keys that pair with records by their order, or with --count");
    }
    if (keys_.input) keys_.reader = open_records(*keys_.input, expected_keys());
    start_dispatcher(keys_.reader ? *keys_.reader->description().scheme : *scheme_);
    if (inputs_.input) {
      inputs_.reader = open_records(*inputs_.input, expected_inputs());
      require_scheme_of_keys(*inputs_.reader->description().scheme);
    }
    Pairing pairing(keys_.reader.get(), inputs_.reader.get(), job_.ids ? read_id_file() : job_.count);
    const KeyNaming naming = pairing.has_one_key() ? KeyNaming::kOneKey : KeyNaming::kEachRecord;

    Stages stages = {[&](size_t slot) { return read(pairing, slots_[slot]); },
                     [&](size_t slot) { compute(pairing, slots_[slot]); },
                     {}};
    const auto add_output = [&](OutputFile& file, Kind kind, Block Slot::* column) {
      file.description = describe_output(format_, kind, *scheme_, naming, job_.compact);
      Sink& sink = files[stages.writes.size()];
      if (job_.protect && kind == Kind::kSecretKey)
        file.protection = age::protect(sink, passphrase_, is_text(format_));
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
  }

  [[nodiscard]] OutputSet open_outputs() const {
    std::vector<OutputRequest> requests;
    if (job_.outputs && kinds_.outputs)
      requests.push_back(request_output(*job_.outputs, format_, *kinds_.outputs));
    requests.push_back(request_output(job_.secrets, format_, kinds_.secrets));
    std::vector<std::string> input_paths;
    for (const std::optional<std::string>& path : {job_.keys, job_.inputs, job_.ids, job_.passphrase_file}) {
      if (path) input_paths.push_back(*path);
    }
    refuse_two_standard_inputs(input_paths);
    return {requests, input_paths, job_.overwrite};
  }

  void open_files() {
    if (job_.keys) keys_.input = Input::file_or_folder(*job_.keys);
    if (kinds_.keys == Kind::kSecretKey) keys_.input = age::unprotected(std::move(keys_.input), passphrase_);
    if (!job_.inputs) return;
    inputs_.input = kinds_.inputs == Kind::kCiphertext ? Input::file_or_folder(*job_.inputs)
                                                       : std::make_unique<Input>(*job_.inputs);
  }

  Expected expected_keys() {
    Expected expected = {kinds_.keys, job_.scheme, nullptr, job_.compact};
    if (kinds_.keys == Kind::kSecretKey) {
      expected.passphrase = &passphrase_;
    } else {
      expected.format = job_.input_format;
    }
    expected.tables = job_.tables;
    return expected;
  }

  [[nodiscard]] Expected expected_inputs() const {
    Expected expected = {kinds_.inputs, job_.scheme, scheme_};
    if (job_.operation != Operation::kEncaps) expected.format = job_.input_format;
    if (kinds_.inputs == Kind::kCiphertext) expected.tables = job_.tables;
    return expected;
  }

  void choose_format(bool reads_table) {
    if (reads_table && !job_.format) format_ = Format::kCsv;
    if (job_.ids && format_ != Format::kCsv)
      throw Error(ErrorKind::kUsage, "only --format csv can hold the --ids");
    require_ids_if_keeping_going(*job_.tables, format_);
  }

  // Starting CUDA takes a third of a second or more, so the reading goes on meanwhile.
  void start_dispatcher(const SchemeEntry& scheme) {
    scheme_ = &scheme;
    dispatcher_.emplace(scheme, job_.backend, job_.settings, Dispatcher::GpuStart::kInBackground);
  }

  void require_scheme_of_keys(const SchemeEntry& found) const {
    if (&found == scheme_) return;
    throw inputs_.input->bad_input(fmt::format("expected the scheme {}, as in {}, found {}", scheme_->name,
                                               keys_.input->name(), found.name));
  }

  // Gives the number of ids.
  u64 read_id_file() {
    Input input(job_.ids.value_or(""));
    ids_ = read_ids(input, *job_.tables);
    if (job_.count.value_or(ids_.size()) == ids_.size()) return ids_.size();
    throw input.bad_input(fmt::format("the counts do not pair: it holds {}, but --count is {}",
                                      counted(ids_.size(), "id"), job_.count.value_or(0)));
  }

  // Records take the ids of their keys. Many records for one key cannot share its id, and numbers would make
  // them look like those of other keys, so they get none.
  void add_ids(const Pairing& pairing, Slot& slot) {
    std::vector<std::string>& ids = slot.secrets.ids;
    if (keys_.reader) ids = pairing.keys_of(slot).ids;
    for (u64 i = slot.first; i < slot.first + slot.count && !ids_.empty(); i++)
      ids.push_back(std::move(ids_[i]));
    if (pairing.has_one_key() && !ids.empty() && slot.first + slot.count > 1) {
      ids.clear();
    } else {
      slot.secrets.number_after(slot.first);
    }
    slot.outputs.ids = slot.inputs.ids = ids;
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
    if (format_ == Format::kCsv) add_ids(pairing, slot);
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
  Format format_;
  std::vector<std::string> ids_;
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
