// The process steps itself with the trap flag and a signal handler, which is over twice as quick as ptrace.
#include "tests/leaks/tracer.hpp"

#include <Zydis/Zydis.h>
#include <cpuid.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <stdexcept>
#include <unordered_map>

#include "base/thread_pool.hpp"

namespace ctrugpu::test {
namespace {

constexpr u64 kTrapFlag = 0x100;
constexpr size_t kMaxSites = size_t{1} << 18;

const u8* code_at(u64 address) {
  return reinterpret_cast<const u8*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void mix(u64& digest, u64 value) {
  digest = (digest ^ value) * 0x9e3779b97f4a7c15;
  digest ^= digest >> 29;
}

// Those whose values decide which bytes an instruction touches. A tile's stride is its index.
std::pmr::vector<ZydisRegister> addressing_registers(u64 address, std::pmr::memory_resource* memory) {
  ZydisDisassembledInstruction found;
  if (ZYAN_FAILED(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, address, code_at(address),
                                        ZYDIS_MAX_INSTRUCTION_LENGTH, &found)))
    std::abort();
  std::pmr::vector<ZydisRegister> registers(memory);
  const ZydisMnemonic mnemonic = found.info.mnemonic;
  for (const ZydisDecodedOperand& operand : std::span(found.operands, found.info.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
        mnemonic == ZYDIS_MNEMONIC_NOP)
      continue;
    registers.insert(registers.end(), {operand.mem.base, operand.mem.index, found.info.avx.mask.reg});
    // Before AVX-512, masked moves and gathers have their mask in a vector.
    if (std::strstr(ZydisMnemonicGetString(mnemonic), "maskmov") != nullptr)
      registers.push_back(found.operands[1].reg.value);
    if (found.info.meta.category == ZYDIS_CATEGORY_AVX2GATHER)
      registers.push_back(found.operands[2].reg.value);
  }
  for (const ZydisRegister none : {ZYDIS_REGISTER_NONE, ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_K0})
    std::erase(registers, none);
  return registers;
}

// The registers as a signal's frame holds them: the vectors and masks in the layout of XSAVE.
class SavedRegisters {
 public:
  SavedRegisters() {
    unsigned unused = 0;
    for (const Part part : {kYmmHigh, kMasks, kZmmHigh, kLastZmms})
      __cpuid_count(0xd, part, unused, offsets_[part], unused, unused);
  }

  void mix_into(u64& digest, const mcontext_t& context, ZydisRegister name) const {
    constexpr std::array kGeneral = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    constexpr size_t kHeldPartsOffset = 512;
    const size_t id = static_cast<u8>(ZydisRegisterGetId(name));
    const size_t words = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 64;
    const auto* area = reinterpret_cast<const u64*>(context.fpregs);
    const auto take = [&](Part part, size_t first, size_t count) {
      const bool held = (area[kHeldPartsOffset / sizeof(u64)] >> part & 1) != 0;  // or else it is all zeros
      for (size_t i = 0; i < count; i++)
        mix(digest, held ? area[offsets_[part] / sizeof(u64) + first + i] : 0);
    };
    switch (ZydisRegisterGetClass(name)) {
      case ZYDIS_REGCLASS_GPR32:
      case ZYDIS_REGCLASS_GPR64:
        return mix(digest, context.gregs[kGeneral[id]]);
      case ZYDIS_REGCLASS_MASK:
        return take(kMasks, id, 1);
      case ZYDIS_REGCLASS_XMM:
      case ZYDIS_REGCLASS_YMM:
      case ZYDIS_REGCLASS_ZMM:
        if (id >= 16) return take(kLastZmms, 8 * (id - 16), words);
        take(kXmms, 2 * id, 2);
        if (words > 2) take(kYmmHigh, 2 * id, 2);
        if (words > 4) take(kZmmHigh, 4 * id, 4);
        return;
      default:
        std::abort();
    }
  }

 private:
  enum Part : u8 { kXmms = 1, kYmmHigh = 2, kMasks = 5, kZmmHigh = 6, kLastZmms = 7 };
  std::array<unsigned, 8> offsets_ = {0, offsetof(_libc_fpstate, _xmm)};
};

// In memory that a child shares with its parent.
struct Recording {
  u64 steps, path, site_count;
  std::array<Site, kMaxSites> sites;
};

class Stepper {
 public:
  explicit Stepper(Recording& recording) : recording_(recording) {}

  void run(const std::function<void()>& code) {
    current = this;
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO | SA_NODEFER;
    action.sa_sigaction = [](int, siginfo_t*, void* context) {
      current->step(static_cast<ucontext_t*>(context)->uc_mcontext);
    };
    sigaction(SIGTRAP, &action, nullptr);
    __writeeflags(__readeflags() | kTrapFlag);
    code();
    __writeeflags(__readeflags() & ~kTrapFlag);
  }

 private:
  struct Decoded {
    Site& site;
    std::pmr::vector<ZydisRegister> registers;
  };

  void step(const mcontext_t& context) {
    const u64 address = context.gregs[REG_RIP];
    auto known = decoded_.find(address);
    if (known == decoded_.end()) {
      Site& site = recording_.sites.at(recording_.site_count++) = {address, 0, 0};
      known = decoded_.emplace(address, Decoded{site, addressing_registers(address, &memory_)}).first;
    }
    recording_.steps++;
    mix(recording_.path, address);
    Site& site = known->second.site;
    site.visits++;
    for (const ZydisRegister name : known->second.registers)
      registers_.mix_into(site.accesses, context, name);
  }

  static inline Stepper* current = nullptr;
  Recording& recording_;
  SavedRegisters registers_;
  // The handler must not enter malloc, which the traced code may be in.
  static inline std::array<std::byte, 256 * kMaxSites> arena;
  std::pmr::monotonic_buffer_resource memory_{arena.data(), arena.size(), std::pmr::null_memory_resource()};
  std::pmr::unordered_map<u64, Decoded> decoded_{&memory_};
};

std::string describe(const Site& site) {
  ZydisDisassembledInstruction found;
  ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, site.address, code_at(site.address),
                        ZYDIS_MAX_INSTRUCTION_LENGTH, &found);
  Dl_info file;
  dladdr(code_at(site.address), &file);
  return fmt::format("{}+{:#x} ({})", file.dli_fname,
                     code_at(site.address) - static_cast<u8*>(file.dli_fbase), found.text);
}

}  // namespace

std::vector<Trace> trace_each(size_t count, const std::function<std::function<void()>(size_t)>& prepare) {
  const size_t size = count * sizeof(Recording);
  void* shared =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (shared == MAP_FAILED) throw std::runtime_error("cannot map memory for the traces");
  const std::shared_ptr<void> owner(shared, [size](void* block) { munmap(block, size); });
  const std::span recordings(static_cast<Recording*>(shared), count);

  const size_t cores = usable_cores();
  bool failed = false;
  for (size_t i = 0; i < count + cores; i++) {
    int status = 0;
    if (i >= cores) failed |= wait(&status) < 0 || status != 0;
    if (i >= count || fork() != 0) continue;
    [&]() noexcept { Stepper(recordings[i]).run(prepare(i)); }();
    _exit(0);
  }
  if (failed) throw std::runtime_error("a traced process failed, or met an unknown instruction");

  std::vector<Trace> traces;
  for (const Recording& made : recordings)
    traces.push_back({made.steps, made.path, {made.sites.begin(), made.sites.begin() + made.site_count}});
  return traces;
}

std::string differences(const Trace& one, const Trace& other) {
  constexpr int kMaxShown = 5;
  if (one == other) return "";
  std::string text = one.path == other.path
                         ? "the same instructions touched other memory\n"
                         : fmt::format("other instructions ran: {} and {}\n", one.steps, other.steps);
  int shown = 0;
  for (size_t i = 0; i < std::min(one.sites.size(), other.sites.size()) && shown < kMaxShown; i++) {
    if (one.sites[i] == other.sites[i]) continue;
    text += fmt::format("  at {}\n", describe(one.sites[i]));
    shown++;
  }
  return text;
}

}  // namespace ctrugpu::test
