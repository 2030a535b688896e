manual_page = custom_target(
  'king.1',
  output: 'king.1',
  command: [files('make-manual'), king_exe],
  capture: true,
  depends: serf_exe,
  depend_files: 'manual-end.roff',
  install: true,
  install_dir: get_option('mandir') / 'man1',
)

data = get_option('datadir')
install_data('king.bash', rename: 'king', install_dir: data / 'bash-completion/completions')
install_data('fief@.service', install_dir: 'lib/systemd/system')
install_data('sysusers.conf', rename: 'fief.conf', install_dir: 'lib/sysusers.d')
install_data('../README.md', '../CHANGELOG.md', install_dir: data / 'doc/fief')
install_subdir('../docs', install_dir: data / 'doc/fief')
