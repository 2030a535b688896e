foreach name : ['vectors']
  test(
    'nock-' + name,
    executable(name + '_test', name + '_test.cpp', dependencies: [test_dep, nock_dep]),
    env: test_env,
    timeout: 300,
  )
endforeach
