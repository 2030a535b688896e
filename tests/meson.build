# Debian's doctest is a header with no pkg-config file.
cpp.has_header('doctest/doctest.h', required: true)

test_support_lib = static_library('test_support', 'support.cpp', dependencies: common_dep)

# Gives a test program its main() and the helpers in support.hpp.
test_dep = declare_dependency(
  link_whole: test_support_lib,
  dependencies: [common_dep, dependency('nlohmann_json')],
)

test_env = environment({
  'FIEF_SOURCE_DIR': meson.project_source_root(),
  'FIEF_BUILD_DIR': meson.project_build_root(),
})

subdir('common')
subdir('nock')
subdir('serf')
subdir('king')
subdir('jets')
subdir('starter')
subdir('terminal')
subdir('drivers')
subdir('http')
subdir('kernels')
subdir('tools')
subdir('crash')
subdir('fuzz')
subdir('bench')
