// How a kernel is declared, and how its warps divide a batch.
#pragma once

#include <algorithm>
#include <type_traits>

#include "kernels/warp/primitives.cuh"

namespace ctrugpu::kernels {

// kCount values that move in one instruction.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount) Vector {
  T at[kCount];
};
using Quad = Vector<u32, 4>;

// Aligned memory, seen as an array of another type. Use two views of the same bytes only across a barrier.
template <class T, class From>
CTRUGPU_DEVICE auto* view_as(From* memory) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<From>, const T, T>*>(memory);
}

CTRUGPU_DEVICE int lane_id() {
  return thread_id() & (kWarpSize - 1);
}

// Calls body(i) for i = lane, lane + 32, ... below kCount.
template <int kCount, class Body>
CTRUGPU_DEVICE void across_lanes(Body body) {
  CTRUGPU_UNROLL
  for (int start = 0; start < kCount; start += kWarpSize) {
    if (start + kWarpSize <= kCount || start + lane_id() < kCount) body(start + lane_id());
  }
}

// Calls store(i, load(i)) likewise, with every load before the first store. The assembler never moves a load
// past a store to the same kind of memory, so a plain loop would wait for each load in turn.
template <int kCount, class Load, class Store>
CTRUGPU_DEVICE void across_lanes(Load load, Store store) {
  decltype(load(0)) held[ceil_div(kCount, kWarpSize)] = {};
  int turn = 0;
  across_lanes<kCount>([&](int i) { held[turn++] = load(i); });
  turn = 0;
  across_lanes<kCount>([&](int i) { store(i, held[turn++]); });
}

// The shared memory that compute capability 7.5 allows a block. Every later card allows more.
inline constexpr size_t kMaxSharedBytes = 64 << 10;

namespace launch_detail {

template <class K>
struct Wiping {
  using Argument = typename K::Argument;
  static constexpr int kThreads = K::kWarps * kWarpSize;
  static constexpr int kBlocks = K::kResidentWarps / K::kWarps;
  static constexpr int kQuads = static_cast<int>(ceil_div(sizeof(typename K::Shared), sizeof(Quad)));
  static_assert(kQuads * sizeof(Quad) <= kMaxSharedBytes, "the kernel would not run on consumer cards");
  static_assert(kBlocks <= 16 && K::kResidentWarps <= 32, "more than compute capability 7.5 can hold");

  static CTRUGPU_DEVICE void run(u8* shared, const Argument& argument) {
    K::run(*view_as<typename K::Shared>(shared), argument);
    sync_block();
    for (int i = thread_id(); i < kQuads; i += kThreads) view_as<Quad>(shared)[i] = {};
  }
};

}  // namespace launch_detail

// K::kColumnUse, or every column if K does not say.
template <class K>
inline constexpr ColumnUse kColumnUseOf = {};
template <class K>
  requires requires { K::kColumnUse; }
inline constexpr ColumnUse kColumnUseOf<K> = K::kColumnUse;

// Makes a kernel of a struct with these members. Every thread must return from run(); shared memory starts
// with anything in it, and is wiped at the end.
//   kName, kWarps (in a block), kResidentWarps (on a multiprocessor: 16 allows 128 registers, 12 allows 168),
//   Argument, Shared, static void run(Shared&, const Argument&), and optionally kColumnUse
// The driver finds the kernel by the struct's name, so kernels/entry.hpp has two rules for that.
template <class K>
inline const Kernel kKernel = {K::kName,
                               reinterpret_cast<const void*>(&kernel_entry<launch_detail::Wiping<K>>),
                               K::kWarps,
                               launch_detail::Wiping<K>::kQuads * sizeof(Quad),
                               sizeof(typename K::Argument),
                               kColumnUseOf<K>};

template <class... K>
inline const Kernel* const kKernelList[sizeof...(K)] = {&kKernel<K>...};

template <class K>
void launch(Launcher& launcher, size_t blocks, const typename K::Argument& argument) {
  launcher.launch(kKernel<K>, blocks, &argument);
}

// Any lane may call this. It does not overwrite a status that an earlier kernel reported.
CTRUGPU_DEVICE void report_failure(const KeyReport& report, size_t record, Status status) {
  atomic_min(report.first_invalid, static_cast<u32>(failure_code(record, status)));
  *report.any_invalid = 1;
  u8* statuses = status == Status::kBadCiphertext ? report.statuses : report.key_statuses;
  if (statuses != nullptr && statuses[record] == 0) statuses[record] = status_byte(status);
}

// The argument of a kernel whose blocks are single warps, each with up to 32 records: a lane hashes one, and
// the warp does their ring work in turn.
struct WarpTask : Task {
  size_t records_per_warp;

  // Spreads the batch over `max_warps`, or over more if each would get more than 32 records.
  WarpTask(const Task& task, size_t max_warps)
      : Task(task), records_per_warp(std::min<size_t>(ceil_div(task.batch.count, max_warps), kWarpSize)) {}

  // Hashing takes a warp as long for one record as for 32, and one warp saturates a scheduler's integer pipe.
  // So a small batch gets one warp for each of the four schedulers of every multiprocessor.
  WarpTask(const Task& task, const Launcher& launcher) : WarpTask(task, 4 * launcher.multiprocessors()) {}

  [[nodiscard]] size_t warps() const { return ceil_div(batch.count, records_per_warp); }

  // This warp's records.
  [[nodiscard]] CTRUGPU_DEVICE size_t first() const { return block_id() * records_per_warp; }
  [[nodiscard]] CTRUGPU_DEVICE int count() const {
    const size_t left = batch.count - first();
    return static_cast<int>(left < records_per_warp ? left : records_per_warp);
  }

  CTRUGPU_DEVICE void report_invalid_key(size_t record) const {
    report_failure(report, batch.keys.shared() ? 0 : record, Status::kBadKey);
  }
};

template <class K>
void launch_warps(Launcher& launcher, const Task& task) {
  const WarpTask warp_task(task, launcher);
  launch<K>(launcher, warp_task.warps(), warp_task);
}

}  // namespace ctrugpu::kernels
