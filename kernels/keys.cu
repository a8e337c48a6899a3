// Resident keys and the statuses of records, for any scheme. Slots and statuses are public.
#include "kernels/warp/lane_bytes.cuh"

namespace ctrugpu::kernels {
namespace keys {

// The warp copies a row, or zeroes it if `from` is null.
struct CopyRow {
  CTRUGPU_DEVICE void operator()(u8* to, const u8* from, size_t row_bytes) const {
    const int size = static_cast<int>(row_bytes);
    int start = 0;
    int end = 0;
    if ((misalignment<16>(to) | misalignment<16>(from)) == 0) {
      end = size & -16;
      write<4>(view_as<Quad>(to), end / 16, from, [&](int i) { return view_as<Quad>(from)[i]; });
    } else if (size >= 12) {
      // Each word is cut from two aligned words of `from`, and the margins keep those inside the row.
      start = 4 + (-misalignment<4>(to) & 3);
      end = start + ((size - start - 4) & -4);
      const int skew = (misalignment<4>(from) + start) & 3;
      write<10>(view_as<u32>(to + start), (end - start) / 4, from, [&](int i) {
        const u32* words = view_as<u32>(from + start - skew) + i;
        return funnel_right(words[0], words[1], 8 * skew);
      });
    }
    // Fewer than 16 bytes are left, before `start` and from `end` on.
    const int byte = lane_id() < start ? lane_id() : lane_id() - start + end;
    if (byte < size) to[byte] = from != nullptr ? from[byte] : 0;
  }

  // Sets to[i] for i < count to load(i), or to zero if `from` is null, with kTurns loads of each lane in
  // flight.
  template <int kTurns, class T, class Load>
  static CTRUGPU_DEVICE void write(T* to, int count, const u8* from, Load load) {
    for (int first = 0; first < count; first += kTurns * kWarpSize) {
      across_lanes<kTurns * kWarpSize>(
          [&](int i) { return from != nullptr && first + i < count ? load(first + i) : T{}; },
          [&](int i, const T& value) {
            if (first + i < count) to[first + i] = value;
          });
    }
  }
};

struct RowKernel {
  static constexpr int kWarps = 4;
  static constexpr int kResidentWarps = 32;
  struct Shared {};

  static CTRUGPU_DEVICE size_t warp() { return block_id() * kWarps + thread_id() / kWarpSize; }
};

struct Fetch : RowKernel {
  static constexpr const char* kName = "fetch keys";
  struct Argument {
    KeyMove move;
    KeyReport report;
  };

  static CTRUGPU_DEVICE void run(Shared& /*shared*/, const Argument& argument) {
    if (warp() < argument.move.count && !argument.move.fetch(warp(), CopyRow{})) {
      report_failure(argument.report, warp(), Status::kBadSlot);
    }
  }
};

struct Store : RowKernel {
  static constexpr const char* kName = "store keys";
  static constexpr ColumnUse kColumnUse = {.writes_public_outputs = false};
  using Argument = KeyMove;

  static CTRUGPU_DEVICE void run(Shared& /*shared*/, const KeyMove& move) {
    if (warp() < move.count) move.store(warp(), CopyRow{});
  }
};

// A lane looks at one status, and the warp zeroes the records that have failed.
struct Settle : RowKernel {
  static constexpr const char* kName = "settle";
  struct Argument {
    size_t count;
    Column<u8> outputs[2];
    u8* statuses;
    const u8* of_shared_key;  // null if each record has its own key
  };

  static CTRUGPU_DEVICE void run(Shared& /*shared*/, const Argument& argument) {
    const size_t first = warp() * kWarpSize;
    const size_t own = first + lane_id();
    const u8 shared = argument.of_shared_key != nullptr ? *argument.of_shared_key : 0;
    if (shared != 0 && own < argument.count) argument.statuses[own] = shared;
    const u8 status = own < argument.count ? argument.statuses[own] : 0;
    size_t record = first;
    for (u32 failed = vote(status != 0); failed != 0; failed >>= 1, record++) {
      if ((failed & 1) == 0) continue;
      CTRUGPU_UNROLL
      for (const Column<u8>& output : argument.outputs) CopyRow{}(output[record], nullptr, output.size);
    }
  }
};

void enqueue_fetch(Launcher& launcher, const KeyMove& move, const KeyReport& report) {
  launch<Fetch>(launcher, ceil_div(move.count, Fetch::kWarps), {move, report});
}

void enqueue_store(Launcher& launcher, const KeyMove& move) {
  launch<Store>(launcher, ceil_div(move.count, Store::kWarps), move);
}

void enqueue_settle(Launcher& launcher, size_t count, const std::array<Column<u8>, 2>& outputs,
                    const KeyReport& report) {
  launch<Settle>(launcher, ceil_div(count, Settle::kWarps * kWarpSize),
                 {count,
                  {outputs[0], outputs[1]},
                  report.statuses,
                  report.key_statuses != report.statuses ? report.key_statuses : nullptr});
}

}  // namespace keys

const KeyProgram kKeyProgram = {keys::enqueue_fetch, keys::enqueue_store, keys::enqueue_settle,
                                kKernelList<keys::Fetch, keys::Store, keys::Settle>};

}  // namespace ctrugpu::kernels
