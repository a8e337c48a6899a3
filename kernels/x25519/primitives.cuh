// What X25519 uses of CUDA besides kernels/warp/primitives.cuh. The tests' emulator replaces this header too.
#pragma once

#include "kernels/warp/primitives.cuh"

namespace ctrugpu::kernels::x25519 {

// Steps that each pass their carry, or their borrow, to the next. PTX has one carry flag, so a chain must
// take its last step before another chain takes its first. A chain either adds or subtracts.
class CarryChain {
 public:
  CTRUGPU_DEVICE u32 add(u32 a, u32 b) {
    if (start()) {
      asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
  }

  CTRUGPU_DEVICE u32 subtract(u32 a, u32 b) {
    if (start()) {
      asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
      asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
    }
    return a;
  }

  // Adds the 64-bit product to sum[0] and sum[1]. The assembler makes one instruction of the two.
  CTRUGPU_DEVICE void add_product(u32* sum, u32 a, u32 b) {
    if (start()) {
      asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(sum[0]), "+r"(sum[1])
                   : "r"(a), "r"(b));
    } else {
      asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                   : "+r"(sum[0]), "+r"(sum[1])
                   : "r"(a), "r"(b));
    }
  }

 private:
  // Whether this is the first step. The compiler knows, since every chain is unrolled.
  CTRUGPU_DEVICE bool start() {
    const bool first = !started_;
    started_ = true;
    return first;
  }

  bool started_ = false;
};

// The whole warp calls this, and each lane's words become those of its lane `from` modulo 32. That number may
// be secret: a shuffle has no address, and takes the same time whichever lanes it reads.
template <int kWords>
CTRUGPU_DEVICE void take_from_lane(u32 (&words)[kWords], u32 from) {
  CTRUGPU_UNROLL
  for (u32& word : words) word = shuffle(word, static_cast<int>(from));
}

}  // namespace ctrugpu::kernels::x25519
