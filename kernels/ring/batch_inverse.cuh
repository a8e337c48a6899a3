// Inverts many elements of the field modulo q and x^n - x - 1 for three products each: multiply them in pairs
// up a tree until each can have a multiprocessor to itself, invert those, and undo the pairing on the way
// down.
#pragma once

#include "kernels/ring/division_steps.cuh"
#include "kernels/ring/product.cuh"

namespace ctrugpu::kernels {

template <Cores kCores, int kN, int kQ>
struct TreeKernel {
  using Product = RingProduct<kCores, Ring::kPrime, kN, kQ>;
  using Element = LargeOperand<kN>;
  static constexpr const char* kName = "product tree";
  static constexpr int kWarps = 1;
  static constexpr int kResidentWarps = Product::kResidentWarps;

  // On the way up, out[i] = level[2i] * level[2i + 1]. On the way down, out[i] = parent_inverses[i / 2] * the
  // sibling of level[i].
  struct Argument {
    const Element* level;
    size_t count;
    const Element* parent_inverses;  // null on the way up
    Element* out;
  };
  struct Shared {
    Product product;
    Element result;
  };

  static CTRUGPU_DEVICE void run(Shared& shared, const Argument& argument) {
    const size_t i = block_id();
    const bool up = argument.parent_inverses == nullptr;
    const Element& left = up ? argument.level[2 * i] : argument.parent_inverses[i / 2];
    const size_t right = up ? 2 * i + 1 : i ^ 1;
    if (right >= argument.count) {
      argument.out[i].assign(left);
      return;
    }
    shared.product.prepare();
    shared.product.large.assign(left);
    shared.product.take_large();
    DigitProduct<Product, kN, kQ>::multiply(shared.product, argument.level[right], shared.result);
    argument.out[i].assign(shared.result);
  }
};

// The length that both arrays of enqueue_inverses() must have.
constexpr size_t tree_elements(size_t count) {
  return 2 * count + std::bit_width(count);
}

// inverses[i] = 1 / elements[i] for i < count, none of them zero. The rest of both arrays is overwritten.
template <Cores kCores, int kN, int kQ>
void enqueue_inverses(Launcher& launcher, LargeOperand<kN>* elements, LargeOperand<kN>* inverses,
                      size_t count) {
  using Tree = TreeKernel<kCores, kN, kQ>;
  if (count <= static_cast<size_t>(launcher.unshared_multiprocessors())) {
    launch<InvertKernel<kN, kQ>>(launcher, count, {elements, inverses});
    return;
  }
  const size_t parents = ceil_div(count, 2);
  launch<Tree>(launcher, parents, {elements, count, nullptr, elements + count});
  enqueue_inverses<kCores, kN, kQ>(launcher, elements + count, inverses + count, parents);
  launch<Tree>(launcher, count, {elements, count, inverses + count, inverses});
}

}  // namespace ctrugpu::kernels
