king_sources += files('database.cpp', 'export.cpp', 'folders.cpp', 'import.cpp', 'source_pier.cpp')
king_deps += dependency('lmdb')
