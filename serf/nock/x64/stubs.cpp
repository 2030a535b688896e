#include "serf/nock/x64/stubs.hpp"

#include "common/equal.hpp"
#include "common/mug.hpp"
#include "serf/nock/x64/emitter.hpp"

namespace fief::x64 {
namespace {

using x86::rax;
using x86::rbx;
using x86::rcx;
using x86::rdi;
using x86::rdx;
using x86::rsi;
using x86::rsp;

// These neither allocate nor fail.
uint64_t differs(Noun left, Noun right) noexcept { return equal_indirect(left, right) ? 0 : 1; }
Noun mug_as_noun(Noun noun) noexcept { return Noun::direct(mug(noun)); }

constexpr uint64_t spreader = 0x9e3779b97f4a7c15;

template <bool IsDoubled>
[[gnu::always_inline]] inline int64_t order_key(Noun noun, Context& context) {
  if (!noun.is_direct()) return IsDoubled ? mug_of_mug(mug(noun)) : mug(noun);
  Context::AtomMugs& line =
      context.atom_mugs[noun.word() * spreader >> (64 - Context::atom_mug_bits)];
  if (line.word != noun.word()) {
    const uint32_t once = mug(noun);
    line = {noun.word(), once, mug_of_mug(once)};
  }
  return IsDoubled ? line.mug_of_mug : line.mug;
}

template <bool IsDoubled>
int64_t order(Noun left, Noun right, Context& context) noexcept {
  return order_key<IsDoubled>(right, context) - order_key<IsDoubled>(left, context);
}

class StubWriter {
 public:
  StubWriter(x86::Assembler& assembler, const Callbacks& callbacks)
      : as_(assembler), callbacks_(callbacks) {}

  size_t enter() {
    const size_t start = begin();
    const x86::Gp kept[] = {rbx, x86::rbp, x86::r12, x86::r13, x86::r14, x86::r15};
    for (const x86::Gp& reg : kept) as_.push(reg);
    as_.mov(context_register, rdi);
    as_.lea(rax, x86::ptr(rsp, -8));
    as_.mov(x86::ptr(rcx, offsetof(Run, entry_slot)), rax);
    load_heap_top();
    as_.mov(rax, rsi);
    for (size_t i = 0; i < max_arguments; ++i) {
      as_.mov(noun_registers[i], x86::ptr(rdx, static_cast<int32_t>(sizeof(Noun) * i)));
    }
    as_.call(x86::qword_ptr(rax, offsetof(Unit, entry)));
    store_heap_top();
    for (size_t i = std::size(kept); i-- > 0;) as_.pop(kept[i]);
    as_.ret();
    return start;
  }

  size_t link() {
    const size_t start = begin();
    save(register_count);
    as_.mov(rsi, rax);
    as_.mov(x86::r8, rsp);
    call_back(callbacks_.link);
    restore(register_count);
    as_.jmp(x86::qword_ptr(rax, offsetof(Unit, entry)));
    return start;
  }

  size_t service(Served (*callback)(void*, ReturnSlot), int32_t uncommitted_bytes) {
    const size_t start = begin();
    const asmjit::Label leave = as_.newLabel();
    if (uncommitted_bytes != 0) as_.add(heap_register, uncommitted_bytes);
    save(register_count);
    as_.lea(rsi, x86::ptr(rsp, 8 * register_count));
    call_back(callback);
    as_.test(rax, rax);
    as_.jz(leave);
    restore(register_count);
    as_.ret();
    as_.bind(leave);
    as_.mov(rsp, rdx);
    as_.ret();
    return start;
  }

  // Most nouns that differ have cached mugs that say so.
  size_t equal() {
    const size_t start = begin();
    const asmjit::Label undecided = as_.newLabel();
    as_.push(rsi);
    load_cached_mug(rcx, rax, undecided);
    load_cached_mug(rsi, rdx, undecided);
    as_.cmp(rsi, rcx);
    as_.je(undecided);
    as_.pop(rsi);
    as_.ret();
    as_.bind(undecided);
    as_.pop(rsi);
    call_leaf(differs);
    return start;
  }

  size_t mug() {
    const size_t start = begin();
    call_leaf(mug_as_noun);
    return start;
  }

  // Needs C++ only for a mug that is not cached.
  template <bool IsDoubled>
  size_t mug_order() {
    const size_t start = begin();
    const asmjit::Label uncached = as_.newLabel();
    as_.push(rsi);
    load_order_key(rsi, rax, IsDoubled, uncached);
    load_order_key(rcx, rdx, IsDoubled, uncached);
    as_.sub(rcx, rsi);
    as_.pop(rsi);
    as_.ret();
    as_.bind(uncached);
    as_.pop(rsi);
    call_leaf(order<IsDoubled>);
    return start;
  }

 private:
  size_t begin() {
    as_.align(asmjit::AlignMode::kCode, 32);
    return as_.offset();
  }

  // Calls function(rax, rdx, context), and returns with the flags set by its result.
  template <typename Function>
  void call_leaf(Function function) {
    save(volatile_count + 1);
    as_.mov(rdi, rax);
    as_.mov(rsi, rdx);
    as_.mov(rdx, context_register);
    call(function);
    restore(volatile_count + 1);
    as_.test(rax, rax);
    as_.ret();
  }

  void load_cached_mug(const x86::Gp& mug, const x86::Gp& indirect, const asmjit::Label& uncached) {
    as_.mov(mug, indirect);
    as_.btr(mug, std::countr_zero(Noun::big_tag));
    as_.mov(mug.r32(), x86::dword_ptr(mug, offsetof(Cell, mug)));
    as_.test(mug, mug);
    as_.jz(uncached);
  }

  void load_order_key(const x86::Gp& key, const x86::Gp& noun, bool is_doubled,
                      const asmjit::Label& uncached) {
    const asmjit::Label direct = as_.newLabel();
    const asmjit::Label done = as_.newLabel();
    if (!is_doubled) {
      as_.test(noun, noun);
      as_.js(direct);
      load_cached_mug(key, noun, uncached);
      as_.jmp(done);
    }
    as_.bind(direct);
    as_.mov(key, spreader);
    as_.imul(key, noun);
    as_.shr(key, 64 - Context::atom_mug_bits);
    as_.add(key, key);
    const auto field = [&](size_t offset, uint32_t size) {
      return x86::ptr(context_register, key, 3,
                      static_cast<int32_t>(offsetof(Context, atom_mugs) + offset), size);
    };
    as_.cmp(noun, field(offsetof(Context::AtomMugs, word), 8));
    as_.jne(uncached);
    as_.mov(key.r32(), field(is_doubled ? offsetof(Context::AtomMugs, mug_of_mug)
                                        : offsetof(Context::AtomMugs, mug),
                             4));
    as_.bind(done);
  }

  void save(int count) {
    for (int i = count; i-- > 0;) as_.push(noun_registers[i]);
  }

  void restore(int count) {
    for (int i = 0; i < count; ++i) as_.pop(noun_registers[i]);
  }

  void load_heap_top() {
    as_.mov(heap_register, callbacks_.heap_top);
    as_.mov(heap_register, x86::ptr(heap_register));
  }

  void store_heap_top() {
    as_.mov(rdi, callbacks_.heap_top);
    as_.mov(x86::ptr(rdi), heap_register);
  }

  // Nock frames are not aligned as C++ needs. Overwrites rbx.
  template <typename Function>
  void call(Function function) {
    static_assert(noun_registers[volatile_count].id() == rbx.id());
    as_.mov(rbx, rsp);
    as_.and_(rsp, -16);
    as_.mov(rax, reinterpret_cast<uintptr_t>(function));
    as_.call(rax);
    as_.mov(rsp, rbx);
  }

  template <typename Function>
  void call_back(Function function) {
    store_heap_top();
    as_.mov(rdi, callbacks_.owner);
    call(function);
    load_heap_top();
  }

  x86::Assembler& as_;
  const Callbacks& callbacks_;
};

}  // namespace

StubOffsets emit_stubs(x86::Assembler& assembler, const Callbacks& callbacks) {
  StubWriter writer(assembler, callbacks);
  return {writer.enter(),
          writer.link(),
          writer.service(callbacks.trap, max_uncommitted_bytes),
          {writer.service(callbacks.serve, 0), writer.equal(), writer.mug(),
           writer.mug_order<false>(), writer.mug_order<true>()}};
}

}  // namespace fief::x64
