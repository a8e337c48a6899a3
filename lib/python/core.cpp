// ctrugpu._core, a thin binding of the C API. The package's Python code checks the arguments before they get
// here. _core.pyi gives the module's types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <bit>
#include <memory>
#include <mutex>

#include "ctrugpu.h"
#include "python/output_pool.hpp"

namespace nb = nanobind;

namespace ctrugpu::python {
namespace {

struct BadKey : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Unavailable : std::runtime_error {
  using runtime_error::runtime_error;
};

template <class Action>
void without_gil(Action action) noexcept {
  PyThreadState* const state = PyEval_SaveThread();
  action();
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At exit, Python ends a daemon thread here by unwinding its stack, which would abort the process.
    for (;;) pause();
  }
}

// Calls the C API without the GIL, and turns a failure into a Python exception.
template <class Action>
void call_or_raise(Action action) {
  ctrugpu_status status{};
  without_gil([&] { status = action(); });
  if (status == CTRUGPU_OK || status == CTRUGPU_PARTIAL) return;
  const char* message = ctrugpu_last_error();
  if (status == CTRUGPU_USAGE) throw nb::value_error(message);
  if (status == CTRUGPU_BAD_INPUT) throw BadKey(message);
  if (status == CTRUGPU_UNAVAILABLE) throw Unavailable(message);
  PyErr_SetString(status == CTRUGPU_INPUT_OUTPUT ? PyExc_OSError : PyExc_RuntimeError, message);
  throw nb::python_error();
}

// Another library's array, which cannot be freed or resized while the view exists.
struct View {
  nb::ndarray<nb::ro> array;

  static std::optional<View> of(nb::handle source, bool is_output) {
    nb::ndarray<> writable;
    View view;
    if (!(is_output ? nb::try_cast(source, writable, false) : nb::try_cast(source, view.array, false)))
      return std::nullopt;
    return is_output ? View{nb::ndarray<nb::ro>(writable)} : view;
  }

  [[nodiscard]] std::vector<int64_t> shape() const {
    return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
  }

  [[nodiscard]] bool contiguous() const {
    int64_t step = 1;
    for (size_t axis = array.ndim(); axis-- > 0; step *= static_cast<int64_t>(array.shape(axis))) {
      if (array.shape(axis) > 1 && array.stride(axis) != step) return array.size() == 0;
    }
    return true;
  }

  [[nodiscard]] int integer_bits() const {
    using Code = nb::dlpack::dtype_code;
    const auto [code, bits, lanes] = array.dtype();
    return (Code{code} == Code::Int || Code{code} == Code::UInt) && lanes == 1 ? bits : 0;
  }
};

ctrugpu_buffer buffer_of(const View* view) {
  if (view == nullptr) return {};
  return {const_cast<void*>(view->array.data()), view->array.nbytes()};
}

class Handle {
 public:
  Handle(const std::string& scheme, const std::string& backend, const std::vector<int>& devices,
         uint32_t threads, size_t gpu_memory) {
    const ctrugpu_options options = {sizeof options, devices.data(), devices.size(), gpu_memory, threads, 0};
    call_or_raise([&] { return ctrugpu_open_with(scheme.c_str(), backend.c_str(), &options, &kem_); });
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { ctrugpu_close(kem_); }

  [[nodiscard]] ctrugpu_kem* get() const { return kem_; }
  // Whether this process is a child of the one that opened the handle.
  [[nodiscard]] bool inherited() const { return getpid() != process_; }

  // A handle serves one call at a time. To avoid a deadlock, never wait for the GIL while holding this lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock() {
    // After fork(), a thread that no longer exists may hold the mutex. The child only closes the handle and
    // its key sets, so it needs no lock.
    return inherited() ? std::unique_lock<std::mutex>() : std::unique_lock(mutex_);
  }

 private:
  ctrugpu_kem* kem_ = nullptr;
  pid_t process_ = getpid();
  std::mutex mutex_;
};

class KeySet {
 public:
  KeySet(Handle& handle, size_t count) : handle_(handle) {
    call_or_raise([&] {
      const auto lock = handle.lock();
      return ctrugpu_key_set_create(handle.get(), count, &set_);
    });
  }
  KeySet(const KeySet&) = delete;
  KeySet& operator=(const KeySet&) = delete;
  ~KeySet() {
    without_gil([this] {
      const auto lock = handle_.lock();
      ctrugpu_key_set_destroy(set_);
    });
  }

  [[nodiscard]] ctrugpu_key_set* get() const { return set_; }

 private:
  Handle& handle_;
  ctrugpu_key_set* set_ = nullptr;
};

void run(Handle& handle, uint32_t operation, uint32_t flags, size_t count, std::uintptr_t stream,
         const KeySet* key_set, const View* public_keys, const View* secret_keys, const View* ciphertexts,
         const View* shared_secrets, const View* seeds, const View* statuses, const View* slots) {
  const ctrugpu_call call = {.size = sizeof call,
                             .operation = operation,
                             .flags = flags,
                             .count = count,
                             .public_keys = buffer_of(public_keys),
                             .secret_keys = buffer_of(secret_keys),
                             .ciphertexts = buffer_of(ciphertexts),
                             .shared_secrets = buffer_of(shared_secrets),
                             .seeds = buffer_of(seeds),
                             .statuses = buffer_of(statuses),
                             .key_set = key_set != nullptr ? key_set->get() : nullptr,
                             .slots = buffer_of(slots),
                             .stream = std::bit_cast<void*>(stream)};
  call_or_raise([&] {
    const auto lock = handle.lock();
    return ctrugpu_run(handle.get(), &call);
  });
}

nb::ndarray<nb::numpy, uint8_t> allocate_array(OutputPool& pool, size_t count, size_t size) {
  using Memory = std::shared_ptr<void>;
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) throw std::bad_alloc();
  auto memory = std::make_unique<Memory>(pool.allocate(bytes));
  const nb::capsule owner(memory.get(), [](void* held) noexcept { delete static_cast<Memory*>(held); });
  return {memory.release()->get(), {count, size}, owner};
}

std::vector<std::string> names(const char* (*name_at)(size_t)) {
  std::vector<std::string> all;
  while (const char* name = name_at(all.size())) all.emplace_back(name);
  return all;
}

void define(nb::module_& module) {
  using nb::arg;
  nb::set_leak_warnings(false);  // a daemon thread may hold objects when the interpreter ends

  const auto publish = [](nb::handle type, const char* doc) {
    type.attr("__module__") = "ctrugpu";
    type.attr("__doc__") = doc;
  };
  publish(nb::exception<BadKey>(module, "BadKeyError", PyExc_ValueError),
          "A key, or a hybrid's ciphertext, failed its scheme's checks. The message counts records from 1.");
  publish(nb::exception<Unavailable>(module, "UnavailableError", PyExc_RuntimeError),
          "The back end cannot run here, or its memory ran out.");

#define CONSTANT(name) module.attr(#name) = static_cast<int>(CTRUGPU_##name)
  CONSTANT(KEYGEN), CONSTANT(ENCAPS), CONSTANT(DECAPS);
  CONSTANT(PUBLIC_KEYS), CONSTANT(CHECK_KEYS);
  CONSTANT(LOAD_KEYS), CONSTANT(EXPORT_KEYS), CONSTANT(ERASE_KEYS);
  CONSTANT(AFTER_STREAM), CONSTANT(FROM_SEEDS), CONSTANT(SEEDED_ENCAPS_FOR_TESTS);
  CONSTANT(OK), CONSTANT(USAGE), CONSTANT(BAD_INPUT);
#undef CONSTANT
  module.attr("VERSION") = ctrugpu_version();
  module.attr("SCHEMES") = names(ctrugpu_scheme_name);
  module.attr("BACKENDS") = names(ctrugpu_backend_name);

  nb::class_<OutputPool>(module, "OutputPool")
      .def(nb::new_([](bool is_secret) { return std::make_shared<OutputPool>(is_secret); }), arg("is_secret"))
      .def("allocate_array", allocate_array);
  nb::class_<View>(module, "View")
      .def_static("of", View::of)
      .def_prop_ro("shape", &View::shape)
      .def_prop_ro("contiguous", &View::contiguous)
      .def_prop_ro("integer_bits", &View::integer_bits);
  nb::class_<KeySet>(module, "KeySet").def(nb::init<Handle&, size_t>(), nb::keep_alive<1, 2>());
  const auto absent = [](const char* name) { return arg(name) = nb::none(); };
  nb::class_<Handle>(module, "Handle")
      .def(nb::init<const std::string&, const std::string&, const std::vector<int>&, uint32_t, size_t>())
      .def_prop_ro("inherited", &Handle::inherited)
      .def_prop_ro("public_key_size", [](Handle& self) { return ctrugpu_public_key_size(self.get()); })
      .def_prop_ro("secret_key_size", [](Handle& self) { return ctrugpu_secret_key_size(self.get()); })
      .def_prop_ro("ciphertext_size", [](Handle& self) { return ctrugpu_ciphertext_size(self.get()); })
      .def_prop_ro("shared_secret_size", [](Handle& self) { return ctrugpu_shared_secret_size(self.get()); })
      .def_prop_ro("key_seed_size", [](Handle& self) { return ctrugpu_key_seed_size(self.get()); })
      .def_prop_ro("encaps_seed_size", [](Handle& self) { return ctrugpu_encaps_seed_size(self.get()); })
      .def("run", run, arg("operation"), arg("flags"), arg("count"), arg("stream"), absent("key_set"),
           absent("public_keys"), absent("secret_keys"), absent("ciphertexts"), absent("shared_secrets"),
           absent("seeds"), absent("statuses"), absent("slots"));
}

}  // namespace
}  // namespace ctrugpu::python

NB_MODULE(_core, module) {  // NOLINT
  ctrugpu::python::define(module);
}
