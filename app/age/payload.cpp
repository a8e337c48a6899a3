#include "app/age/payload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "app/age/kind.hpp"
#include "app/os/pipeline.hpp"
#include "app/os/waiting.hpp"
#include "app/text/encoding.hpp"
#include "base/random.hpp"

namespace ctrugpu::age {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;
constexpr size_t kSealedChunkBytes = kChunkBytes + Aead::kTagBytes;
constexpr size_t kChunksPerBlock = 16;

using PayloadNonce = std::array<u8, 16>;

Aead payload_cipher(const FileKey& key, const PayloadNonce& nonce) {
  return Aead(hkdf(key, nonce, bytes_of("payload")));
}

// An 11-byte big-endian counter, then 1 for the last chunk.
Aead::Nonce chunk_nonce(u64 index, bool last) {
  Aead::Nonce nonce{};
  for (size_t i = 0; i < sizeof index; i++) nonce[nonce.size() - 2 - i] = static_cast<u8>(index >> (8 * i));
  nonce.back() = last ? 1 : 0;
  return nonce;
}

// Consecutive chunks on their way through the pipeline.
struct Block {
  Buffer from;
  Buffer to;
  Bytes unread;     // within `from`
  size_t made = 0;  // how much of `to` is filled
  bool ends_input = false;
  std::exception_ptr problem;  // thrown once the good bytes have been written

  void allocate(size_t chunks, size_t chunk_bytes) {
    from = Buffer(chunks * chunk_bytes);
    to = Buffer(chunks * kSealedChunkBytes);
  }
  void fill_from(Source& source) {
    unread = from.bytes().first(source.read(from.bytes()));
    made = 0;
    ends_input = unread.size() < from.size();
  }
  Bytes take(size_t max_bytes) {
    const Bytes chunk = unread.first(std::min(max_bytes, unread.size()));
    unread = unread.subspan(chunk.size());
    return chunk;
  }
  [[nodiscard]] u8* room() const { return to.data() + made; }
};

// Reads blocks of chunks of `chunk_bytes`, and writes what `convert` makes of them. After a full block,
// `at_end` says whether it was the last.
void convert_chunks(Source& source, std::optional<u64> size, size_t chunk_bytes,
                    const std::function<bool()>& at_end, const std::function<void(Block&)>& convert,
                    Sink& sink, const OnProgress& on_progress) {
  std::array<Block, kPipelineSlots> blocks;
  const auto read = [&](size_t slot) {
    Block& block = blocks[slot];
    // A small file gets a small block, because wiping a whole one would take longer than the job.
    if (block.from.size() == 0)
      block.allocate(std::min<u64>(size.value_or(~u64{0}) / chunk_bytes + 1, kChunksPerBlock), chunk_bytes);
    block.fill_from(source);
    block.ends_input = block.ends_input || at_end();
    if (on_progress) on_progress();
    return block.ends_input;
  };
  const auto write = [&](size_t slot, bool /*last*/) {
    const Block& block = blocks[slot];
    sink.write(block.to.bytes().first(block.made));
    if (block.problem) std::rethrow_exception(block.problem);
  };
  run_pipeline({read, [&](size_t slot) { convert(blocks[slot]); }, {write}});
}

class ChunkSealer {
 public:
  ChunkSealer(const FileKey& key, Sink& sealed) : cipher_(payload_cipher(key, begin(sealed))) {}

  void seal(Block& block) {
    do {  // an empty file still has one chunk
      const Bytes chunk = block.take(kChunkBytes);
      cipher_.seal(chunk_nonce(sealed_++, block.ends_input && block.unread.empty()), chunk, block.room());
      block.made += chunk.size() + Aead::kTagBytes;
    } while (!block.unread.empty());
  }

 private:
  static PayloadNonce begin(Sink& sealed) {
    PayloadNonce nonce{};
    fill_random(nonce);
    sealed.write(nonce);
    return nonce;
  }

  Aead cipher_;
  u64 sealed_ = 0;
};

class ChunkOpener {
 public:
  ChunkOpener(const FileKey& key, Source& sealed)
      : sealed_(sealed), nonce_(begin(sealed)), cipher_(payload_cipher(key, nonce_)) {}

  void open(Block& block) {
    std::string problem = open_chunks(block);
    if (problem.empty()) return;
    // A text tool writes U+FFFD in place of invalid UTF-8. Only one random nonce in a million contains it.
    if (opened_ == 0 && text_of(nonce_).find("\xef\xbf\xbd") != std::string_view::npos)
      problem = kConvertedToText;
    block.problem = std::make_exception_ptr(sealed_.bad_input("payload: " + problem));
  }

 private:
  static PayloadNonce begin(Source& sealed) {
    PayloadNonce nonce{};
    if (sealed.read(nonce) == nonce.size()) return nonce;
    throw sealed.bad_input("truncated: expected a nonce after the header, found the end");
  }

  // Gives what is wrong with the block, if anything.
  std::string open_chunks(Block& block) {
    while (!closed_ && (!block.unread.empty() || block.ends_input)) {
      const Bytes chunk = block.take(kSealedChunkBytes);
      const u64 number = opened_ + 1;
      if (chunk.size() < Aead::kTagBytes)
        return fmt::format("truncated: expected chunk {}, found the end", number);
      if (chunk.size() == Aead::kTagBytes && opened_ != 0)
        return fmt::format("truncated or damaged: chunk {} is empty", number);
      // Only its tag tells whether a full chunk is the last.
      if (chunk.size() < kSealedChunkBytes ||
          !cipher_.open(chunk_nonce(opened_, false), chunk, block.room())) {
        if (!cipher_.open(chunk_nonce(opened_, true), chunk, block.room())) {
          return fmt::format("truncated or damaged: chunk {} is not authentic", number);
        }
        closed_ = true;
      }
      block.made += chunk.size() - Aead::kTagBytes;
      opened_++;
    }
    return block.unread.empty()
               ? ""
               : fmt::format("expected the end of the file after chunk {}, found more", opened_);
  }

  const Source& sealed_;
  PayloadNonce nonce_;
  Aead cipher_;
  u64 opened_ = 0;
  bool closed_ = false;  // whether the last chunk has been opened
};

class PayloadWriter final : public Sink {
 public:
  PayloadWriter(const FileKey& key, Sink& sealed) : sealed_(sealed), sealer_(key, sealed) {
    block_.allocate(1, kChunkBytes);
  }

  void write_parts(std::span<const Bytes> parts) override {
    for (Bytes rest : parts) {
      while (!rest.empty()) {
        if (held_ == kChunkBytes) write_held(false);  // more data shows that this chunk is not the last
        const size_t size = std::min(rest.size(), kChunkBytes - held_);
        std::memcpy(block_.from.data() + held_, rest.data(), size);
        held_ += size;
        rest = rest.subspan(size);
      }
    }
  }

  void finish() override {
    if (!block_.ends_input) write_held(true);
    sealed_.finish();
  }

 private:
  void write_held(bool last) {
    block_.unread = block_.from.bytes().first(std::exchange(held_, 0));
    block_.ends_input = last;
    sealer_.seal(block_);
    sealed_.write(block_.to.bytes().first(std::exchange(block_.made, 0)));
  }

  Sink& sealed_;
  ChunkSealer sealer_;
  Block block_;
  size_t held_ = 0;
};

class PayloadReader final : public Source {
 public:
  PayloadReader(const FileKey& key, Source& sealed) : sealed_(sealed), opener_(key, sealed) {
    block_.allocate(1, kSealedChunkBytes);
  }

  size_t read(MutableBytes out) override {
    size_t filled = 0;
    while (filled < out.size()) {
      if (block_.problem) std::rethrow_exception(block_.problem);
      if (given_ == block_.made) {
        if (block_.ends_input) break;
        block_.fill_from(sealed_);
        opener_.open(block_);
        given_ = 0;
        continue;
      }
      const size_t size = std::min(block_.made - given_, out.size() - filled);
      std::memcpy(&out[filled], block_.to.data() + given_, size);
      given_ += size;
      filled += size;
    }
    return filled;
  }
  [[nodiscard]] const std::string& name() const override { return sealed_.name(); }

 private:
  Source& sealed_;
  ChunkOpener opener_;
  Block block_;
  size_t given_ = 0;
};

}  // namespace

void seal_payload(const FileKey& key, Input& plain, Sink& sealed, const OnProgress& on_progress) {
  ChunkSealer sealer(key, sealed);
  convert_chunks(
      plain, plain.size(), kChunkBytes, [&] { return plain.at_end(); },
      [&](Block& block) { sealer.seal(block); }, sealed, on_progress);
}

void open_payload(const FileKey& key, Source& sealed, std::optional<u64> size, Sink& plain,
                  const OnProgress& on_progress) {
  ChunkOpener opener(key, sealed);
  // The last chunk says that it is the last, so there is no need to look ahead for the end of the input. A
  // block that follows a damaged one is never written.
  convert_chunks(
      sealed, size, kSealedChunkBytes, [] { return false; },
      [&](Block& block) {
        opener.open(block);
        if (block.problem) give_up_waiting(block.problem);
      },
      plain, on_progress);
}

std::unique_ptr<Sink> payload_writer(const FileKey& key, Sink& sealed) {
  return std::make_unique<PayloadWriter>(key, sealed);
}

std::unique_ptr<Source> payload_reader(const FileKey& key, Source& sealed) {
  return std::make_unique<PayloadReader>(key, sealed);
}

}  // namespace ctrugpu::age
