// A kernel whose warps each take whole records of a ring operation, in turn.
#pragma once

#include "app/bench/primitives/kernels/program.cuh"
#include "kernels/warp/record_io.cuh"

namespace ctrugpu::kernels {

// Work lives in shared memory, and has kName, kResidentWarps, kMmas and these, which the whole warp calls:
//   prepare()                 once
//   set_large(), set_small()  for each record; for a shared key only once, unless kSpoilsLarge
//   multiply(input, output)   between barriers
template <class Op, class Work>
struct WarpLoop {
  static constexpr const char* kName = Work::kName;
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = Work::kResidentWarps;
  static constexpr int kMmas = Work::kMmas;
  using Shared = Work;
  struct Argument : primitives::Call {
    size_t warps;
  };

  static CTRUGPU_DEVICE void run(Work& work, const Argument& call) {
    work.prepare();
    sync_warp();
    CTRUGPU_NO_UNROLL
    for (size_t record = block_id(); record < call.count; record += call.warps) {
      const auto& key = call.template key<Op>(record);
      const auto& input = call.template input<Op>(record);
      const bool new_key = !call.shared_key || record == block_id();
      if (record + call.warps < call.count) {
        if (!call.shared_key) prefetch_record<sizeof key>(view_as<u8>(&key + call.warps));
        prefetch_record<sizeof input>(view_as<u8>(&input + call.warps));
      }
      if (new_key || !Op::kKeyIsLarge || Work::kSpoilsLarge) work.set_large(Op::large(key, input));
      if (new_key || Op::kKeyIsLarge) work.set_small(Op::small(key, input));
      sync_warp();
      work.multiply(input, call.template output<Op>(record));
      sync_warp();
    }
  }

  static void enqueue(Launcher& launcher, const primitives::Call& call) {
    // Many short warps keep the chip busy to the end. A shared key gets few, since each warp must prepare it.
    constexpr size_t kMaxRecords = 8;
    const size_t filling = std::min(call.count, launcher.resident_blocks(kKernel<WarpLoop>));
    const size_t warps = call.shared_key ? filling : std::max(filling, ceil_div(call.count, kMaxRecords));
    launch<WarpLoop>(launcher, warps, {call, warps});
  }
};

}  // namespace ctrugpu::kernels
