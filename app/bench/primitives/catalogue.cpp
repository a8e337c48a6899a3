#include "app/bench/primitives/catalogue.hpp"

namespace ctrugpu::primitives {
namespace {

using List = std::vector<Primitive>;

template <class Op>
void add_vectors([[maybe_unused]] Primitive& primitive, [[maybe_unused]] size_t function) {
#ifdef CTRUGPU_HAVE_VECTORS
  for_each_backend([&]<size_t kIndex>() {
    constexpr BackendEntry kRow = kBackendTable[kIndex];
    if constexpr (kRow.vectors && (!kRow.tiles || requires { Op::kRing; })) {
      primitive.cpu[kIndex] = OnVectors<simd::OnTilesIf<kRow.tiles, Op>, *kRow.vectors>::kFunctions[function];
    }
  });
#endif
}

// With `portable` and both GPU back ends.
template <class Op>
void add(List& list, const char* workload, const std::string& size, const char* operation,
         std::function<Samples(Wanted)> samples) {
  list.push_back({workload,
                  size,
                  operation,
                  sizeof(typename Op::Key),
                  sizeof(typename Op::Input),
                  sizeof(typename Op::Output),
                  std::move(samples),
                  {Portable<Op>::run}});
#ifdef CTRUGPU_HAVE_KERNELS
  for_each_backend([&]<size_t kIndex>() {
    constexpr auto kCores = kBackendTable[kIndex].cores;
    if constexpr (kCores) list.back().gpu[kIndex] = &OnGpu<Op, *kCores>::kProgram;
  });
#endif
}

template <class Op>
void add_product(List& list, const char* workload, bool has_sizes = true) {
  add<Op>(list, workload, has_sizes ? std::to_string(Op::kN) : "", "multiply",
          [](Wanted wanted) { return product_samples(wanted, {Op::kRing, Op::kN, Op::kQ}, Op::kMaxSmall); });
  if constexpr (Op::kRing == Ring::kPrime) add_vectors<Op>(list.back(), 0);
}

template <int kSide, int kVectors>
void add_matrix(List& list, const char* workload) {
  using Op = MatrixProduct<round_up(kVectors, 64)>;
  static_assert(kSide <= Op::kSide);
  add<Op>(list, workload, std::to_string(kSide) + "x" + std::to_string(kVectors), "multiply",
          [](Wanted wanted) { return matrix_samples(wanted, kSide, kVectors, Op::kVectors); });
}

template <class Form>
void add_ntru(List& list, const char* workload) {
  constexpr bool kProductForm = std::is_same_v<Form, ProductForm>;
  add<Encrypt<Form>>(list, workload, "", "encrypt",
                     [](Wanted wanted) { return ntru_samples(wanted, kProductForm, false); });
  add<Decrypt<Form>>(list, workload, "", "decrypt",
                     [](Wanted wanted) { return ntru_samples(wanted, kProductForm, true); });
}

template <class T>
void add_transform(List& list, const char* workload, const char* size) {
  constexpr size_t kBytes = sizeof(typename T::Input);
  const auto add_step = [&](Step step, const char* operation, CpuFunction plain) {
    const auto samples = [step](Wanted wanted) {
      return transform_samples(wanted, {Ring::kNegacyclic, T::kN, T::kQ}, sizeof(typename T::Value), step);
    };
    list.push_back(
        {workload, size, operation, step == Step::kPointwise ? kBytes : 0, kBytes, kBytes, samples, {plain}});
    add_vectors<T>(list.back(), static_cast<size_t>(step));
  };
  add_step(Step::kForward, "forward", PortableTransform<T>::forward);
  add_step(Step::kPointwise, "pointwise", PortableTransform<T>::pointwise);
  add_step(Step::kInverse, "inverse", PortableTransform<T>::inverse);
}

List make_list() {
  List list;
  add_product<PrimeProduct<CtruPrime653>>(list, "ctru-prime-product");
  add_product<PrimeProduct<CtruPrime761>>(list, "ctru-prime-product");
  add_product<PrimeProduct<CtruPrime1277>>(list, "ctru-prime-product");
  add_product<Cyclic<128>>(list, "cyclic");
  add_product<Cyclic<256>>(list, "cyclic");
  add_product<Cyclic<512>>(list, "cyclic");
  add_product<Cyclic<768>>(list, "cyclic");
  add_product<Cyclic<1024>>(list, "cyclic");
  add_product<Lac<512>>(list, "lac-512", false);
  add_product<Lac<1024>>(list, "lac-1024", false);
  add_matrix<570, 570>(list, "frodo-ii");
  add_matrix<570, 512>(list, "frodo-ii");
  add_matrix<560, 550>(list, "tensorfro");
  add_matrix<560, 552>(list, "tensorfro");
  add_ntru<Ees::Ternary>(list, "ees1171ep1");
  add_ntru<ProductForm>(list, "ees1171ep1-product");
  add_transform<Dilithium>(list, "dilithium-ntt", "");
  add_transform<Falcon<512>>(list, "falcon-ntt", "512");
  add_transform<Falcon<1024>>(list, "falcon-ntt", "1024");
  add_transform<FalconKeygen<512>>(list, "falcon-ntt", "512-p31");
  add_transform<FalconKeygen<1024>>(list, "falcon-ntt", "1024-p31");
  return list;
}

}  // namespace

std::span<const Primitive> all_primitives() {
  static const List list = make_list();
  return list;
}

}  // namespace ctrugpu::primitives
