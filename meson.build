project(
  'fief',
  'cpp',
  version: '0.2.1',
  meson_version: '>=1.0',
  default_options: ['cpp_std=gnu++20', 'optimization=2', 'debug=false', 'warning_level=2', 'werror=true'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments('-DFIEF_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')
# Every x86-64 made since 2009 has the population count that the collector leans on.
add_project_arguments(cpp.get_supported_arguments('-mpopcnt'), language: 'cpp')
root_include = include_directories('.')

subdir('common')
subdir('serf')
subdir('king')
subdir('bin')
subdir('packaging')
subdir('tests')
