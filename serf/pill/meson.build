serf_sources += files()
