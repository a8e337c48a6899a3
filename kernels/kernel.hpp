// What the host knows of device code. Plain C++: no CUDA header is needed to use it.
#pragma once

#include <span>

#include "scheme/key_table.hpp"

namespace ctrugpu::kernels {

inline constexpr int kWarpSize = 32;

// A kernel that leaves a column alone can run while that column is being copied. Every kernel may read the
// seeds, and write secret keys and shared secrets.
struct ColumnUse {
  bool reads_inputs = true;
  bool writes_public_outputs = true;
};

// A kernel takes one argument, a plain struct.
struct Kernel {
  const char* name;
  const void* entry;
  int warps;  // in a block
  size_t shared_bytes;
  size_t argument_bytes;
  ColumnUse column_use;
};

// A queue of work on one device.
class Launcher {
 public:
  virtual ~Launcher() = default;
  virtual void launch(const Kernel& kernel, size_t blocks, const void* argument) = 0;
  virtual void fill(void* device_memory, u8 byte, size_t size) = 0;
  // How many blocks of a kernel the whole device holds at once.
  virtual size_t resident_blocks(const Kernel& kernel) = 0;
  // That one batch should spread over, which are fewer than the device's if other batches run beside it.
  [[nodiscard]] virtual int multiprocessors() const = 0;
  // How many of them a kernel can use without meeting the same kernel of another batch.
  [[nodiscard]] virtual int unshared_multiprocessors() const = 0;
};

// Where kernels report a bad record. They write nothing here for good ones.
struct KeyReport {
  u32* first_invalid;      // device memory, all ones at the start: the least failure_code() within the batch
  u32* any_invalid;        // pinned memory, zero at the start, so that a clean batch needs no copy
  u8* statuses = nullptr;  // if wanted: zeros at the start
  // Where a bad key or slot is reported. It is `statuses`, or one byte of its own if the batch shares a key.
  u8* key_statuses = nullptr;
};

// One batch on the device. Each column starts at any byte, inside an allocation that is padded to 16 bytes at
// both ends: kernels may read, and never write, the rest of the aligned 16 bytes that hold a record's ends.
struct Task {
  Batch batch;
  u8* scratch;  // aligned to 256; the program leaves no secret in it
  KeyReport report;
};

// What one record of a large batch costs. Each part caps the rate.
struct Cost {
  int permutations;  // of Keccak
  int mmas;          // int8 matrix instructions of a warp, 16 x 8 x 32 each
};

// One scheme on one GPU back end.
struct Program {
  // Must not shrink as the count grows.
  size_t (*scratch_bytes)(Operation operation, size_t count);
  void (*enqueue)(Launcher& launcher, const Task& task);
  std::span<const Kernel* const> kernels;
  std::array<Cost, kOperations.size()> cost;  // by operation, with distinct keys
};

// The kernels that every scheme shares. They touch no byte outside their columns.
struct KeyProgram {
  void (*fetch)(Launcher& launcher, const KeyMove& move, const KeyReport& report);
  void (*store)(Launcher& launcher, const KeyMove& move);
  // Runs after a request's other kernels. It completes the statuses, and zeroes the outputs of bad records.
  void (*settle)(Launcher& launcher, size_t count, const std::array<Column<u8>, 2>& outputs,
                 const KeyReport& report);
  std::span<const Kernel* const> kernels;
};
extern const KeyProgram kKeyProgram;

enum class Cores : u8 { kCuda, kTensor };

// Each scheme's .cu file defines this for its parameter sets.
template <class Parameters, Cores kCores>
struct For {
  static const Program kProgram;
};

}  // namespace ctrugpu::kernels
