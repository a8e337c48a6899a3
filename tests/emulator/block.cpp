// A lane runs until it needs the others. Lanes take their turns upwards in even blocks and downwards in odd
// ones, so a missing barrier shows as a wrong result in one or the other.
#include "tests/emulator/block.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "kernels/warp/primitives.cuh"
#include "tests/emulator/fiber.hpp"

namespace ctrugpu::test {
namespace {

using kernels::kWarpSize;
using kernels::emulated::position;

enum class Meeting : u8 { kWarpBarrier, kShuffle, kVote, kMma, kBitMma, kArrive, kWait, kEnd };

// What a lane brings to a meeting, and takes from it.
struct Seat {
  Meeting meeting;
  u32 value;  // at a barrier of the block, its number
  int from;   // and its threads
  u32 result;
  i32* c;
  const u32* a;
  const u32* b;
};
using Warp = std::span<Seat, kWarpSize>;

void multiply_tiles(Warp warp) {
  i8 a[16][32];
  u8 b[8][32];
  for (int lane = 0; lane < kWarpSize; lane++) {
    const int group = lane / 4;
    const int k = 4 * (lane % 4);
    for (int i = 0; i < 4; i++) std::memcpy(&a[group + 8 * (i % 2)][k + 16 * (i / 2)], &warp[lane].a[i], 4);
    for (int i = 0; i < 2; i++) std::memcpy(&b[group][k + 16 * i], &warp[lane].b[i], 4);
  }
  i16 wide_a[16][32];
  i16 wide_b[8][32];
  for (int row = 0; row < 16; row++) std::copy_n(a[row], 32, wide_a[row]);
  for (int column = 0; column < 8; column++) std::copy_n(b[column], 32, wide_b[column]);
  for (int lane = 0; lane < kWarpSize; lane++) {
    for (int i = 0; i < 4; i++) {
      const i16* row = wide_a[lane / 4 + 8 * (i / 2)];
      const i16* column = wide_b[2 * (lane % 4) + i % 2];
      i32 sum = 0;
#pragma GCC unroll 1
      for (int k = 0; k < 32; k++) sum += row[k] * column[k];
      warp[lane].c[i] = static_cast<i32>(static_cast<u32>(warp[lane].c[i]) + sum);
    }
  }
}

void multiply_bit_tiles(Warp warp) {
  for (int lane = 0; lane < kWarpSize; lane++) {
    for (int i = 0; i < 4; i++) {
      const Seat* row = &warp[lane - lane % 4];
      const Seat* column = &warp[8 * (lane % 4) + 4 * (i % 2)];
      auto sum = static_cast<u32>(warp[lane].c[i]);
      for (int k = 0; k < 8; k++)
        sum += std::popcount(row[k % 4].a[i / 2 + k / 4 * 2] & column[k % 4].b[k / 4]);
      warp[lane].c[i] = static_cast<i32>(sum);
    }
  }
}

class Block {
 public:
  void run(const kernels::Kernel& kernel, const void* argument, u8* shared) {
    entry_ = reinterpret_cast<Entry>(const_cast<void*>(kernel.entry));
    argument_ = argument;
    shared_ = shared;
    step_ = position.block % 2 == 0 ? 1 : -1;
    while (fibers_.size() < static_cast<size_t>(kernel.warps) * kWarpSize) fibers_.emplace_back().start(live);
    seats_.resize(fibers_.size());
    threads_ = kernel.warps * kWarpSize;
    barriers_ = {};
    int ended = 0;
    for (ready_ = ~0U >> (32 - kernel.warps); ready_ != 0;) {
      const int warp = step_ > 0 ? std::countr_zero(ready_) : 31 - std::countl_zero(ready_);
      ready_ &= ~(1U << warp);
      ended += run_warp(warp) == Meeting::kEnd ? 1 : 0;
    }
    const auto unfinished = [](const Barrier& barrier) { return barrier.threads != 0; };
    if (ended != kernel.warps || std::ranges::any_of(barriers_, unfinished)) {
      fail("warps of a block disagree on a barrier");
    }
  }

  // Called by a lane. Returns when its whole warp has met.
  Seat& meet(Meeting meeting) {
    const int thread = position.thread;
    seats_[thread].meeting = meeting;
    position.thread += step_;
    const bool last = (thread ^ position.thread) >> 5 != 0;
    fibers_[thread].switch_to(last ? scheduler_ : fibers_[position.thread]);
    return seats_[thread];
  }

  Seat& seat() { return seats_[position.thread]; }
  [[nodiscard]] int threads() const { return threads_; }

  static thread_local Block current;

 private:
  using Entry = void (*)(u8*, const void*);

  struct Barrier {
    int threads;  // that have reached it
    u32 waiting;  // a bit for each warp
  };

  static void live() {
    for (;;) {
      current.entry_(current.shared_, current.argument_);
      current.meet(Meeting::kEnd);
    }
  }

  [[noreturn]] void fail(const char* what) {
    fibers_.clear();
    throw Error(ErrorKind::kInternal, what);
  }

  Meeting run_warp(int index) {
    const Warp warp(&seats_[static_cast<size_t>(index) * kWarpSize], kWarpSize);
    for (;;) {
      position.thread = index * kWarpSize + (step_ > 0 ? 0 : kWarpSize - 1);
      scheduler_.switch_to(fibers_[position.thread]);
      const Meeting meeting = warp[0].meeting;
      for (const Seat& seat : warp) {
        if (seat.meeting != meeting) fail("lanes of a warp disagree on a barrier");
      }
      if (meeting == Meeting::kArrive || meeting == Meeting::kWait) {
        Barrier& barrier = barriers_.at(warp[0].value);
        barrier.threads += kWarpSize;
        if (meeting == Meeting::kWait) barrier.waiting |= 1U << index;
        if (barrier.threads == warp[0].from) ready_ |= std::exchange(barrier, {}).waiting;
      }
      if (meeting == Meeting::kArrive) ready_ |= 1U << index;
      if (meeting >= Meeting::kArrive) return meeting;
      if (meeting == Meeting::kMma) multiply_tiles(warp);
      if (meeting == Meeting::kBitMma) multiply_bit_tiles(warp);
      if (meeting == Meeting::kShuffle) {
        for (Seat& seat : warp) seat.result = warp[seat.from & (kWarpSize - 1)].value;
      }
      if (meeting == Meeting::kVote) {
        u32 votes = 0;
        for (int lane = 0; lane < kWarpSize; lane++) votes |= warp[lane].value << lane;
        for (Seat& seat : warp) seat.result = votes;
      }
    }
  }

  Entry entry_ = nullptr;
  const void* argument_ = nullptr;
  u8* shared_ = nullptr;
  int step_ = 1;
  int threads_ = 0;
  u32 ready_ = 0;  // a bit for each warp that can run
  std::array<Barrier, 16> barriers_ = {};
  Fiber scheduler_;
  std::deque<Fiber> fibers_;
  std::vector<Seat> seats_;
};

thread_local Block Block::current;

void meet_with_tiles(Meeting meeting, i32* c, const u32* a, const u32* b) {
  Seat& seat = Block::current.seat();
  seat.c = c;
  seat.a = a;
  seat.b = b;
  Block::current.meet(meeting);
}

}  // namespace

void emulate(const kernels::Kernel& kernel, size_t blocks, const void* argument) {
  if (blocks == 0) throw Error(ErrorKind::kInternal, "a launch needs a block");
  const Buffer shared(kernel.shared_bytes);
  for (position.block = 0; position.block < blocks; position.block++) {
    std::ranges::fill(shared.bytes(), 0xa5);
    Block::current.run(kernel, argument, shared.data());
    if (std::ranges::any_of(shared.bytes(), [](u8 byte) { return byte != 0; })) {
      throw Error(ErrorKind::kInternal, "a kernel left data in shared memory");
    }
  }
}

}  // namespace ctrugpu::test

namespace ctrugpu::kernels {

thread_local constinit emulated::Position emulated::position = {};

void sync_warp() {
  test::Block::current.meet(test::Meeting::kWarpBarrier);
}

void emulated::reach_barrier(int barrier, int threads, bool waits) {
  test::Block& block = test::Block::current;
  block.seat().value = barrier;
  block.seat().from = threads;
  block.meet(waits ? test::Meeting::kWait : test::Meeting::kArrive);
}

void sync_block() {
  emulated::reach_barrier(0, test::Block::current.threads(), true);
}

u32 shuffle(u32 value, int from) {
  test::Block& block = test::Block::current;
  block.seat().value = value;
  block.seat().from = from;
  return block.meet(test::Meeting::kShuffle).result;
}

u32 vote(bool predicate) {
  test::Block& block = test::Block::current;
  block.seat().value = static_cast<u32>(predicate);
  return block.meet(test::Meeting::kVote).result;
}

void mma(i32 (&c)[4], const u32 (&a)[4], const u32 (&b)[2]) {
  test::meet_with_tiles(test::Meeting::kMma, c, a, b);
}

void bit_mma(i32 (&c)[4], const u32 (&a)[4], const u32 (&b)[2]) {
  test::meet_with_tiles(test::Meeting::kBitMma, c, a, b);
}

}  // namespace ctrugpu::kernels
