nock_deps = [jets_dep, dependency('boost', modules: ['context'], static: true)]
nock_sources = files(
  'builder.cpp',
  'failure.cpp',
  'guards.cpp',
  'interpreter.cpp',
  'ir.cpp',
  'kept_memos.cpp',
  'linker.cpp',
  'liveness.cpp',
  'lower_calls.cpp',
  'lower_formulas.cpp',
  'lower_hints.cpp',
  'machine.cpp',
  'memo.cpp',
  'runtime.cpp',
  'shape.cpp',
  'stack.cpp',
  'survey.cpp',
  'walker.cpp',
)

if host_machine.cpu_family() == 'x86_64'
  nock_deps += cpp.find_library('asmjit')
  nock_sources += files(
    'x64/allocator.cpp',
    'x64/code_space.cpp',
    'x64/emitter.cpp',
    'x64/intrinsics.cpp',
    'x64/native.cpp',
    'x64/stubs.cpp',
    'x64/traps.cpp',
  )
endif

nock_lib = static_library('nock', nock_sources, dependencies: nock_deps)
nock_dep = declare_dependency(link_with: nock_lib, dependencies: nock_deps)
