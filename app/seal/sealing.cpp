#include "app/seal/sealing.hpp"

#include "app/age/protected.hpp"
#include "app/seal/message_folder.hpp"
#include "app/tables/row_pairs.hpp"

namespace ctrugpu::seal {
namespace {

using tables::Field;

// Of a block's keys, ciphertexts and text together. kPipelineSlots of these are most of the job's memory.
constexpr size_t kBlockBytes = size_t{40} << 20;
constexpr size_t kBookkeepingBytesPerRow = 512;
// A task takes longer than making its libcrypto contexts, and a block has several for each core.
constexpr size_t kRowsPerCipher = 128;
constexpr size_t kBytesPerCipher = size_t{256} << 10;

struct Slot {
  tables::Pairs pairs;
  std::vector<tables::OutputRow> results;  // of the good rows
  Buffer ciphertexts;                      // the KEM's, when sealing
  Buffer tails;                            // what the AEAD writes
  tables::TableText text;
};

void reserve(Buffer& buffer, size_t size) {
  if (buffer.size() >= size && buffer.data() != nullptr) return;
  buffer = {};
  buffer = Buffer(size);
}

class Run {
 public:
  Run(const Job& job, const ProgressReport& progress)
      : job_(job),
        progress_(progress),
        bad_rows_(*job.expected_keys.tables->bad_rows),
        passphrase_(job.passphrase_file),
        aead_(job.aead.value_or(kDefaultAead)) {}

  void run() {
    open_output();  // first, so that a refusal consumes nothing of a pipe
    open_keys();
    // Starting CUDA takes a third of a second or more, so the work goes on meanwhile.
    dispatcher_.emplace(scheme(), job_.backend, job_.settings, Dispatcher::GpuStart::kInBackground);
    if (const std::optional<u64> total = keys_.reader->estimated_total(); total && job_.message)
      dispatcher_->expect(Operation::kEncaps, *total);
    open_rows();
    run_pipeline({[this](size_t slot) { return read(slots_[slot].pairs); },
                  [this](size_t slot) { compute(slots_[slot]); },
                  {[this](size_t slot, bool /*last*/) { write(slots_[slot]); }}});
    bad_rows_.require_output_allowed(good_rows_);
    if (folder_) folder_->commit(progress_);
    if (file_) file_->commit();
  }

 private:
  [[nodiscard]] const SchemeEntry& scheme() const { return *keys_.description.scheme; }
  [[nodiscard]] bool writes_table() const { return file_ && !is_one_file_; }
  [[nodiscard]] tables::TableShape shape() const {
    if (job_.opens) return {Field::kMessage, scheme().name};
    return {Field::kSealed, scheme().name, name_of(aead_)};
  }

  void open_output() {
    std::vector<std::string> inputs = {job_.keys};
    for (const std::optional<std::string>& path : {job_.message, job_.rows, job_.passphrase_file}) {
      if (path) inputs.push_back(*path);
    }
    refuse_two_standard_inputs(inputs);
    if (job_.output_is_folder) {
      folder_ = std::make_unique<MessageFolder>(MessageFolder::Settings{
          job_.output, job_.opens ? ".bin" : ".sealed", job_.opens, inputs, job_.overwrite});
      return;
    }
    OutputRequest request = {job_.output, job_.opens};
    if (job_.opens) request.contents = OutputRequest::Contents::kUnknown;
    file_ = std::make_unique<OutputSet>(std::vector{request}, inputs, job_.overwrite);
  }

  void open_keys() {
    files::Expected expected = job_.expected_keys;
    if (expected.scheme != nullptr) kem_id_of(*expected.scheme);
    keys_input_ = Input::file_or_folder(job_.keys);
    if (job_.opens) {
      keys_input_ = age::unprotected(std::move(keys_input_), passphrase_);
      expected.passphrase = &passphrase_;
    }
    keys_ = files::open_rows(*keys_input_, expected);
    kem_id_ = kem_id_of(scheme());
  }

  void open_rows() {
    if (job_.message) {
      Input input(*job_.message);
      message_ = read_message(input);
      if (message_.size() == 0 && (!input.size() || is_inherited_input(*job_.message)))
        throw input.bad_input("it is empty, as after a failed command; to seal nothing, name an empty file");
      return;
    }
    rows_input_ = Input::file_or_folder(job_.rows.value_or(""));
    const tables::TableOptions* options = job_.expected_keys.tables;
    if (job_.opens) {
      SealedRows sealed = open_sealed(
          *rows_input_, {.kind = std::nullopt, .scheme = &scheme(), .tables = options}, job_.aead);
      rows_ = std::move(sealed.reader);
      aead_ = sealed.aead;
      is_one_file_ = sealed.is_one_file;
    } else {
      rows_ = open_messages(*rows_input_, *options);
    }
    if (is_one_file_ && file_ && (*file_)[0].is_terminal()) {
      throw Error(
          ErrorKind::kUsage,
          (*file_)[0].name() + ": binary data is not written to a terminal; name a file, or pipe it on");
    }
    pairing_ = std::make_unique<tables::RowPairs>(*keys_.reader, *rows_, is_one_file_);
  }

  // With one message for all, the keys are the rows, and each is paired with an empty row of its id.
  bool read(tables::Pairs& pairs) {
    // A sealed row is held once as bytes, and twice more as hex.
    const size_t row_bytes = keys_.description.record_bytes() +
                             3 * (scheme().ciphertext_bytes + message_.size()) + kBookkeepingBytesPerRow;
    const size_t capacity = kBlockBytes / row_bytes;
    if (pairing_) return pairing_->read(pairs, capacity);
    keys_.reader->read(pairs.keys, capacity);
    pairs.rows.resize(pairs.keys.size());
    for (size_t i = 0; i < pairs.keys.size(); i++)
      pairs.rows[i] = {.id = pairs.keys[i].id, .tail = message_.bytes()};
    pairs.done = keys_.reader->rows_read();
    pairs.total = keys_.reader->estimated_total();
    return keys_.reader->at_end();
  }

  void compute(Slot& slot) {
    tables::Pairs& pairs = slot.pairs;
    run_kem(slot);
    run_aead(slot);
    size_t kept = 0;
    for (size_t i = 0; i < pairs.rows.size(); i++) {
      // Without a table of messages, a row can be named only by its key.
      tables::Row& named = pairing_ ? pairs.rows[i] : pairs.keys[i];
      if (folder_ && pairs.is_good(i)) named.problem = folder_->problem_with(named.id);
      if (!pairing_ && !named.is_good()) bad_rows_.add(keys_.reader->describe(named));
      if (pairs.is_good(i)) slot.results[kept++] = slot.results[i];
    }
    if (pairing_) pairing_->report(pairs, bad_rows_);
    good_rows_ += kept;
    slot.results.resize(bad_rows_.allows_output() ? kept : 0);
    if (writes_table()) slot.text.assign(shape(), slot.results);
    progress_(pairs.done, pairs.total);
  }

  // Bad rows go through the KEM with the rest, since their zeros cannot harm it.
  void run_kem(Slot& slot) {
    tables::Pairs& pairs = slot.pairs;
    Dispatcher& dispatcher = dispatcher_.value();
    const size_t count = pairs.rows.size();
    dispatcher.expect(job_.opens ? Operation::kDecaps : Operation::kEncaps, pairs.expected_rest());
    reserve(shared_secrets_, count * scheme().shared_secret_bytes);
    if (!job_.opens) reserve(slot.ciphertexts, count * scheme().ciphertext_bytes);
    std::vector<u8> statuses(count);
    dispatcher.run({count,
                    job_.opens
                        ? decaps_with(keys_.description, pairs.key_column(), pairs.rows.records(), secrets())
                        : Encaps{pairs.key_column(), {}, ciphertexts_in(slot), secrets()},
                    rows_in(statuses.data(), 1)});
    for (size_t i = 0; i < count; i++) {
      if (statuses[i] == 0 || !pairs.is_good(i)) continue;
      if (job_.opens && (keys_.description.holds_seeds() || is_valid_secret_key(pairs.key_column()[i]))) {
        pairs.rows[i].problem = kDoesNotOpen;
      } else {
        pairs.key(i).problem = files::invalid_key_problem(keys_.description);
      }
    }
  }

  [[nodiscard]] bool is_valid_secret_key(const u8* key) const {
    const bool valid = scheme().key_tools->secret_key_is_valid(key);
    wipe_stack();
    return valid;
  }

  void run_aead(Slot& slot) {
    tables::Pairs& pairs = slot.pairs;
    const size_t count = pairs.rows.size();
    std::vector<size_t> starts(count + 1);
    for (size_t i = 0; i < count; i++) {
      const size_t size = pairs.rows[i].tail.size();
      starts[i + 1] = starts[i] + (!pairs.is_good(i) ? 0
                                   : job_.opens      ? size - hpke::kTagBytes
                                                     : size + hpke::kTagBytes);
    }
    reserve(slot.tails, starts.back());
    slot.results.resize(count);
    const auto run_part = [&](size_t start, size_t end) {
      hpke::Cipher cipher(kem_id_, aead_, bytes_of(job_.info));
      for (size_t i = start; i < end; i++) {
        if (!pairs.is_good(i)) continue;
        tables::Row& row = pairs.rows[i];
        const Bytes secret(secrets()[i], secrets().size);
        const MutableBytes out = slot.tails.bytes().subspan(starts[i], starts[i + 1] - starts[i]);
        slot.results[i] = {row.id, {}, out};
        if (job_.opens) {
          if (!cipher.open(secret, row.tail, out.data())) row.problem = kDoesNotOpen;
        } else {
          cipher.seal(secret, row.tail, out.data());
          slot.results[i].record = {ciphertexts_in(slot)[i], scheme().ciphertext_bytes};
        }
      }
      wipe_stack(kCipherStackBytes);
    };
    const size_t rows_per_task =
        std::clamp<size_t>(kBytesPerCipher * count / (starts.back() + 1), 1, kRowsPerCipher);
    tables::for_parts(count, dispatcher_.value().cpu_threads(), run_part, rows_per_task);
  }

  void write(const Slot& slot) {
    if (slot.results.empty()) return;
    if (folder_) {
      for (const tables::OutputRow& row : slot.results) folder_->add(row);
      return;
    }
    Output& output = (*file_)[0];
    if (is_one_file_) return output.write(slot.results.front().tail);
    if (!std::exchange(has_header_, true)) output.write(bytes_of(shape().header()));
    output.write(slot.text.bytes());
  }

  [[nodiscard]] OutputColumn secrets() const {
    return rows_in(shared_secrets_.data(), scheme().shared_secret_bytes);
  }
  [[nodiscard]] OutputColumn ciphertexts_in(const Slot& slot) const {
    return rows_in(slot.ciphertexts.data(), scheme().ciphertext_bytes);
  }

  static constexpr size_t kCipherStackBytes = size_t{16} << 10;
  static constexpr std::string_view kDoesNotOpen =
      "the message does not open: it was changed, or sealed to another key or with another --info or --aead";

  const Job& job_;
  const ProgressReport& progress_;
  tables::BadRows& bad_rows_;
  age::Passphrase passphrase_;
  hpke::Aead aead_;
  u16 kem_id_ = 0;

  std::unique_ptr<OutputSet> file_;  // one of these two is set
  std::unique_ptr<MessageFolder> folder_;
  bool has_header_ = false;

  std::unique_ptr<Input> keys_input_, rows_input_;
  files::RecordRows keys_;
  Buffer message_;
  std::unique_ptr<tables::RowReader> rows_;
  bool is_one_file_ = false;
  std::unique_ptr<tables::RowPairs> pairing_;  // null if there is one message for all

  std::optional<Dispatcher> dispatcher_;
  Buffer shared_secrets_;
  u64 good_rows_ = 0;
  std::array<Slot, kPipelineSlots> slots_;
};

}  // namespace

void run(const Job& job, const ProgressReport& progress) {
  Run(job, progress).run();
}

}  // namespace ctrugpu::seal
