subdir('jets')
subdir('nock')
