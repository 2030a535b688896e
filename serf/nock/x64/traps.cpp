#include "serf/nock/x64/traps.hpp"

#include <ucontext.h>

#include <bit>
#include <csignal>
#include <cstdint>
#include <fstream>
#include <string>
#include <utility>

namespace fief::x64 {
namespace {

thread_local const TrapScope* current_scope = nullptr;
// What handled both signals before. The loom checks its pages in one.
struct sigaction earlier = {};

// An atom's word is not canonical, or is in the kernel's half, or wraps round to the first page.
bool is_from_atom(const siginfo_t& info) {
  return info.si_code == SI_KERNEL ||
         (info.si_code > 0 && reinterpret_cast<intptr_t>(info.si_addr) < 4096);
}

void on_fault(int signal, siginfo_t* info, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  if (current_scope == nullptr || !is_from_atom(*info) ||
      !current_scope->space.contains(std::bit_cast<const std::byte*>(registers[REG_RIP]))) {
    if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, info, context);
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  // As if the load had been a call. The kernel keeps this handler clear of the word below rsp.
  registers[REG_RSP] -= sizeof(greg_t);
  *std::bit_cast<greg_t*>(registers[REG_RSP]) = registers[REG_RIP];
  registers[REG_RIP] = std::bit_cast<greg_t>(current_scope->stub);
}

bool install_handlers() {
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO;
  // A bad address in rbp gives SIGBUS.
  return sigaction(SIGSEGV, &action, &earlier) == 0 && sigaction(SIGBUS, &action, nullptr) == 0;
}

}  // namespace

TrapScope::TrapScope(const CodeSpace& space, const std::byte* stub)
    : space(space), stub(stub), outer_(std::exchange(current_scope, this)) {
  [[maybe_unused]] static const bool is_installed = install_handlers();
}

TrapScope::~TrapScope() { current_scope = outer_; }

bool do_all_atoms_trap() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with("[vsyscall]")) return line.find(" r") == std::string::npos;
  }
  return maps.is_open();
}

}  // namespace fief::x64
