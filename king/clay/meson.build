king_sources += files('clay.cpp', 'enclosure.cpp', 'mount.cpp', 'scan.cpp')
