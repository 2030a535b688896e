king_sources += files('bases.cpp', 'commands.cpp', 'inspect.cpp', 'snapshot_report.cpp', 'upkeep.cpp')
