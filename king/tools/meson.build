king_sources += files('metrics.cpp', 'trace.cpp')
